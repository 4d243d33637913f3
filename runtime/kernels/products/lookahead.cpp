// Cuts matrices into the segments that tiles fetch.
#include "runtime/kernels/products/lookahead.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/loops/target.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

void list_evenly(const std::byte** list, const std::byte* first, int64_t count, int64_t step) {
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i, first += step) list[i] = first;
}

}  // namespace

void Lookahead::add(const Matrix& matrix, int64_t rows, int64_t columns) {
  if (matrix.data == nullptr || rows <= 0 || columns <= 0) return;
  if (matrix.column_stride != 1) {
    if (matrix.row_stride == 1) add(matrix.transposed(), columns, rows);
    return;
  }
  const auto size = static_cast<int64_t>(size_of(matrix.dtype));
  int64_t stride = matrix.row_stride * size, length = columns * size;
  if (stride <= std::max(length, kSegmentBytes)) length += (std::exchange(rows, 1) - 1) * stride;

  const std::byte** next = segments_ + count_;
  const std::byte* first = matrix.elements<std::byte>();
  const int64_t in_a_row = std::min(divide_up(length, kSegmentBytes), kCapacity - count_);
  if (rows * in_a_row > kCapacity - count_) rows = (kCapacity - count_) / in_a_row;
  count_ += rows * in_a_row;
  if (in_a_row == 1) return list_evenly(next, first, rows, stride);
  if (rows == 1) return list_evenly(next, first, in_a_row, kSegmentBytes);
  for (int64_t row = 0; row < rows; ++row, first += stride) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t i = 0; i < in_a_row; ++i) *next++ = first + i * kSegmentBytes;
  }
}

Fetches* Lookahead::spread_over(int64_t steps) {
  if (count_ == 0) return nullptr;
  fetches_ = {segments_, segments_ + count_, std::min<int64_t>(steps / count_, INT32_MAX)};
  count_ = 0;
  return &fetches_;
}

}  // namespace weft::runtime
WEFT_END_TARGET
