// A strided matrix in global memory.
#pragma once

#include "runtime/cuda/device/elements.cuh"

template <typename T>
struct Matrix {
  T* data;
  int64 row_stride;
  int64 column_stride;

  WEFT_DEVICE T* at(int64 row, int64 column) const { return data + row * row_stride + column * column_stride; }
  WEFT_DEVICE Matrix from(int64 row, int64 column) const { return {at(row, column), row_stride, column_stride}; }
  WEFT_DEVICE Matrix transposed() const { return {data, column_stride, row_stride}; }

  // Whether each row is a run of aligned vectors of this size.
  WEFT_DEVICE bool has_vectors_of(uint32 bytes) const {
    return column_stride == 1 && (reinterpret_cast<uint64>(data) | row_stride * sizeof(T)) % bytes == 0;
  }
};

WEFT_DEVICE int at_most(int64 count, int most) { return count < most ? static_cast<int>(count) : most; }
