// Gather, for elements as large as the program's T. The walk's operands are out, the source and the index.
#pragma once

#include "runtime/cuda/device/walk.cuh"

extern "C" __global__ void gather(T* out, const Input source, const Input index, int64 scale, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run run = locate<kWidth>(walk, thread_number());
  Vector<T, kWidth> values{};
  if (walk.steps[2] == 0) {
    values = read_run<kWidth, T>(source, run.offsets[1] + read<int64>(index, run.offsets[2]) * scale, walk.steps[1], run.length);
  } else {
    const auto indices = read_run<kWidth, int64>(index, run.offsets[2], walk.steps[2], run.length);
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      if (lane < run.length) values[lane] = read<T>(source, run.offsets[1] + lane * walk.steps[1] + indices[lane] * scale);
    }
  }
  store_run(out + run.offsets[0], walk.steps[0], run.length, values);
}
