// A strided matrix in global memory.
#pragma once

#include "runtime/cuda/device/elements.cuh"

// The most that a thread moves in one instruction.
inline constexpr int kChunkBytes = 16;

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

// This lane's part of a dot product that kLanes neighbours share, of two runs of whole, aligned chunks. It starts kAhead loads of
// each before it waits for one.
template <int kLanes, int kAhead, typename T>
WEFT_DEVICE Wide<T> dot_in_chunks(const T* a, const T* b, int count) {
  constexpr int kChunk = kChunkBytes / sizeof(T);
  Wide<T> sum = 0;
#pragma unroll 1
  for (int first = threadIdx.x % kLanes * kChunk; first < count; first += kAhead * kLanes * kChunk) {
    uint4 chunks[kAhead][2] = {};
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      if (first + i * kLanes * kChunk >= count) continue;
      chunks[i][0] = reinterpret_cast<const uint4*>(a + first)[i * kLanes];
      chunks[i][1] = reinterpret_cast<const uint4*>(b + first)[i * kLanes];
    }
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      const auto left = __builtin_bit_cast(Vector<T, kChunk>, chunks[i][0]);
      const auto right = __builtin_bit_cast(Vector<T, kChunk>, chunks[i][1]);
#pragma unroll
      for (int lane = 0; lane < kChunk; ++lane) sum += widen(left[lane]) * widen(right[lane]);
    }
  }
  return sum;
}
