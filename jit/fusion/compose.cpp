// Splits an affine offset into a dense buffer back into coordinates. The split is the right one if each coordinate but the
// outermost provably stays within its axis, since an offset has only one such set of coordinates.
#include "jit/fusion/compose.h"

#include <algorithm>

namespace weft::jit {
namespace {

using Axis = Coordinates::Axis;

bool walks_as_one(const ir::Node& node, int outer, int inner) {
  const ir::Layout& result = node.results[0]->layout;
  return std::ranges::all_of(node.operands, [&](const ir::Operand& operand) {
    const int skipped = operand.layout.rank() - result.rank();
    return operand.is_scalar() ||
           operand.layout.strides[skipped + outer].same(operand.layout.strides[skipped + inner] * result.sizes[inner]);
  });
}

std::optional<Coordinates> find_axes(const ir::Node& node, size_t loop_rank) {
  const ir::Layout& layout = node.results[0]->layout;
  const std::optional<ir::DimensionList> order = ir::dense_order(layout);
  if (!order) return std::nullopt;
  Coordinates coordinates{.loop_rank = loop_rank};
  auto& axes = coordinates.axes;
  for (const int d : *order) {
    if (layout.sizes[d].same(0)) return std::nullopt;
    if (layout.sizes[d].same(1)) continue;
    Axis axis{
        .dimension = d, .size = layout.sizes[d], .stride = layout.strides[d], .position = {.strides = ir::Sizes(loop_rank, 0)}};
    if (!axes.empty() && walks_as_one(node, axes.back().dimension, d)) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(std::move(axis));
  }
  return coordinates;
}

struct Steps {
  Axis* axis = nullptr;
  Size count;
};

// The outermost axis along which `distance` is a whole number of steps.
Steps steps_of(Coordinates& coordinates, const Size& distance) {
  for (Axis& axis : coordinates.axes) {
    if (const std::optional<Size> count = ir::exact_quotient(distance, axis.stride)) return {&axis, *count};
  }
  return {};
}

bool place_offset(Coordinates& coordinates, const Size& offset) {
  for (const ir::Term& term : ir::terms_of(offset)) {
    Size symbols = 1;
    for (const ir::Expression* factor : term.factors) symbols *= Size(factor);
    int64_t remaining = term.coefficient;
    for (Axis& axis : coordinates.axes) {
      if (const std::optional<Size> steps = ir::exact_quotient(symbols * remaining, axis.stride)) {
        axis.position.offset += *steps;
        remaining = 0;
        break;
      }
      if (!axis.stride.is_constant()) continue;
      axis.position.offset += symbols * (remaining / axis.stride.constant());
      remaining %= axis.stride.constant();
    }
    if (remaining != 0) return false;
  }
  return true;
}

bool stays_within(const Axis& axis, std::span<const Dimension> dimensions) {
  Size last = axis.position.offset;
  bool rises = ir::known(last >= 0);
  const auto advance = [&](const Size& stride, const Size& count) {
    rises = rises && ir::known(stride >= 0);
    last += stride * (count - 1);
  };
  for (size_t d = 0; d < dimensions.size(); ++d) advance(axis.position.strides[d], dimensions[d].size);
  for (const Lookup& lookup : axis.position.lookups) advance(lookup.stride, lookup.range);
  return rises && ir::known(last < axis.size);
}

// A loop dimension that runs over several whole turns of an axis needs a split after one turn.
std::optional<NeedsSplit> find_split(const Axis& axis, std::span<const Dimension> dimensions) {
  for (size_t d = 0; d < dimensions.size(); ++d) {
    if (axis.position.strides[d].same(0)) continue;
    const std::optional<Size> turn = ir::exact_quotient(axis.size, axis.position.strides[d]);
    if (!turn || turn->same(1)) continue;
    const std::optional<Size> turns = ir::exact_quotient(dimensions[d].size, *turn);
    if (turns && !turns->same(1)) return NeedsSplit{static_cast<int>(d), *turn};
  }
  return std::nullopt;
}

}  // namespace

Index Coordinates::locate(const ir::Layout& layout, int skipped) const {
  Index index{.offset = layout.offset, .strides = ir::Sizes(loop_rank, 0)};
  for (const Axis& axis : axes) {
    const Size& stride = layout.strides[skipped + axis.dimension];
    if (stride.same(0)) continue;
    index.offset += axis.position.offset * stride;
    for (size_t d = 0; d < loop_rank; ++d) index.strides[d] += axis.position.strides[d] * stride;
    for (const Lookup& lookup : axis.position.lookups)
      index.lookups.push_back({lookup.value, lookup.stride * stride, lookup.range});
  }
  return index;
}

std::variant<Coordinates, NeedsSplit, NotAffine> compose(const ir::Node& node, const Index& index,
                                                         std::span<const Dimension> dimensions) {
  std::optional<Coordinates> found = find_axes(node, dimensions.size());
  if (!found) return NotAffine{};
  Coordinates& coordinates = *found;
  if (coordinates.axes.empty()) return coordinates;
  if (!place_offset(coordinates, index.offset)) return NotAffine{};
  for (size_t d = 0; d < dimensions.size(); ++d) {
    if (index.strides[d].same(0)) continue;
    const Steps steps = steps_of(coordinates, index.strides[d]);
    if (steps.axis == nullptr) return NotAffine{};
    steps.axis->position.strides[d] = steps.count;
  }
  for (const Lookup& lookup : index.lookups) {
    const Steps steps = steps_of(coordinates, lookup.stride);
    if (steps.axis == nullptr) return NotAffine{};
    steps.axis->position.lookups.push_back({lookup.value, steps.count, lookup.range});
  }
  for (size_t k = coordinates.axes.size() - 1; k > 0; --k) {
    if (stays_within(coordinates.axes[k], dimensions)) continue;
    if (const std::optional<NeedsSplit> split = find_split(coordinates.axes[k], dimensions)) return *split;
    return NotAffine{};
  }
  return std::move(coordinates);
}

}  // namespace weft::jit
