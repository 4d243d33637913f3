// Sees through a view: given where a loop reads a node's result, finds where that reads the node's operands.
#pragma once

#include <span>
#include <variant>

#include "jit/loops/kernel.h"

namespace weft::jit {

// A position in a node's result, as one affine index for each of its axes.
class Coordinates {
 public:
  // Where `layout`, which has the node's shape after its first `skipped` dimensions, has that position.
  Index locate(const ir::Layout& layout, int skipped = 0) const;

  struct Axis {
    int dimension = 0;  // of the node: the innermost of those that every operand walks as one
    Size size;
    Size stride;
    Index position;
  };

  absl::InlinedVector<Axis, 4> axes;  // outermost first
  size_t loop_rank = 0;
};

// The position becomes affine once the loop's `dimension` is split.
struct NeedsSplit {
  int dimension = 0;
  Size inner_size;
};

struct NotAffine {};

// `node` is a Pointwise, an Iota or a Gather, whose result a loop over `dimensions` reads at `index`.
std::variant<Coordinates, NeedsSplit, NotAffine> compose(const ir::Node& node, const Index& index,
                                                         std::span<const Dimension> dimensions);

}  // namespace weft::jit
