// What attention's two passes share. A block owns a tile of rows, 16 or 32 for each of its four warps, and streams the other
// side's rows past them in steps, through two buffers in turn.
#pragma once

#include "runtime/cuda/device/attention/arguments.h"
#include "runtime/cuda/device/products/tensor_cores.cuh"

using weft::runtime::cuda::AttentionArguments;
using weft::runtime::cuda::Heads;

inline constexpr float32 kLog2E = 1.44269504F;

WEFT_DEVICE float32 infinity() { return __uint_as_float(0x7f800000); }

WEFT_DEVICE float32 power_of_two(float32 exponent) {
  float32 power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}

WEFT_DEVICE float32 sum_of_quad(float32 x) {
  x += __shfl_xor_sync(~0U, x, 1);
  return x + __shfl_xor_sync(~0U, x, 2);
}

WEFT_DEVICE float32 largest_of_quad(float32 x) {
  x = fmaxf(x, __shfl_xor_sync(~0U, x, 1));
  return fmaxf(x, __shfl_xor_sync(~0U, x, 2));
}

template <typename T>
WEFT_DEVICE Matrix<T> head_of(const Heads& heads, int batch, int head) {
  return {static_cast<T*>(heads.data) + batch * heads.batch_stride + head * heads.head_stride, heads.row_stride,
          heads.column_stride};
}

WEFT_DEVICE float32 scale_of(const AttentionArguments& call) {
  return call.scale_address != nullptr ? *call.scale_address : call.scale;
}

struct Place {
  int batch;
  int head;
  int tile;
};

// Heads come in sections whose streamed rows fit the L2 cache. Within one, all heads' first tiles come first, so that a causal
// kernel can start with its longest blocks and end with its shortest.
WEFT_DEVICE Place place_of_block(const AttentionArguments& call, uint32 heads, uint32 tiles) {
  const uint32 first = blockIdx.x / (tiles * call.heads_in_section) * call.heads_in_section;
  const uint32 count = min(call.batches * heads - first, call.heads_in_section);
  const uint32 within = blockIdx.x - first * tiles;
  const uint32 head = first + within % count;
  return {static_cast<int>(head / heads), static_cast<int>(head % heads), static_cast<int>(within / count)};
}

// A float32 is the sum of two TF32 numbers, but for its last bit or two.
WEFT_DEVICE void split(const Fragment& whole, Fragment& high, Fragment& low) {
#pragma unroll
  for (int word = 0; word < 4; ++word) {
    high.words[word] = (whole.words[word] + 0x1000) & 0xffffe000;
    low.words[word] = __float_as_uint(__uint_as_float(whole.words[word]) - __uint_as_float(high.words[word]));
  }
}

// Three TF32 products have the accuracy of one in float32, and are still faster than it.
template <typename T, typename SumsType, int kRowBlocks>
WEFT_DEVICE void add_full_product(SumsType& sums, const Fragment (&a)[kRowBlocks], const Fragment& b, int column) {
  if constexpr (is_narrow_float<T>) {
    sums.template add_product<T>(a, b, column);
  } else {
    Fragment a_high[kRowBlocks], a_low[kRowBlocks], b_high, b_low;
#pragma unroll
    for (int i = 0; i < kRowBlocks; ++i) split(a[i], a_high[i], a_low[i]);
    split(b, b_high, b_low);
    sums.template add_product<T>(a_low, b_high, column);
    sums.template add_product<T>(a_high, b_low, column);
    sums.template add_product<T>(a_high, b_high, column);
  }
}

// The rows of one head, from some row on.
template <typename T>
struct Rows {
  Matrix<T> matrix;
  int count;
  int width;

  WEFT_DEVICE Rows from(int row, int column) const { return {matrix.from(row, column), count - row, width - column}; }
  template <typename TileType>
  WEFT_DEVICE void load_into(TileType& tile) const {
    tile.load(matrix, count, width);
  }
  template <typename TileType>
  WEFT_DEVICE void store_from(const TileType& tile) const {
    tile.store(matrix, count, width);
  }
};

