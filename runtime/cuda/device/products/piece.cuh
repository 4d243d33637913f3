// Which square of which result a block computes. `tile_count` in runtime/cuda/kernels/products/tiled.cpp sizes the grid.
#pragma once

#include "runtime/cuda/device/products/arguments.h"
#include "runtime/cuda/device/products/matrix.cuh"

using weft::runtime::cuda::Grouping;
using weft::runtime::cuda::Matrices;
using weft::runtime::cuda::ProductArguments;

template <typename T>
struct Piece {
  Matrix<T> a;  // [rows, depth]
  Matrix<T> b;  // [columns, depth]
  Matrix<T> addend;
  Matrix<T> out;
  int rows;  // a spare block has none, or fewer
  int columns;
  int64 depth;
};

struct Range {
  int64 start;
  int64 end;
};

// Kept within `size`, because this kernel runs even after the check of `ends` has failed.
WEFT_DEVICE int64 start_of_group(const ProductArguments& product, int64 group, int64 size) {
  return group == 0 ? 0 : min(max(int64{product.ends[(group - 1) * product.ends_stride]}, 0LL), size);
}

// The group after the last takes what is left.
WEFT_DEVICE Range range_of_group(const ProductArguments& product, int64 group, int64 size) {
  return {start_of_group(product, group, size), group == product.count ? size : start_of_group(product, group + 1, size)};
}

// A group's tiles of rows are numbered from start / kTile + group. That wastes at most one number for each group, and needs no
// running sum.
template <int kTile>
WEFT_DEVICE int64 group_of_row_tile(const ProductArguments& product, int64 tile) {
  int64 low = 0;
  for (int64 high = product.count; low < high;) {
    const int64 middle = (low + high + 1) / 2;
    if (start_of_group(product, middle, product.rows) / kTile + middle <= tile) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// Groups would then overlap, and blocks would race for their rows.
WEFT_DEVICE bool ends_fall(const ProductArguments& product) {
  bool falls = false;
#pragma unroll 1
  for (int64 group = 1 + threadIdx.x % 32; group < product.count; group += 32)
    falls |= product.ends[group * product.ends_stride] < product.ends[(group - 1) * product.ends_stride];
  return __any_sync(~0U, falls);
}

template <typename T>
WEFT_DEVICE Matrix<T> matrix_of(const Matrices& matrices, int64 index) {
  return {static_cast<T*>(matrices.data) + index * matrices.batch_stride, matrices.row_stride, matrices.column_stride};
}

template <typename T, int kTile>
WEFT_DEVICE Piece<T> piece_of_block(const ProductArguments& product) {
  const uint32 column_tiles = (product.columns + kTile - 1) / kTile;
  const uint32 tile = blockIdx.x / column_tiles;
  const int64 column = int64{blockIdx.x % column_tiles} * kTile;
  Range rows{0, product.rows};
  Range depth{0, product.depth};
  int64 index = 0;
  if (product.grouping == Grouping::Rows && ends_fall(product)) {
    rows.start = int64{tile} * kTile;
    depth.end = 0;
  } else if (product.grouping == Grouping::Rows) {
    index = group_of_row_tile<kTile>(product, tile);
    rows = range_of_group(product, index, product.rows);
    rows.start += (tile - index - rows.start / kTile) * kTile;
    if (index == product.count) depth.end = 0;
  } else {
    const uint32 row_tiles = (product.rows + kTile - 1) / kTile;
    index = tile / row_tiles;
    rows.start = int64{tile % row_tiles} * kTile;
    if (product.grouping == Grouping::Depth) depth = range_of_group(product, index, product.depth);
  }
  return {matrix_of<T>(product.a, index).from(rows.start, depth.start),
          matrix_of<T>(product.b, index).from(depth.start, column).transposed(),
          matrix_of<T>(product.addend, index).from(rows.start, column),
          matrix_of<T>(product.out, index).from(rows.start, column),
          at_most(max(rows.end - rows.start, 0LL), kTile),
          at_most(product.columns - column, kTile),
          max(depth.end - depth.start, 0LL)};
}
