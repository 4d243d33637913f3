// Tiles in shared memory, and their way from and to global memory. All of a block's threads move a tile together.
#pragma once

#include "runtime/cuda/device/products/matrix.cuh"

inline constexpr int kTileThreads = 128;
inline constexpr int kChunkBytes = 16;

extern __shared__ __align__(128) uint8 tile_memory[];

WEFT_DEVICE uint32 shared_address(const void* pointer) { return static_cast<uint32>(__cvta_generic_to_shared(pointer)); }

// Closes a group of this thread's loads.
WEFT_DEVICE void commit_loads() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of the block's loads but the last kPending groups.
template <int kPending = 0>
WEFT_DEVICE void await_loads() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
  __syncthreads();
}

// By default rows lie an odd number of chunks apart, so that the eight which `ldmatrix` reads at once cover all banks.
template <typename T, int kRowCount, int kColumnCount, int kPadding = kChunkBytes / sizeof(T)>
struct alignas(kChunkBytes) Tile {
  static constexpr int kRows = kRowCount;
  static constexpr int kColumns = kColumnCount;
  static constexpr int kChunk = kChunkBytes / sizeof(T);
  static constexpr int kChunksInRow = kColumns / kChunk;
  static constexpr int kRowsInPass = kTileThreads / kChunksInRow;
  static_assert(kRows % kRowsInPass == 0);

  T values[kRows][kColumns + kPadding];

  // Starts to load, with zeros beyond `rows` and `columns`.
  WEFT_DEVICE void load(const Matrix<T>& matrix, int rows, int columns) {
    if (!matrix.has_vectors_of(kChunkBytes)) return load_singly(matrix, rows, columns);
    const int row = threadIdx.x / kChunksInRow;
    const int column = threadIdx.x % kChunksInRow * kChunk;
    const int bytes = min(max(columns - column, 0), kChunk) * sizeof(T);
    const T* from = matrix.data + row * matrix.row_stride + column;
    const uint32 to = shared_address(&values[row][column]);
#pragma unroll
    for (int pass = 0; pass < kRows; pass += kRowsInPass, from += kRowsInPass * matrix.row_stride) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + pass * uint32{sizeof(values[0])}),
                   "l"(__cvta_generic_to_global(from)), "r"(pass < rows - row ? bytes : 0)
                   : "memory");
    }
  }

  WEFT_DEVICE void store(const Matrix<T>& matrix, int rows, int columns) const {
    rows = min(rows, kRows);
    columns = min(columns, kColumns);
    if (!matrix.has_vectors_of(kChunkBytes) || columns % kChunk != 0) return store_singly(matrix, rows, columns);
    const int column = threadIdx.x % kChunksInRow * kChunk;
    if (column >= columns) return;
#pragma unroll 2
    for (int row = threadIdx.x / kChunksInRow; row < rows; row += kRowsInPass) {
      *reinterpret_cast<uint4*>(matrix.data + row * matrix.row_stride + column) =
          *reinterpret_cast<const uint4*>(&values[row][column]);
    }
  }

 private:
  WEFT_DEVICE void load_singly(const Matrix<T>& matrix, int rows, int columns) {
    const int column = threadIdx.x % kChunksInRow * kChunk;
#pragma unroll 1
    for (int row = threadIdx.x / kChunksInRow; row < kRows; row += kRowsInPass) {
      *reinterpret_cast<uint4*>(&values[row][column]) = {};
      const int end = row < rows ? min(column + kChunk, columns) : 0;
#pragma unroll 1
      for (int at = column; at < end; ++at) values[row][at] = *matrix.at(row, at);
    }
  }

  WEFT_DEVICE void store_singly(const Matrix<T>& matrix, int rows, int columns) const {
#pragma unroll 1
    for (uint32 index = threadIdx.x; index < rows * kColumns; index += kTileThreads) {
      const int row = index / kColumns;
      const int column = index % kColumns;
      if (column < columns) *matrix.at(row, column) = values[row][column];
    }
  }
};
