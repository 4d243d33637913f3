// Combines one widened value from each thread of a group, and gives all of them the same bits.
#pragma once

#include "runtime/cuda/device/functions.cuh"

inline constexpr int kWarpSize = 32;

template <typename T>
WEFT_DEVICE T highest() {
  if constexpr (is_floating<T>) {
    return __uint_as_float(0x7f800000);
  } else {
    return static_cast<T>(static_cast<T>(-1) > T{0} ? ~0ULL : ~0ULL >> (65 - 8 * sizeof(T)));
  }
}

template <typename T>
WEFT_DEVICE T lowest() {
  if constexpr (is_floating<T>) {
    return -highest<T>();
  } else {
    return op::bitwise_not(highest<T>());
  }
}

// Named as `runtime::name_of` has them.
namespace reduction {
// clang-format off
struct sum {
  template <typename T> static WEFT_DEVICE T identity() { return T{0}; }
  template <typename T> static WEFT_DEVICE T combine(T a, T b) { return op::add(a, b); }
};
struct prod {
  template <typename T> static WEFT_DEVICE T identity() { return T{1}; }
  template <typename T> static WEFT_DEVICE T combine(T a, T b) { return op::mul(a, b); }
};
struct amax {
  template <typename T> static WEFT_DEVICE T identity() { return lowest<T>(); }
  template <typename T> static WEFT_DEVICE T combine(T a, T b) { return op::maximum(a, b); }
};
struct amin {
  template <typename T> static WEFT_DEVICE T identity() { return highest<T>(); }
  template <typename T> static WEFT_DEVICE T combine(T a, T b) { return op::minimum(a, b); }
};
// clang-format on
}  // namespace reduction

// The lanes of this thread's group, where groups are runs of kLanes threads within a warp.
template <int kLanes>
WEFT_DEVICE uint32 group_mask() {
  return ~0U >> (kWarpSize - kLanes) << (threadIdx.x % kWarpSize / kLanes * kLanes);
}

template <typename T>
WEFT_DEVICE T exchange(uint32 mask, T value, int distance) {
  if constexpr (sizeof(T) < sizeof(int32)) {
    return static_cast<T>(__shfl_xor_sync(mask, int32{value}, distance));
  } else {
    return __shfl_xor_sync(mask, value, distance);
  }
}

// A group is kLanes threads in a row, a power of two. One that is larger than a warp must be the whole block.
template <typename Reduction, int kLanes, typename T>
WEFT_DEVICE T reduce_group(T value) {
  if constexpr (kLanes <= kWarpSize) {
#pragma unroll
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      const T other = exchange(group_mask<kLanes>(), value, distance);
      // In one order on both sides, or zeros of different signs would leave them with different maxima.
      const bool is_first = is_same<Reduction, reduction::sum> || (threadIdx.x & distance) == 0;
      value = is_first ? Reduction::combine(value, other) : Reduction::combine(other, value);
    }
    return value;
  } else {
    constexpr int kWarps = kLanes / kWarpSize;
    __shared__ T totals[kWarps];
    value = reduce_group<Reduction, kWarpSize>(value);
    if (threadIdx.x % kWarpSize == 0) totals[threadIdx.x / kWarpSize] = value;
    __syncthreads();
    value = totals[threadIdx.x % kWarps];
    __syncthreads();
    return reduce_group<Reduction, kWarps>(value);
  }
}

// A block holds kGroups groups, whose threads take turns: thread t belongs to group t % kGroups. All of the block must call this.
template <typename Reduction, int kLanes, int kGroups, typename T>
WEFT_DEVICE T reduce_interleaved(T value) {
  if constexpr (kLanes > 1) {
    __shared__ T parts[kLanes][kGroups];
    parts[threadIdx.x / kGroups][threadIdx.x % kGroups] = value;
    __syncthreads();
    value = parts[0][threadIdx.x % kGroups];
#pragma unroll
    for (int lane = 1; lane < kLanes; ++lane) value = Reduction::combine(value, parts[lane][threadIdx.x % kGroups]);
    __syncthreads();
  }
  return value;
}
