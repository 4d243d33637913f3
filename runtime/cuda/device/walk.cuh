// Finds, reads and writes the runs of a Walk.
#pragma once

#include "runtime/cuda/device/elements.cuh"
#include "runtime/cuda/device/parameters.h"

using namespace weft::runtime::cuda;

struct Run {
  int64 offsets[kWalkOperands];
  int64 column;  // of its first element, within the line
  int length;
};

WEFT_DEVICE int64 thread_number() { return int64{blockIdx.x} * blockDim.x + threadIdx.x; }

WEFT_DEVICE uint32 high_product(uint32 a, uint32 b) { return __umulhi(a, b); }
WEFT_DEVICE uint64 high_product(uint64 a, uint64 b) { return __umul64hi(a, b); }

template <int kWidth, typename Index>
WEFT_DEVICE Run locate_in(const Walk& walk, Index number) {
  Index offsets[kWalkOperands] = {};
  Index column = 0;
  int dimension = 0;
#pragma unroll 1
  do {
    const WalkAxis& axis = walk.axes[dimension];
    const Index outer = (number + high_product(number, static_cast<Index>(axis.multiplier))) >> axis.shift;
    const Index coordinate = number - outer * static_cast<Index>(axis.size);
#pragma unroll
    for (int i = 0; i < kWalkOperands; ++i) offsets[i] += coordinate * static_cast<Index>(axis.strides[i]);
    if (dimension == 0) column = coordinate * kWidth;
    number = outer;
  } while (++dimension < walk.rank);
  Run run;
#pragma unroll
  for (int i = 0; i < kWalkOperands; ++i) run.offsets[i] = offsets[i];
  run.column = column;
  run.length = kWidth == 1 ? 1 : min(Index{kWidth}, static_cast<Index>(walk.line_length) - column);
  return run;
}

// kWidth is the length of a whole run, as the host cut them.
template <int kWidth = 1>
WEFT_DEVICE Run locate(const Walk& walk, int64 number) {
  return walk.is_narrow ? locate_in<kWidth, uint32>(walk, number) : locate_in<kWidth, uint64>(walk, number);
}

template <typename T>
WEFT_DEVICE T number_of(const Input& input) {
  T number;
  memcpy(&number, &input.number, sizeof(T));
  return number;
}

template <typename T>
WEFT_DEVICE T read(const Input& input, int64 offset) {
  return input.data == nullptr ? number_of<T>(input) : load(static_cast<const T*>(input.data) + offset);
}

// Lanes past `length` hold anything.
template <int kWidth, typename T>
WEFT_DEVICE Vector<T, kWidth> load_run(const T* first, int64 step, int length) {
  if (step == 1 && length == kWidth && is_aligned<kWidth>(first)) return load_vector<kWidth>(first);
  Vector<T, kWidth> run{};
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane, first += step) {
    if (lane < length) run[lane] = load(first);
  }
  return run;
}

template <int kWidth, typename T>
WEFT_DEVICE Vector<T, kWidth> read_run(const Input& input, int64 offset, int64 step, int length) {
  if (input.data != nullptr) return load_run<kWidth>(static_cast<const T*>(input.data) + offset, step, length);
  Vector<T, kWidth> run;
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane) run[lane] = number_of<T>(input);
  return run;
}

template <int kWidth, typename T>
WEFT_DEVICE void store_run(T* first, int64 step, int length, const Vector<T, kWidth>& run) {
  if (step == 1 && length == kWidth && is_aligned<kWidth>(first)) return store_vector(first, run);
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane, first += step) {
    if (lane < length) *first = run[lane];
  }
}
