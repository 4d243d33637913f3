#include "frontend/tensors/result_layout.h"

#include <algorithm>
#include <vector>

#include "frontend/tensors/tensor_recorder.h"

namespace weft::frontend {
namespace {

using ir::Condition;
using ir::DimensionList;
using ir::Layout;
using ir::Size;
using ir::Sizes;

// Of two equal strides, that of the earlier dimension is the outer one.
Condition lies_outside(const Layout& layout, int outer, int inner) {
  const Size &large = layout.strides[outer], &small = layout.strides[inner];
  if (large.same(0) || small.same(0) || layout.sizes[outer].same(1) || layout.sizes[inner].same(1)) return true;
  const std::optional<Size> multiple = ir::exact_quotient(large, small);
  if (multiple && (outer < inner || ir::exact_quotient(*multiple, layout.sizes[inner]))) return true;
  return layout.sizes[outer] <= 1 || layout.sizes[inner] <= 1 || (outer < inner ? small <= large : small < large);
}

bool decide_follows(const Layout& layout, const DimensionList& order) {
  for (size_t outer = 0; outer < order.size(); ++outer) {
    for (size_t inner = outer + 1; inner < order.size(); ++inner) {
      const Condition is_outside = lies_outside(layout, order[outer], order[inner]);
      if (!ir::depends_on_data(is_outside) && !ir::decide(is_outside)) return false;
    }
  }
  return true;
}

int walked_dims(const Layout& layout) {
  int count = 0;
  for (int dim = 0; dim < layout.rank(); ++dim) count += layout.sizes[dim].same(1) || layout.strides[dim].same(0) ? 0 : 1;
  return count;
}

// They have the same sizes.
using Layouts = std::span<const Layout* const>;

// The first of the operands that walk the most dimensions decides the result's order in memory.
const Layout& leader_of(Layouts layouts) {
  return **std::ranges::max_element(layouts, {}, [](const Layout* layout) { return walked_dims(*layout); });
}

// The result's order if the dimensions whose bits are set in `ones` had size 1.
DimensionList order_with_ones(Layouts layouts, uint32_t ones) {
  std::vector<Layout> narrowed;
  for (const Layout* layout : layouts) {
    Layout& copy = narrowed.emplace_back(*layout);
    for (int dim = 0; dim < copy.rank(); ++dim) {
      if ((ones >> dim & 1) != 0) copy.sizes[dim] = 1;
    }
  }
  return ir::stride_order(*std::ranges::max_element(narrowed, {}, walked_dims));
}

// Whether `order` is the interpreter's where the dimensions in `ones` have size 1.
bool is_order_with_ones(Layouts layouts, const DimensionList& order, uint32_t ones) {
  const auto counts = [&](int dim) { return (ones >> dim & 1) == 0 && !layouts[0]->sizes[dim].same(1); };
  DimensionList ours;
  DimensionList theirs;
  std::ranges::copy_if(order, std::back_inserter(ours), counts);
  std::ranges::copy_if(order_with_ones(layouts, ones), std::back_inserter(theirs), counts);
  return ours == theirs;
}

// Whether `order` is not the interpreter's where some of the dimensions in `varying` have size 1.
bool order_depends_on_ones(Layouts layouts, const DimensionList& order, uint32_t varying) {
  const auto is_row_major = [](const Layout* layout) { return std::ranges::is_sorted(ir::stride_order(*layout)); };
  if (std::ranges::all_of(layouts, is_row_major)) return false;
  for (uint32_t ones = varying; ones != 0; ones = (ones - 1) & varying) {
    if (!is_order_with_ones(layouts, order, ones)) return true;
  }
  return false;
}

// No guard can read a size from data, so the graph checks that those in `from_data` are not 1 in a way that changes `order`.
void confirm_order(Layouts layouts, const DimensionList& order, uint32_t ones, uint32_t from_data) {
  const Sizes& sizes = layouts[0]->sizes;
  for (uint32_t more = from_data; more != 0; more = (more - 1) & from_data) {
    if (is_order_with_ones(layouts, order, ones | more)) continue;
    Condition are_ones = true;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      if ((more >> dim & 1) != 0) are_ones = are_ones && equal(sizes[dim], 1);
    }
    tensor_recorder->interpret_unless(!are_ones);
  }
}

}  // namespace

DimensionList decide_stride_order(const Layout& layout) {
  DimensionList order = ir::stride_order(layout);
  if (std::ranges::all_of(layout.strides, &Size::is_constant) || decide_follows(layout, order)) return order;
  Layout fixed = layout;
  for (Size& stride : fixed.strides) {
    if (!ir::depends_on_data(stride)) stride = ir::specialize(stride);
  }
  return ir::stride_order(fixed);
}

// Where a permuted operand meets a broadcast, a size of 1 can change the order, and with it whether a later `reshape` copies.
// Only then does a trace guard on which sizes are 1.
Layout result_layout_for(Layouts layouts) {
  const Sizes& sizes = layouts[0]->sizes;
  if (sizes.size() < 2) return ir::contiguous_layout(sizes);
  const DimensionList order = decide_stride_order(leader_of(layouts));
  uint32_t varying = 0;
  uint32_t from_data = 0;
  bool is_broadcast = false;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (!sizes[dim].is_constant()) (ir::depends_on_data(sizes[dim]) ? from_data : varying) |= 1U << dim;
    is_broadcast |= layouts[0]->strides[dim].same(0);
  }
  if ((varying | from_data) == 0 || !is_broadcast || !order_depends_on_ones(layouts, order, varying | from_data)) {
    return ir::dense_layout(sizes, order);
  }
  uint32_t ones = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if ((varying >> dim & 1) != 0 && ir::decide(equal(sizes[dim], 1))) ones |= 1U << dim;
  }
  const DimensionList decided = ones == 0 ? order : order_with_ones(layouts, ones);
  confirm_order(layouts, decided, ones, from_data);
  return ir::dense_layout(sizes, decided);
}

}  // namespace weft::frontend
