// Scatter. The program names T and kWidth, and defines WEFT_ACCUMULATES as 0 or 1. Positions that collide come as a list of
// slots, in which those with one target are neighbours, in row-major order: a segment.
#pragma once

#include "runtime/cuda/device/functions.cuh"
#include "runtime/cuda/device/walk.cuh"

// For positions that cannot collide. The walk's operands are the values, the target and the index.
extern "C" __global__ void scatter_apart(T* target, const Input values, const Input index, int64 scale, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run at = locate(walk, thread_number());
  T& element = target[at.offsets[1] + read<int64>(index, at.offsets[2]) * scale];
  const T value = read<T>(values, at.offsets[0]);
  element = WEFT_ACCUMULATES ? convert<T>(op::add(widen(load(&element)), widen(value))) : value;
}

// In the kernels below, the walk goes over what one slot stands for, and then over the slots. Its operands are the values, the
// target, the slot's number, and the place in one tile's sums.

#if !WEFT_ACCUMULATES

extern "C" __global__ void assign_segments(T* target, const Input values, const ScatterSlot* slots, int64 count,
                                           const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run run = locate<kWidth>(walk, thread_number());
  const int64 number = run.offsets[2];
  const ScatterSlot slot = slots[number];
  if (number + 1 < count && slots[number + 1].target_offset == slot.target_offset) return;
  store_run(target + slot.target_offset + run.offsets[1], walk.steps[1], run.length,
            read_run<kWidth, T>(values, slot.values_offset + run.offsets[0], walk.steps[0], run.length));
}

#else

using Sums = Vector<Wide<T>, kWidth>;

template <typename Addend>
WEFT_DEVICE void add_to(Sums& sums, const Vector<Addend, kWidth>& addends) {
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane) sums[lane] = op::add(sums[lane], widen(addends[lane]));
}

// The first slot after `first` that has another target. Most segments are short, so the search starts with short steps.
WEFT_DEVICE int64 segment_end(const ScatterSlot* slots, int64 count, int64 first) {
  const auto belongs = [&](int64 number) { return number < count && slots[number].target_offset == slots[first].target_offset; };
  int64 step = 1;
  while (belongs(first + step)) step *= 2;
  int64 last = first + step / 2;
  for (step /= 4; step > 0; step /= 2) last += belongs(last + step) ? step : 0;
  return last + 1;
}

// One thread adds up a segment, so a long one would keep the rest of the GPU waiting. Hence the list is cut into tiles of
// 2^tile_shift slots, and a first launch, with a null target and a walk over each tile's first slot, adds up every tile that lies
// inside a segment, after its first slot. Each has `tile_pitch` sums.
extern "C" __global__ void add_segments(T* target, const Input values, const ScatterSlot* slots, int64 count, Wide<T>* tile_sums,
                                        int tile_shift, int64 tile_pitch, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run run = locate<kWidth>(walk, thread_number());
  const int64 first = run.offsets[2];
  const int64 tile_length = 1LL << tile_shift;
  const int64 offset = slots[first].target_offset;
  const bool is_head = first == 0 || slots[first - 1].target_offset != offset;
  const auto sums_at = [&](int64 number) { return tile_sums + (number >> tile_shift) * tile_pitch + run.offsets[3]; };
  const bool sums_tile = target == nullptr;
  if (sums_tile ? is_head || slots[first + tile_length - 1].target_offset != offset : !is_head) return;

  T* const elements = target + offset + run.offsets[1];
  Sums sums{};
  if (!sums_tile) {
    const auto old = load_run<kWidth>(elements, walk.steps[1], run.length);
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) sums[lane] = widen(old[lane]);
  }
  const int64 end = sums_tile ? first + tile_length : segment_end(slots, count, first);
  int64 next_values = slots[first].values_offset;
#pragma unroll 1
  for (int64 number = first; number < end;) {
    const bool is_tile = number > first && (number & (tile_length - 1)) == 0 && number + tile_length <= end;
    const int64 taken = number;
    const int64 taken_values = next_values;
    number += is_tile ? tile_length : 1;
    // Asked for early, so that it travels beside the values.
    if (number < end) next_values = slots[number].values_offset;
    if (is_tile) {
      add_to(sums, load_run<kWidth>(sums_at(taken), walk.steps[3], run.length));
    } else {
      add_to(sums, read_run<kWidth, T>(values, taken_values + run.offsets[0], walk.steps[0], run.length));
    }
  }
  if (sums_tile) return store_run(sums_at(first), walk.steps[3], run.length, sums);
  Vector<T, kWidth> results;
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane) results[lane] = convert<T>(sums[lane]);
  store_run(elements, walk.steps[1], run.length, results);
}

#endif
