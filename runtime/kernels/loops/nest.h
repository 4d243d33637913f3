// Loop nests over the operands of a kernel, with as few and as long loops as their strides allow.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>
#include <span>

#include "runtime/core/view.h"

namespace weft::runtime {

inline constexpr size_t kMostOperands = 4;

// Waking other threads pays from about this many cheap elements for each.
inline constexpr int64_t kElementsPerTask = 16384;

// For each operand, in elements.
using Offsets = std::array<int64_t, kMostOperands>;

struct Axis {
  int64_t size = 1;
  Offsets strides{};
};

class Nest {
 public:
  Nest() = default;
  // Over the first `rank` dimensions of the views, which have the sizes of the first view there. In row-major order.
  Nest(std::span<const View* const> views, size_t rank);

  // The new axis becomes the outermost.
  void add(const Axis& axis);
  // Puts the smallest strides of `operand` innermost.
  void order_by(size_t operand);
  // Removes and returns an axis. Past the last one there are axes of size 1.
  Axis take(size_t index = 0);

  // Innermost first. None has size 1.
  std::span<const Axis> axes() const { return axes_; }
  int64_t count() const;
  Offsets offsets_of(int64_t position) const;

 private:
  absl::InlinedVector<Axis, 6> axes_;
};

// Whether two elements may share an address other than by a stride of zero.
bool overlaps_itself(const View& view);

}  // namespace weft::runtime
