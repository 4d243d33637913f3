// The loops that copy an operand into panels, for any vector width. See table.h.
#pragma once

#include <utility>

#include "runtime/kernels/micro/lanes.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry, typename T>
class PackLoops {
 public:
  static constexpr void add_to(ProductKernels& kernels) {
    kernels.copy_panel = copy_panel;
    kernels.transpose_squares = transpose_squares;
  }

 private:
  using L = Lanes<Geometry, T>;
  using V = typename L::V;
  static constexpr int64_t kLanes = L::kCount;

  static void copy_panel(void* to, int64_t to_stride, const void* from, int64_t from_stride, int64_t rows) {
    T* out = static_cast<T*>(to);
    const T* in = static_cast<const T*>(from);
#pragma clang loop unroll_count(2)
    for (; rows > 0; --rows, out += to_stride, in += from_stride) {
#pragma unroll
      for (int64_t i = 0; i < Geometry::kTileVectors; ++i) L::store(out + i * kLanes, L::load(in + i * kLanes));
    }
  }

  // Swaps the blocks of kSize that lie off the diagonal in each square of twice that size, and goes on with smaller ones.
  template <size_t kSize, size_t... kLane>
  [[gnu::always_inline]] static void transpose(V* rows, std::index_sequence<kLane...> lanes) {
#pragma unroll
    for (size_t row = 0; row < kLanes; ++row) {
      if ((row & kSize) != 0) continue;
      const V upper = rows[row], lower = rows[row + kSize];
      rows[row] = __builtin_shufflevector(upper, lower, ((kLane & kSize) != 0 ? kLanes + kLane - kSize : kLane)...);
      rows[row + kSize] = __builtin_shufflevector(upper, lower, ((kLane & kSize) != 0 ? kLanes + kLane : kLane + kSize)...);
    }
    if constexpr (kSize > 1) transpose<kSize / 2>(rows, lanes);
  }

  static void transpose_squares(void* to, const void* from, int64_t from_stride, int64_t squares) {
    constexpr int64_t kWidth = Geometry::kTileVectors * kLanes;
    T* out = static_cast<T*>(to);
    const T* in = static_cast<const T*>(from);
#pragma nounroll
    for (; squares > 0; --squares, out += kLanes * kWidth, in += kLanes) {
      V rows[kLanes];
#pragma unroll
      for (int64_t i = 0; i < kLanes; ++i) rows[i] = L::load(in + i * from_stride);
      transpose<kLanes / 2>(rows, std::make_index_sequence<kLanes>());
#pragma unroll
      for (int64_t i = 0; i < kLanes; ++i) L::store(out + i * kWidth, rows[i]);
    }
  }
};

}  // namespace weft::runtime
