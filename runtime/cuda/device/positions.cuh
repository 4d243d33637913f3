// Kernels that make positions and offsets, whatever the dtype of the data.
#pragma once

#include "runtime/cuda/device/walk.cuh"

extern "C" __global__ void iota(int64* out, int64 stride, int64 count) {
  if (thread_number() < count) out[thread_number() * stride] = thread_number();
}

// Adds one index's share to offsets into a table. The walk's operands are the offsets, what they start from, and the index.
extern "C" __global__ void add_offsets(int64* offsets, const Input index, int64 scale, bool is_first, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run at = locate(walk, thread_number());
  int64& offset = offsets[at.offsets[0]];
  offset = (is_first ? at.offsets[1] : offset) + read<int64>(index, at.offsets[2]) * scale;
}

// `order` sorts each row of `offsets`. For each of those elements, `rows` gives the start of its row, and `values` its place
// among a scatter's values.
extern "C" __global__ void list_slots(ScatterSlot* slots, const int64* offsets, const int64* order, const Walk rows,
                                      const Walk values) {
  if (thread_number() >= rows.runs) return;
  const int64 position = locate(rows, thread_number()).offsets[0] + order[thread_number()];
  slots[thread_number()] = {offsets[position], locate(values, position).offsets[0]};
}
