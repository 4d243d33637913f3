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
  static constexpr int64_t kFloatsInElement = sizeof(T) / 4;
  static constexpr int64_t kColumnsAhead = 4;
  using V = Vector<T, kBytes>;
  using Four = Vector<T, 4 * sizeof(T)>;

  template <size_t... kIndex>
  static constexpr void add_tiles(ProductKernels& kernels, std::index_sequence<kIndex...> /*indices*/) {
    ((kernels.tiles[kIndex % kTileRows][kIndex / kTileRows] = tile<kIndex % kTileRows + 1, kIndex / kTileRows + 1>), ...);
  }

  static V load(const T* address) { return vector_at<kBytes>(address).value; }
  static void store(T* address, V value) { vector_at<kBytes>(address).value = value; }
  static V broadcast(T value) { return value - V{}; }

  static V load_first(const T* address, int64_t count) {
    return __builtin_bit_cast(V, Geometry::load_first(reinterpret_cast<const float*>(address), count * kFloatsInElement));
  }
  static void store_first(T* address, V value, int64_t count) {
    Geometry::store_first(reinterpret_cast<float*>(address), __builtin_bit_cast(Vector<float, kBytes>, value),
                          count * kFloatsInElement);
  }

  // Fetches the next segment. Returns how many steps will be left when the one after it is due.
  [[gnu::always_inline]] static int64_t fetch(Fetches& fetches, int64_t due) {
    if (fetches.next == fetches.end) return 0;
    const std::byte* segment = *fetches.next++;
#pragma unroll
    for (int64_t offset = 0; offset < kSegmentBytes; offset += 64) __builtin_prefetch(segment + offset, 0, 2);
    return due - fetches.gap;
  }

  template <int64_t kRows, int64_t kVectors>
  [[gnu::always_inline]] static void add_step(V* sums, const Tile& tile, const T*& a, const T*& a_lower, const T*& b) {
#pragma unroll
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      const int64_t row = i / kVectors;
      const T factor = (row < 3 ? a : a_lower)[row % 3 * tile.a_row_stride];
      sums[i] = __builtin_elementwise_fma(broadcast(factor), load(b + i % kVectors * kLanes), sums[i]);
    }
    a += tile.a_depth_stride;
    a_lower += tile.a_depth_stride;
    b += tile.b_stride;
    // Otherwise the compiler walks from row to row by a chain of additions, which take the multipliers' ports.
    asm("" : "+r"(a), "+r"(a_lower), "+r"(b));
  }

  template <int64_t kRows, int64_t kVectors, bool kRagged>
  [[gnu::always_inline]] static void store_sums(V* sums, const Tile& tile) {
    const auto* addend = static_cast<const T*>(tile.addend);
    T* c = static_cast<T*>(tile.c);
    if (addend != nullptr) {
#pragma unroll
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        const T* from = addend + i / kVectors * tile.addend_stride + i % kVectors * kLanes;
        sums[i] += kRagged && (i + 1) % kVectors == 0 ? load_first(from, tile.ragged) : load(from);
      }
    }
    const int64_t c_stride = tile.c_stride, ragged = tile.ragged;
#pragma unroll
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      T* to = c + i / kVectors * c_stride + i % kVectors * kLanes;
      kRagged && (i + 1) % kVectors == 0 ? store_first(to, sums[i], ragged) : store(to, sums[i]);
    }
  }

  template <int64_t kRows, int64_t kVectors>
  static void tile(const Tile& tile) {
    constexpr int64_t kUnroll = kRows == kTileRows ? 4 : 1;
    const T* a = static_cast<const T*>(tile.a);
    const T* a_lower = kRows > 3 ? a + 3 * tile.a_row_stride : a;
    const T* b = static_cast<const T*>(tile.b);
    const Tile strides{.a_row_stride = tile.a_row_stride, .a_depth_stride = tile.a_depth_stride, .b_stride = tile.b_stride};
    V sums[kRows * kVectors] = {};
    int64_t left = tile.depth;
#pragma nounroll
    for (int64_t due = tile.fetches != nullptr ? left : 0; left >= kUnroll; left -= kUnroll) {
      if (left <= due) due = fetch(*tile.fetches, due);
#pragma unroll
      for (int64_t step = 0; step < kUnroll; ++step) add_step<kRows, kVectors>(sums, strides, a, a_lower, b);
    }
#pragma nounroll
    for (; kUnroll > 1 && left > 0; --left) add_step<kRows, kVectors>(sums, strides, a, a_lower, b);
    tile.ragged == 0 ? store_sums<kRows, kVectors, false>(sums, tile) : store_sums<kRows, kVectors, true>(sums, tile);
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

  // Adds the dot products of some rows of a, from `row` on, with four columns of b, of which those up to `last` are wanted.
  template <int64_t kRows>
  static void add_dots(const Strip& strip, int64_t row, int64_t column, int64_t last) {
    const T* a = static_cast<const T*>(strip.a) + row * strip.a_stride;
    const int64_t a_stride = strip.a_stride, depth = strip.depth;
    const T* b[4];
#pragma unroll
    for (int64_t i = 0; i < 4; ++i) b[i] = static_cast<const T*>(strip.b) + (column + (i < last ? i : last)) * strip.b_stride;
    const int64_t ahead = kColumnsAhead * strip.b_stride;
    V sums[kRows * 4] = {};
    int64_t step = 0;
#pragma nounroll
    for (; step + kLanes <= depth; step += kLanes) {
#pragma unroll
      for (int64_t i = 0; i < kRows * 4; ++i) {
        if (i < 4 && kColumnsAhead > 0) __builtin_prefetch(b[i] + step + ahead, 0, 2);
        sums[i] = __builtin_elementwise_fma(load(a + i / 4 * a_stride + step), load(b[i % 4] + step), sums[i]);
      }
    }
    if (const int64_t rest = depth - step; rest > 0) {
#pragma unroll
      for (int64_t i = 0; i < kRows * 4; ++i) {
        sums[i] =
            __builtin_elementwise_fma(load_first(a + i / 4 * a_stride + step, rest), load_first(b[i % 4] + step, rest), sums[i]);
      }
    }
#pragma unroll
    for (int64_t i = 0; i < kRows; ++i) {
      const Four dots = add_neighbours(add_neighbours(fold_to_four(sums[4 * i]), fold_to_four(sums[4 * i + 1])),
                                       add_neighbours(fold_to_four(sums[4 * i + 2]), fold_to_four(sums[4 * i + 3])));
      add_up_to(static_cast<T*>(strip.c) + (row + i) * strip.c_stride + column, dots, last);
    }
  }

  [[gnu::always_inline]] static void add_up_to(T* c, Four dots, int64_t last) {
    if (last == 3) {
      vector_at<sizeof(Four)>(c).value += dots;
      return;
    }
#pragma unroll
    for (int64_t i = 0; i < 3; ++i) {
      if (i <= last) c[i] += dots[i];
    }
  }

  static void strip_by_columns(const Strip& strip) {
    for (int64_t column = 0; column < strip.columns; column += 4) {
      const int64_t last = strip.columns - column < 4 ? strip.columns - column - 1 : 3;
      int64_t row = 0;
      if constexpr (Geometry::kTileVectors >= 4) {
        for (; row + 4 <= strip.rows; row += 4) add_dots<4>(strip, row, column, last);
      }
      for (; row + 2 <= strip.rows; row += 2) add_dots<2>(strip, row, column, last);
      if (row < strip.rows) add_dots<1>(strip, row, column, last);
    }
  }
};

}  // namespace weft::runtime
