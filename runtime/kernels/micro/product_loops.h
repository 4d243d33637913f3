// The microkernels of matrix products, for any vector width. See table.h.
#pragma once

#include <utility>

#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry, typename T>
class ProductLoops {
 public:
  static constexpr ProductKernels table(DType dtype) {
    ProductKernels kernels{dtype, kLanes, Geometry::kTileVectors, strip_by_rows, strip_by_columns, {}};
    add_tiles(kernels, std::make_index_sequence<kTileRows * Geometry::kTileVectors>());
    return kernels;
  }

 private:
  static constexpr int kBytes = Geometry::kBytes;
  static constexpr int64_t kLanes = kBytes / sizeof(T);
  using V = Vector<T, kBytes>;
  using Four = Vector<T, 4 * sizeof(T)>;

  template <size_t... kIndex>
  static constexpr void add_tiles(ProductKernels& kernels, std::index_sequence<kIndex...> /*indices*/) {
    ((kernels.tiles[kIndex % kTileRows][kIndex / kTileRows] = tile<kIndex % kTileRows + 1, kIndex / kTileRows + 1>), ...);
  }

  static V load(const T* address) { return vector_at<kBytes>(address).value; }
  static void store(T* address, V value) { vector_at<kBytes>(address).value = value; }
  static V broadcast(T value) { return value - V{}; }

  template <int64_t kRows, int64_t kVectors>
  static void tile(const Tile& tile) {
    const T* a = static_cast<const T*>(tile.a);
    const T* b = static_cast<const T*>(tile.b);
    T* const c = static_cast<T*>(tile.c);
    const int64_t c_stride = tile.c_stride;
    V sums[kRows * kVectors] = {};
#pragma unroll
    for (int64_t row = 0; row < kRows; ++row) __builtin_prefetch(c + row * c_stride + kVectors * kLanes - 1);
#pragma clang loop unroll_count(kRows == kTileRows ? 4 : 1)
    for (int64_t step = tile.depth; step > 0; --step, a += tile.a_depth_stride, b += tile.b_stride) {
#pragma unroll
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        sums[i] =
            __builtin_elementwise_fma(broadcast(a[i / kVectors * tile.a_row_stride]), load(b + i % kVectors * kLanes), sums[i]);
      }
    }
    if (const T* addend = static_cast<const T*>(tile.addend)) {
#pragma unroll
      for (int64_t i = 0; i < kRows * kVectors; ++i)
        sums[i] += load(addend + i / kVectors * tile.addend_stride + i % kVectors * kLanes);
    }
#pragma unroll
    for (int64_t i = 0; i < kRows * kVectors; ++i) store(c + i / kVectors * c_stride + i % kVectors * kLanes, sums[i]);
  }

  // c += the sum of a[i] times row i of b.
  template <int64_t kDepth>
  static void add_scaled_rows(T* c, const T* a, const T* b, int64_t b_stride, int64_t columns) {
    V factors[kDepth];
#pragma unroll
    for (int64_t i = 0; i < kDepth; ++i) factors[i] = broadcast(a[i]);
    int64_t column = 0;
#pragma nounroll
    for (; column + kLanes <= columns; column += kLanes) {
      V sum = {};
#pragma unroll
      for (int64_t i = 0; i < kDepth; ++i) sum = __builtin_elementwise_fma(factors[i], load(b + i * b_stride + column), sum);
      store(c + column, load(c + column) + sum);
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

  static Four four_dots(const T* a, const T* const (&b)[4], int64_t depth) {
    V sums[8] = {};
    int64_t step = 0;
#pragma nounroll
    for (; step + 2 * kLanes <= depth; step += 2 * kLanes) {
#pragma unroll
      for (int64_t i = 0; i < 8; ++i) {
        sums[i] = __builtin_elementwise_fma(load(a + step + i % 2 * kLanes), load(b[i / 2] + step + i % 2 * kLanes), sums[i]);
      }
    }
    if (step + kLanes <= depth) {
#pragma unroll
      for (int64_t i = 0; i < 4; ++i) sums[2 * i] = __builtin_elementwise_fma(load(a + step), load(b[i] + step), sums[2 * i]);
      step += kLanes;
    }
    Four dots = add_neighbours(add_neighbours(fold_to_four(sums[0] + sums[1]), fold_to_four(sums[2] + sums[3])),
                               add_neighbours(fold_to_four(sums[4] + sums[5]), fold_to_four(sums[6] + sums[7])));
#pragma nounroll
    for (; step < depth; ++step) dots += a[step] * Four{b[0][step], b[1][step], b[2][step], b[3][step]};
    return dots;
  }

  static void strip_by_columns(const Strip& strip) {
    for (int64_t column = 0; column < strip.columns; column += 4) {
      // Past the end, the last column stands in for those that are missing.
      const int64_t last = strip.columns - column < 4 ? strip.columns - column - 1 : 3;
      const T* b[4];
#pragma unroll
      for (int64_t i = 0; i < 4; ++i) b[i] = static_cast<const T*>(strip.b) + (column + (i < last ? i : last)) * strip.b_stride;
      for (int64_t row = 0; row < strip.rows; ++row) {
        const Four dots = four_dots(static_cast<const T*>(strip.a) + row * strip.a_stride, b, strip.depth);
        T* c = static_cast<T*>(strip.c) + row * strip.c_stride + column;
        if (last == 3) {
          vector_at<sizeof(Four)>(c).value += dots;
          continue;
        }
#pragma unroll
        for (int64_t i = 0; i < 3; ++i) {
          if (i <= last) c[i] += dots[i];
        }
      }
    }
  }
};

}  // namespace weft::runtime
