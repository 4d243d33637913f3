// The register tiles of matrix products, for any vector width. See table.h.
#pragma once

#include <utility>

#include "runtime/kernels/micro/lanes.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry, typename T>
class TileLoops {
 public:
  static constexpr void add_to(ProductKernels& kernels) {
    add_tiles(kernels, std::make_index_sequence<kTileRows * kWidest>());
    kernels.tiles[kTileRows - 1][kWidest - 1] = largest_tile;
    if constexpr (kWidest == kMostTileVectors) kernels.tall_tiles = {tile<kTallTileRows, 1>, tile<kTallTileRows, 2>};
  }

 private:
  using L = Lanes<Geometry, T>;
  using V = typename L::V;
  static constexpr int64_t kLanes = L::kCount;
  static constexpr int64_t kWidest = Geometry::kTileVectors;

  // As a template argument, zero stands for a stride that only the tile knows.
  struct Strides {
    int64_t a_row = 0;
    int64_t a_depth = 0;
    int64_t b = 0;
  };

  template <size_t... kIndex>
  static constexpr void add_tiles(ProductKernels& kernels, std::index_sequence<kIndex...> /*indices*/) {
    ((kernels.tiles[kIndex % kTileRows][kIndex / kTileRows] = tile<kIndex % kTileRows + 1, kIndex / kTileRows + 1>), ...);
  }

  [[gnu::always_inline]] static void fetch(const std::byte* segment) {
#pragma unroll
    for (int64_t offset = 0; offset < kSegmentBytes; offset += 64) __builtin_prefetch(segment + offset, 0, 2);
  }

  // Calls `turn` at least once, with fetches spread between the calls. A turn takes as long as kSteps of `Fetches::gap`.
  template <int64_t kSteps, typename Turn>
  [[gnu::always_inline]] static void repeat(int64_t turns, Fetches* fetches, const Turn& turn) {
    const std::byte* const* next = nullptr;
    const std::byte* const* end = nullptr;
    int64_t between = 0;
    if (fetches != nullptr && fetches->next != fetches->end) {
      between = fetches->gap < kSteps ? 1 : fetches->gap / kSteps;
      next = fetches->next;
      fetch(*next++);
      const int64_t room = static_cast<uint32_t>(turns - 1) / static_cast<uint32_t>(between);
      fetches->next = end = room < fetches->end - next ? next + room : fetches->end;
      turns -= (end - next) * between;
    }
    for (;; turns = between) {
#pragma nounroll
      do {
        turn();
      } while (--turns != 0);
      if (next == end) return;
      fetch(*next++);
    }
  }

  // Each of `a` serves three rows, which an address can reach without arithmetic.
  template <int64_t kRows, int64_t kVectors>
  [[gnu::always_inline]] static void add_step(V* sums, const Strides& strides, const T** a, const T*& b) {
#pragma unroll
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      const T factor = a[i / kVectors / 3][i / kVectors % 3 * strides.a_row];
      sums[i] = __builtin_elementwise_fma(L::broadcast(factor), L::load(b + i % kVectors * kLanes), sums[i]);
    }
#pragma unroll
    for (int64_t row = 0; row < kRows; row += 3) a[row / 3] += strides.a_depth;
    b += strides.b;
  }

  // Hides where the pointers came from. The compiler would otherwise walk from row to row by a chain of additions.
  template <int64_t kRows>
  [[gnu::always_inline]] static void pin(const T** a, const T*& b) {
#pragma unroll
    for (int64_t row = 0; row < kRows; row += 3) asm("" : "+r"(a[row / 3]));
    asm("" : "+r"(b));
  }

  // Keeps the compiler from interleaving steps, for which there are too few registers.
  template <int64_t kSums>
  [[gnu::always_inline]] static void end_step(V* sums) {
    if constexpr (Geometry::kIsNative) {
#pragma unroll
      for (int64_t i = 0; i < kSums; ++i) asm volatile("" : "+v"(sums[i]));
    }
  }

  template <int64_t kRows, int64_t kVectors, bool kRagged>
  [[gnu::always_inline]] static void store_sums(V* sums, const Tile& tile) {
    const auto* addend = static_cast<const T*>(tile.addend);
    T* c = static_cast<T*>(tile.c);
    if (addend != nullptr) {
#pragma unroll
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        const T* from = addend + i / kVectors * tile.addend_stride + i % kVectors * kLanes;
        sums[i] += kRagged && (i + 1) % kVectors == 0 ? L::load_first(from, tile.ragged) : L::load(from);
      }
    }
    const int64_t c_stride = tile.c_stride, ragged = tile.ragged;
#pragma unroll
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      T* to = c + i / kVectors * c_stride + i % kVectors * kLanes;
      kRagged && (i + 1) % kVectors == 0 ? L::store_first(to, sums[i], ragged) : L::store(to, sums[i]);
    }
  }

  template <int64_t kRows, int64_t kVectors, Strides kKnown = Strides{}>
  [[gnu::noinline]] static void tile(const Tile& tile) {
    constexpr int64_t kUnroll = kRows == kTileRows ? 4 : kRows == kTallTileRows ? 2 : 1;
    const Strides strides{kKnown.a_row != 0 ? kKnown.a_row : tile.a_row_stride,
                          kKnown.a_depth != 0 ? kKnown.a_depth : tile.a_depth_stride, kKnown.b != 0 ? kKnown.b : tile.b_stride};
    const T* a[(kRows + 2) / 3];
    for (int64_t row = 0; row < kRows; row += 3) a[row / 3] = static_cast<const T*>(tile.a) + row * strides.a_row;
    const T* b = static_cast<const T*>(tile.b);
    V sums[kRows * kVectors] = {};
    const auto turn = [&]() __attribute__((always_inline)) {
#pragma unroll
      for (int64_t step = 1; step <= kUnroll; ++step) {
        add_step<kRows, kVectors>(sums, strides, a, b);
        if constexpr (kKnown.a_row != 0 || kKnown.a_depth != 0) end_step<kRows * kVectors>(sums);
        if (kKnown.a_row == 0 && (kKnown.a_depth == 0 || step == kUnroll)) pin<kRows>(a, b);
      }
    };
    if (tile.depth >= kUnroll) repeat<kRows >= kTileRows ? 4 : 1>(tile.depth / kUnroll, tile.fetches, turn);
#pragma nounroll
    for (int64_t left = tile.depth & (kUnroll - 1); left > 0; --left) add_step<kRows, kVectors>(sums, strides, a, b);
    tile.ragged == 0 ? store_sums<kRows, kVectors, false>(sums, tile) : store_sums<kRows, kVectors, true>(sums, tile);
  }

  // Known strides save a few instructions in each step, and those count when another thread shares the core.
  static void largest_tile(const Tile& operands) {
    constexpr int64_t kPanel = kWidest * kLanes;
    const bool in_panel = operands.b_stride == kPanel;
    if (operands.a_depth_stride == 1) {
      return in_panel ? tile<kTileRows, kWidest, Strides{0, 1, kPanel}>(operands)
                      : tile<kTileRows, kWidest, Strides{0, 1, 0}>(operands);
    }
    if (operands.a_row_stride == 1) {
      return in_panel ? tile<kTileRows, kWidest, Strides{1, 0, kPanel}>(operands)
                      : tile<kTileRows, kWidest, Strides{1, 0, 0}>(operands);
    }
    tile<kTileRows, kWidest>(operands);
  }
};

}  // namespace weft::runtime
