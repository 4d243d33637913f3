#include "ir/graph/layout.h"

#include <algorithm>
#include <numeric>

#include "ir/symbolic/expression.h"

namespace weft::ir {
namespace {

// As in PyTorch, an empty dimension counts as one in the strides around it.
Size step_over(const Size& size) { return size.same(0) ? Size(1) : size; }

// A typical value of a stride. Symbols count as at least two, so that a size that happens to be 0 or 1 in the call being traced
// does not hide the order of the dimensions.
double typical(const Size& stride) {
  if (stride.is_constant()) return static_cast<double>(stride.constant());
  double total = 0;
  for (const Term& term : terms_of(stride)) {
    auto product = static_cast<double>(term.coefficient);
    for (const Expression* factor : term.factors) product *= std::max(2.0, static_cast<double>(factor->hint.integer));
    total += product;
  }
  return total;
}

// A stride that is another times a size lies outside it, whatever that size is in the call being traced.
bool lies_inside(const Size& inner, const Size& outer) {
  if (inner.is_constant() && outer.is_constant()) return inner.constant() < outer.constant();
  if (exact_quotient(inner, outer)) return false;
  return exact_quotient(outer, inner) || typical(inner) < typical(outer);
}

// Puts `sorted` into the places that those same dimensions hold, and leaves the other dimensions where they are.
DimensionList fill_places(int rank, const DimensionList& sorted) {
  DimensionList order(rank);
  std::iota(order.begin(), order.end(), 0);
  size_t next = 0;
  for (int& dim : order) {
    if (std::find(sorted.begin(), sorted.end(), dim) != sorted.end()) dim = sorted[next++];
  }
  return order;
}

}  // namespace

bool same(const Sizes& a, const Sizes& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Size& x, const Size& y) { return x.same(y); });
}

bool Layout::same(const Layout& other) const {
  return ir::same(sizes, other.sizes) && ir::same(strides, other.strides) && offset.same(other.offset);
}

Size element_count(const Sizes& sizes) {
  Size count = 1;
  for (const Size& size : sizes) count *= size;
  return count;
}

Layout contiguous_layout(const Sizes& sizes) {
  Layout layout{sizes, Sizes(sizes.size()), 0};
  Size stride = 1;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    layout.strides[dim] = stride;
    if (dim > 0) stride *= step_over(sizes[dim]);
  }
  return layout;
}

Layout dense_layout(const Sizes& sizes, const DimensionList& order) {
  Layout layout{sizes, Sizes(sizes.size()), 0};
  Size stride = 1;
  for (int place = layout.rank() - 1; place >= 0; --place) {
    layout.strides[order[place]] = stride;
    if (place > 0) stride *= step_over(sizes[order[place]]);
  }
  return layout;
}

std::optional<DimensionList> dense_order(const Layout& layout) {
  DimensionList rest;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (!layout.sizes[dim].same(1)) rest.push_back(dim);
  }
  DimensionList sorted;
  Size expected = 1;
  while (!rest.empty()) {
    const auto* next =
        std::find_if(rest.begin(), rest.end(), [&](int dim) { return known(equal(layout.strides[dim], expected)); });
    if (next == rest.end()) return std::nullopt;
    sorted.insert(sorted.begin(), *next);
    expected *= step_over(layout.sizes[*next]);
    rest.erase(next);
  }
  return fill_places(layout.rank(), sorted);
}

DimensionList stride_order(const Layout& layout) {
  DimensionList sorted;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout.sizes[dim].same(1) || layout.strides[dim].same(0)) continue;
    const auto* place = std::find_if(sorted.begin(), sorted.end(),
                                     [&](int other) { return lies_inside(layout.strides[other], layout.strides[dim]); });
    sorted.insert(place, dim);
  }
  return fill_places(layout.rank(), sorted);
}

Condition is_contiguous(const Layout& layout) {
  Condition in_order = true;
  Size expected = 1;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (!layout.strides[dim].same(expected))
      in_order = in_order && (equal(layout.sizes[dim], 1) || equal(layout.strides[dim], expected));
    expected *= layout.sizes[dim];
  }
  return known(in_order) ? Condition(true) : in_order || equal(expected, 0);
}

}  // namespace weft::ir
