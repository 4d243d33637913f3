// One pointwise function. The program names WEFT_FUNCTION, the types Out, A, B and C (void where there is no such operand), and
// kWidth. The walk's operands are the result and then the inputs.
#pragma once

#include "runtime/cuda/device/functions.cuh"
#include "runtime/cuda/device/walk.cuh"

template <typename... Operands>
WEFT_DEVICE Vector<Out, kWidth> apply(const Operands&... operands) {
  Vector<Out, kWidth> result;
#pragma unroll
  for (int lane = 0; lane < kWidth; ++lane) result[lane] = convert<Out>(WEFT_FUNCTION(widen(operands[lane])...));
  return result;
}

template <typename T, int kOperand>
WEFT_DEVICE Vector<T, kWidth> operand(const Input& input, const Walk& walk, const Run& run) {
  return read_run<kWidth, T>(input, run.offsets[kOperand], walk.steps[kOperand], run.length);
}

template <typename First, typename Second, typename Third>
WEFT_DEVICE Vector<Out, kWidth> compute(const Input& a, const Input& b, const Input& c, const Walk& walk, const Run& run) {
  const auto first = operand<First, 1>(a, walk, run);
  if constexpr (is_same<Second, void>) {
    return apply(first);
  } else if constexpr (is_same<Third, void>) {
    return apply(first, operand<Second, 2>(b, walk, run));
  } else {
    return apply(first, operand<Second, 2>(b, walk, run), operand<Third, 3>(c, walk, run));
  }
}

extern "C" __global__ void pointwise(Out* out, const Input a, const Input b, const Input c, const Walk walk) {
  if (thread_number() >= walk.runs) return;
  const Run run = locate<kWidth>(walk, thread_number());
  store_run(out + run.offsets[0], walk.steps[0], run.length, compute<A, B, C>(a, b, c, walk, run));
}
