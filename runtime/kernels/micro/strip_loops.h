// The loops of products with few rows, for any vector width. See table.h.
#pragma once

#include "runtime/kernels/micro/lanes.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry, typename T>
class StripLoops {
 public:
  static constexpr void add_to(ProductKernels& kernels) {
    kernels.strip_by_rows = strip_by_rows;
    kernels.strip_by_columns = strip_by_columns;
  }

 private:
  using L = Lanes<Geometry, T>;
  using V = typename L::V;
  using Four = Vector<T, 4 * sizeof(T)>;
  static constexpr int64_t kLanes = L::kCount;
  // How far ahead each stream through b is fetched, in elements.
  static constexpr int64_t kAhead = 512 / sizeof(T);

  // c += the sum of a[i] times row i of b.
  template <int64_t kDepth>
  static void add_scaled_rows(T* c, const T* a, const T* b, int64_t b_stride, int64_t columns) {
    V factors[kDepth];
#pragma unroll
    for (int64_t i = 0; i < kDepth; ++i) factors[i] = L::broadcast(a[i]);
    int64_t column = 0;
#pragma nounroll
    for (; column + kLanes <= columns; column += kLanes) {
      V sum = {};
#pragma unroll
      for (int64_t i = 0; i < kDepth; ++i) sum = __builtin_elementwise_fma(factors[i], L::load(b + i * b_stride + column), sum);
      L::store(c + column, L::load(c + column) + sum);
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; column < columns; ++column) {
      T sum = 0;
#pragma unroll
      for (int64_t i = 0; i < kDepth; ++i) sum = __builtin_elementwise_fma(factors[i][0], b[i * b_stride + column], sum);
      c[column] += sum;
    }
  }

  static void strip_by_rows(const Strip& strip) {
    constexpr int64_t kStreams = 8;
    for (int64_t step = 0; step < strip.depth;) {
      const bool whole = step + kStreams <= strip.depth;
      const T* b = static_cast<const T*>(strip.b) + step * strip.b_stride;
      for (int64_t row = 0; row < strip.rows; ++row) {
        T* c = static_cast<T*>(strip.c) + row * strip.c_stride;
        const T* a = static_cast<const T*>(strip.a) + row * strip.a_stride + step;
        whole ? add_scaled_rows<kStreams>(c, a, b, strip.b_stride, strip.columns) : add_scaled_rows<1>(c, a, b, 0, strip.columns);
      }
      step += whole ? kStreams : 1;
    }
  }

  static Four fold_to_four(V lanes) {
    if constexpr (kLanes == 4) {
      return lanes;
    } else if constexpr (kLanes == 8) {
      return __builtin_shufflevector(lanes, lanes, 0, 1, 2, 3) + __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7);
    } else {
      const auto half = __builtin_shufflevector(lanes, lanes, 0, 1, 2, 3, 4, 5, 6, 7) +
                        __builtin_shufflevector(lanes, lanes, 8, 9, 10, 11, 12, 13, 14, 15);
      return __builtin_shufflevector(half, half, 0, 1, 2, 3) + __builtin_shufflevector(half, half, 4, 5, 6, 7);
    }
  }

  static Four add_neighbours(Four x, Four y) {
    return __builtin_shufflevector(x, y, 0, 2, 4, 6) + __builtin_shufflevector(x, y, 1, 3, 5, 7);
  }

  // Adds the dot products of some rows of a, from `row` on, with four columns of b that lie `spacing` apart.
  template <int64_t kRows>
  static void add_dots(const Strip& strip, int64_t row, int64_t column, int64_t spacing, int64_t ahead) {
    const T* a = static_cast<const T*>(strip.a) + row * strip.a_stride;
    const int64_t a_stride = strip.a_stride, depth = strip.depth;
    const T* b[4];
#pragma unroll
    for (int64_t i = 0; i < 4; ++i) {
      // Past the end, the first column stands in for those that are missing.
      const int64_t wanted = column + i * spacing;
      b[i] = static_cast<const T*>(strip.b) + (wanted < strip.columns ? wanted : column) * strip.b_stride;
    }
    V sums[kRows * 4] = {};
    int64_t step = 0;
#pragma nounroll
    for (; step + kLanes <= depth; step += kLanes) {
#pragma unroll
      for (int64_t i = 0; i < kRows * 4; ++i) {
        if (i < 4) __builtin_prefetch(b[i] + step + ahead, 0, kRows == 1 ? 3 : 2);
        sums[i] = __builtin_elementwise_fma(L::load(a + i / 4 * a_stride + step), L::load(b[i % 4] + step), sums[i]);
      }
    }
    if (const int64_t rest = depth - step; rest > 0) {
#pragma unroll
      for (int64_t i = 0; i < kRows * 4; ++i) {
        sums[i] = __builtin_elementwise_fma(L::load_first(a + i / 4 * a_stride + step, rest),
                                            L::load_first(b[i % 4] + step, rest), sums[i]);
      }
    }
#pragma unroll
    for (int64_t i = 0; i < kRows; ++i) {
      const Four dots = add_neighbours(add_neighbours(fold_to_four(sums[4 * i]), fold_to_four(sums[4 * i + 1])),
                                       add_neighbours(fold_to_four(sums[4 * i + 2]), fold_to_four(sums[4 * i + 3])));
      T* c = static_cast<T*>(strip.c) + (row + i) * strip.c_stride;
#pragma unroll
      for (int64_t j = 0; j < 4; ++j) {
        if (column + j * spacing < strip.columns) c[column + j * spacing] += dots[j];
      }
    }
  }

  // Each quarter of the columns is one long stream, which memory delivers faster than it does four neighbouring columns.
  static void strip_by_columns(const Strip& strip) {
    const int64_t quarter = (strip.columns + 3) / 4;
    // Where several rows take their turns, each column is in cache for a while, and the next must be on its way by then.
    const bool along_columns = strip.rows == 1 && strip.depth >= kAhead;
    const int64_t ahead = along_columns ? kAhead : strip.b_stride * (strip.depth >= kAhead ? 1 : 4);
    for (int64_t column = 0; column < quarter; ++column) {
      int64_t row = 0;
      if constexpr (Geometry::kTileVectors >= 4) {
        for (; row + 4 <= strip.rows; row += 4) add_dots<4>(strip, row, column, quarter, ahead);
      }
      for (; row + 2 <= strip.rows; row += 2) add_dots<2>(strip, row, column, quarter, ahead);
      if (row < strip.rows) add_dots<1>(strip, row, column, quarter, ahead);
    }
  }
};

}  // namespace weft::runtime
