// The inner loops of each reduction, for one type of element.
#pragma once

#include <cstdint>

#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime {

// The running results for a block of outputs.
struct Totals {
  static constexpr int64_t kCapacity = 512;

  alignas(64) std::byte values[kCapacity * sizeof(double)];
  int64_t positions[kCapacity];  // for ArgMax and ArgMin
};

struct Reducer {
  DType element_dtype;
  DType total_dtype;
  void (*start)(Totals& totals, int64_t count);
  // Row r of `x`, whose rows are dense, goes into total `first + r`. Its columns are at `position` and on.
  void (*add_rows)(Totals& totals, int64_t first, const Matrix& x, int64_t rows, int64_t columns, int64_t position);
  // Column c of `x`, whose rows are dense, goes into total c. Its rows are at `position` and on.
  void (*add_columns)(Totals& totals, const Matrix& x, int64_t rows, int64_t columns, int64_t position);
  void (*merge)(Totals& totals, const Totals& later, int64_t count);
};

const Reducer& reducer_for(Reduction reduction, DType dtype);

}  // namespace weft::runtime
