// Merges and reorders the axes of a loop nest.
#include "runtime/kernels/loops/nest.h"

#include <algorithm>
#include <utility>

namespace weft::runtime {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  for (size_t operand = 0; operand < kMostOperands; ++operand) {
    if (outer.strides[operand] != inner.strides[operand] * inner.size) return false;
  }
  return true;
}

}  // namespace

Nest::Nest(std::span<const View* const> views, size_t rank) {
  for (size_t dimension = rank; dimension-- > 0;) {
    Axis axis{.size = views[0]->sizes[dimension]};
    for (size_t operand = 0; operand < views.size(); ++operand) axis.strides[operand] = views[operand]->strides[dimension];
    add(axis);
  }
}

void Nest::add(const Axis& axis) {
  if (axis.size == 1) return;
  if (!axes_.empty() && continues(axes_.back(), axis)) {
    axes_.back().size *= axis.size;
  } else {
    axes_.push_back(axis);
  }
}

void Nest::order_by(size_t operand) {
  // As unsigned numbers, less one, zero strides go outermost.
  const auto key = [&](const Axis& axis) { return static_cast<uint64_t>(axis.strides[operand] - 1); };
  bool moved = false;
  for (size_t next = 1; next < axes_.size(); ++next) {
    for (size_t i = next; i > 0 && key(axes_[i]) < key(axes_[i - 1]); --i) {
      std::swap(axes_[i], axes_[i - 1]);
      moved = true;
    }
  }
  if (!moved) return;
  for (const Axis& axis : std::exchange(axes_, {})) add(axis);
}

Axis Nest::take(size_t index) {
  if (index >= axes_.size()) return {};
  const Axis axis = axes_[index];
  std::copy(axes_.begin() + index + 1, axes_.end(), axes_.begin() + index);
  axes_.pop_back();
  return axis;
}

int64_t Nest::count() const {
  int64_t count = 1;
  for (const Axis& axis : axes_) count *= axis.size;
  return count;
}

Offsets Nest::offsets_of(int64_t position) const {
  Offsets offsets{};
  for (const Axis& axis : axes_) {
    const bool last = position < axis.size;
    const int64_t index = last ? position : position % axis.size;
    for (size_t operand = 0; operand < kMostOperands; ++operand) offsets[operand] += index * axis.strides[operand];
    if (last) break;
    position /= axis.size;
  }
  return offsets;
}

bool overlaps_itself(const View& view) {
  Nest layout(std::array{&view}, view.rank());
  layout.order_by(0);
  int64_t extent = 0;
  for (const Axis& axis : layout.axes()) {
    if (axis.strides[0] != 0 && axis.strides[0] <= extent) return true;
    extent += (axis.size - 1) * axis.strides[0];
  }
  return false;
}

}  // namespace weft::runtime
