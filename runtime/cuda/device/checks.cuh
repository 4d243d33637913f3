// Check and CheckIndex, on elements of the program's type T.
#pragma once

#include "runtime/cuda/device/walk.cuh"

// `record` is a FailedCheck.
WEFT_DEVICE void report(uint64* record, uint64 tag, int64 index) {
  if (atomicCAS(record, 0ULL, tag) == 0) record[1] = index;
}

extern "C" __global__ void check(const Input condition, uint64* record, uint64 tag, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  if (!read<bool>(condition, locate(walk, thread_number()).offsets[0])) report(record, tag, 0);
}

extern "C" __global__ void check_index(int64* out, const Input index, const Input size, bool wraps, uint64* record, uint64 tag,
                                       const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run at = locate(walk, thread_number());
  const int64 count = read<int64>(size, 0);
  const int64 given = read<T>(index, at.offsets[1]);
  const int64 position = wraps && given < 0 ? given + count : given;
  const bool is_valid = position >= 0 && position < count;
  out[at.offsets[0]] = is_valid ? position : 0;
  if (!is_valid) report(record, tag, given);
}
