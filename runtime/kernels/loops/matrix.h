// Strided two-dimensional pieces of memory, and the one routine that copies, converts, transposes and broadcasts them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/core/dtype.h"

namespace weft::runtime {

constexpr int64_t divide_up(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t round_up(int64_t count, int64_t step) { return divide_up(count, step) * step; }

inline void* advance(void* data, DType dtype, int64_t elements) {
  return static_cast<std::byte*>(data) + elements * static_cast<int64_t>(size_of(dtype));
}

// Its sizes travel beside it, since the operands of a kernel share them.
struct Matrix {
  void* data = nullptr;
  DType dtype = DType::Float32;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  Matrix from(int64_t row, int64_t column) const {
    return {advance(data, dtype, row * row_stride + column * column_stride), dtype, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, dtype, column_stride, row_stride}; }
  bool has_dense_rows_of(DType wanted) const { return dtype == wanted && column_stride == 1; }

  template <typename T>
  T* elements() const {
    return static_cast<T*>(data);
  }
};

// With the conversions of `Function::Copy`. The two are either apart or the same.
void copy_matrix(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns);

void zero_matrix(const Matrix& to, int64_t rows, int64_t columns);

// `from` itself if it has dense rows of `dtype`, and otherwise such a copy of it in `buffer`.
inline Matrix with_dense_rows(const Matrix& from, DType dtype, int64_t rows, int64_t columns, void* buffer) {
  if (from.has_dense_rows_of(dtype)) return from;
  const Matrix copy{buffer, dtype, columns};
  copy_matrix(copy, from, rows, columns);
  return copy;
}

}  // namespace weft::runtime
