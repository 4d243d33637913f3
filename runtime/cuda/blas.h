// Products by cuBLASLt, which is loaded on first use.
#pragma once

#include <bit>

#include "runtime/core/dtype.h"
#include "runtime/cuda/device/products/arguments.h"
#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

// Whether cuBLASLt can take such a matrix where it lies: it has dense rows or dense columns, which do not overlap.
inline bool has_dense_rows(const Matrices& matrices, int64_t rows, int64_t columns) {
  return (columns == 1 || matrices.column_stride == 1) && (rows == 1 || matrices.row_stride >= columns);
}
inline Matrices transposed(const Matrices& matrices) {
  return {matrices.data, matrices.batch_stride, matrices.column_stride, matrices.row_stride};
}
inline bool has_dense_lines(const Matrices& matrices, int64_t rows, int64_t columns) {
  return has_dense_rows(matrices, rows, columns) || has_dense_rows(transposed(matrices), columns, rows);
}

// An addend that is one dense row, for all rows of a single matrix. There is no way to tell cuBLASLt's heuristic that a bias
// is less aligned than a vector, and its kernels are known to fault on one that is.
inline bool adds_bias(const ProductArguments& product) {
  const Matrices& addend = product.addend;
  return addend.data != nullptr && addend.data != product.out.data && addend.column_stride == 1 &&
         (product.rows == 1 || addend.row_stride == 0) && product.count == 1 && product.columns > 1 &&
         std::bit_cast<uint64_t>(addend.data) % 16 == 0;
}

// For a float product that is not grouped, and has no size of zero. The factors have dense lines, the result has dense rows, and
// the addend has those too or is a bias. Returns false, having enqueued nothing, where cuBLASLt offers no algorithm.
// The GPU is locked.
bool multiply_with_blas(Gpu& gpu, const ProductArguments& product, DType dtype, bool allows_tf32);

}  // namespace weft::runtime::cuda