// Heads are padded to kWidth. With kSliced they may be wider: then a block computes the slice of the result's columns that
// blockIdx.y names, from scores that it sums over all slices.
template <typename ElementType, int kPaddedWidth, int kRowsOfWarp, int kRowsOfStep, bool kHasBias, bool kHasSlices>
struct Tiling {
  using T = ElementType;
  static constexpr int kWidth = kPaddedWidth;
  static constexpr int kWarpRows = kRowsOfWarp;
  static constexpr int kRows = 4 * kWarpRows;
  static constexpr int kStep = kRowsOfStep;
  static constexpr bool kBiased = kHasBias;
  static constexpr bool kSliced = kHasSlices;
  // Scores are kept in powers of two. With a bias they are not, since the lowest float, a common mask, would overflow.
  static constexpr float32 kScoreUnit = kBiased ? 1 : kLog2E;

  using OwnTile = Tile<T, kRows, kWidth>;
  using StepTile = Tile<T, kStep, kWidth>;
  using Scores = Sums<kWarpRows, kStep>;
  using Result = Sums<kWarpRows, kWidth>;

  static WEFT_DEVICE int warp_row() { return warp_index() * kWarpRows; }
  static WEFT_DEVICE int slice_column() { return kSliced ? blockIdx.y * kWidth : 0; }
  static WEFT_DEVICE float32 weight_of(float32 score) { return power_of_two(kBiased ? score * kLog2E : score); }

  // scores += own streamed^T
  static WEFT_DEVICE void add_scores(Scores& scores, const OwnTile& own, const StepTile& streamed) {
#pragma unroll
    for (int depth = 0; depth < kWidth; depth += kStepDepth<T>) {
      Fragment a[kWarpRows / 16];
#pragma unroll
      for (int row = 0; row < kWarpRows; row += 16) a[row / 16] = read_fragment<Factor::Left>(own, warp_row() + row, depth);
#pragma unroll
      for (int column = 0; column < kStep; column += 16)
        add_full_product<T>(scores, a, read_fragment<Factor::Right>(streamed, column, depth), column);
    }
  }

  // The same from global memory, through two spare tiles. All of the block must call this.
  static WEFT_DEVICE void add_sliced_scores(Scores& scores, const Rows<T>& own, const Rows<T>& streamed, OwnTile& own_tile,
                                            StepTile& step_tile, bool is_needed) {
#pragma unroll 1
    for (int column = 0; column < own.width; column += kWidth) {
      own.from(0, column).load_into(own_tile);
      streamed.from(0, column).load_into(step_tile);
      commit_loads();
      await_loads();
      if (is_needed) add_scores(scores, own_tile, step_tile);
      __syncthreads();
    }
  }

  // result += weights streamed
  static WEFT_DEVICE void add_weighted(Result& result, const Scores& weights, const StepTile& streamed) {
#pragma unroll
    for (int depth = 0; depth < kStep; depth += kStepDepth<T>) {
      Fragment a[kWarpRows / 16];
#pragma unroll
      for (int i = 0; i < kWarpRows / 16; ++i) a[i] = weights.template as_fragment<T>(i, depth);
#pragma unroll
      for (int column = 0; column < kWidth; column += 16)
        add_full_product<T>(result, a, read_transposed_fragment<Factor::Right, true>(streamed, column, depth), column);
    }
  }

  // `bias` starts at the warp's first score.
  static WEFT_DEVICE void scale_and_bias(Scores& scores, float32 scale, const Rows<T>& bias) {
    Scores::for_each([&](int i, int j) {
      scores.at(i, j) *= scale * kScoreUnit;
      if constexpr (kBiased) {
        const int row = Scores::row_of(i);
        const int column = Scores::column_of(j);
        if (row < bias.count && column < bias.width) scores.at(i, j) += widen(*bias.matrix.at(row, column));
      }
    });
  }

  // For a warp whose rows are queries: replaces the scores of keys that are past the last, or that a query may not see.
  static WEFT_DEVICE void hide_keys(Scores& scores, const AttentionArguments& call, int query, int key, float32 hidden) {
    if (key + kStep <= call.keys && (!call.causal || key + kStep <= query + 1)) return;
    Scores::for_each([&](int i, int j) {
      const int seen = call.causal ? min(call.keys, query + Scores::row_of(i) + 1) : call.keys;
      if (Scores::column_of(j) >= seen - key) scores.at(i, j) = hidden;
    });
  }
};
