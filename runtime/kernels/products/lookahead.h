// Lists the memory that the next piece of work needs, for the tiles of this piece to fetch. A training step finds most operands
// outside the core's own caches, and the hardware's prefetchers do not run far enough ahead to hide that.
#pragma once

#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

class Lookahead {
 public:
  // Passes over a matrix that is dense along neither axis, and whatever does not fit in the list.
  void add(const Matrix& matrix, int64_t rows, int64_t columns);

  // Ends the list. It is to be fetched by tiles whose depths add up to `steps`, before anything more is added.
  Fetches* spread_over(int64_t steps);

 private:
  static constexpr int64_t kCapacity = 1024;

  int64_t count_ = 0;
  Fetches fetches_;
  const std::byte* segments_[kCapacity];
};

}  // namespace weft::runtime
