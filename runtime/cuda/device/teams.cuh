// Threads that share one result, in teams whose shape is known only at launch. Every thread of a block must make each exchange.
#pragma once

#include "runtime/cuda/device/reductions.cuh"
#include "runtime/cuda/device/walk.cuh"

WEFT_DEVICE int64 team_number(const Teams& teams) {
  return int64{blockIdx.x} * teams.teams + (threadIdx.x >> teams.team_shift & (teams.teams - 1));
}

WEFT_DEVICE int lane_number(const Teams& teams) { return threadIdx.x >> teams.lane_shift & (teams.lanes - 1); }

// The value of the lane whose number differs from this one's in `bit`.
template <typename T>
WEFT_DEVICE T from_partner(const Teams& teams, T value, int bit) {
  const int distance = bit << teams.lane_shift;
  if (distance >= kWarpSize) {
    __shared__ T offered[kBlockThreads];
    offered[threadIdx.x] = value;
    __syncthreads();
    value = offered[threadIdx.x ^ distance];
    __syncthreads();
    return value;
  }
  uint32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (uint32& word : words) word = __shfl_xor_sync(~0U, word, distance);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <typename Reduction, typename T>
WEFT_DEVICE T reduce_team(const Teams& teams, T value) {
#pragma unroll 1
  for (int bit = 1; bit < teams.lanes; bit *= 2) value = Reduction::combine(value, from_partner(teams, value, bit));
  return value;
}
