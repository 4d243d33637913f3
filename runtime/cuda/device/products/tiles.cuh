// Tiles in shared memory, and their way from and to global memory. All of a block's threads move a tile together.
#pragma once

#include "runtime/cuda/device/products/matrix.cuh"

inline constexpr int kTileThreads = 128;

extern __shared__ __align__(128) uint8 tile_memory[];

WEFT_DEVICE uint32 shared_address(const void* pointer) { return static_cast<uint32>(__cvta_generic_to_shared(pointer)); }

// Only starts the copy.
WEFT_DEVICE void load_chunk(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(__cvta_generic_to_global(from))
               : "memory");
}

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
  static constexpr int kPitch = kColumns + kPadding;
  static constexpr int kChunk = kChunkBytes / sizeof(T);
  static constexpr int kChunksInRow = kColumns / kChunk;
  static constexpr int kRowsInPass = kTileThreads / kChunksInRow;
  static_assert(kRows % kRowsInPass == 0);

  T values[kRows][kPitch];

  // Starts to load, with zeros beyond `rows` and `columns`.
  WEFT_DEVICE void load(const Matrix<T>& matrix, int rows, int columns) {
    if (rows < kRows || columns < kColumns || !matrix.has_vectors_of(kChunkBytes)) return load_part(matrix, rows, columns);
    const T* from = matrix.data + own_row() * matrix.row_stride + own_column();
    T* const to = &values[own_row()][own_column()];
#pragma unroll
    for (int row = 0; row < kRows; row += kRowsInPass, from += kRowsInPass * matrix.row_stride) {
      load_chunk(to + row * kPitch, from);
    }
  }

  WEFT_DEVICE void store(const Matrix<T>& matrix, int rows, int columns) const {
    rows = min(rows, kRows);
    columns = min(columns, kColumns);
    if (!matrix.has_vectors_of(kChunkBytes) || columns % kChunk != 0) return store_singly(matrix, rows, columns);
    if (own_column() >= columns) return;
#pragma unroll 2
    for (int row = own_row(); row < rows; row += kRowsInPass) {
      *reinterpret_cast<uint4*>(matrix.data + row * matrix.row_stride + own_column()) =
          *reinterpret_cast<const uint4*>(&values[row][own_column()]);
    }
  }

 private:
  // Of this thread's first chunk.
  static WEFT_DEVICE int own_row() { return threadIdx.x / kChunksInRow; }
  static WEFT_DEVICE int own_column() { return threadIdx.x % kChunksInRow * kChunk; }

  WEFT_DEVICE void load_part(const Matrix<T>& matrix, int rows, int columns) {
    const bool has_chunks = matrix.has_vectors_of(kChunkBytes);
#pragma unroll 1
    for (int row = own_row(); row < kRows; row += kRowsInPass) {
      T* const to = &values[row][own_column()];
      const T* const from = matrix.at(row, own_column());
      const int count = row < rows ? min(columns - own_column(), kChunk) : 0;
      if (has_chunks && count == kChunk) {
        load_chunk(to, from);
        continue;
      }
      *reinterpret_cast<uint4*>(to) = {};
#pragma unroll 1
      for (int i = 0; i < count; ++i) to[i] = from[i * matrix.column_stride];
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
