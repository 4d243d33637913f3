// One row times a matrix with dense columns, as in decoding. A warp takes each column. Both factors come in aligned chunks.
#pragma once

#include "runtime/cuda/device/products/piece.cuh"

template <typename T>
WEFT_DEVICE void multiply_row(const ProductArguments& product) {
  const int64 column = int64{blockIdx.x} * (blockDim.x / 32) + threadIdx.x / 32;
  if (column >= product.columns) return;
  const T* weights = matrix_of<T>(product.b, 0).at(0, column);
  Wide<T> sum = dot_in_chunks<32, 8>(static_cast<const T*>(product.a.data), weights, static_cast<int>(product.depth));
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (threadIdx.x % 32 != 0) return;
  if (product.addend.data != nullptr) sum += widen(*matrix_of<T>(product.addend, 0).at(0, column));
  *matrix_of<T>(product.out, 0).at(0, column) = convert<T>(sum);
}
