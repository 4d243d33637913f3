// Pointwise functions over runs: dense arrays of the type that the arithmetic is done in.
#pragma once

#include <cstdint>

#include "runtime/core/cpu.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime {

// `out` may be one of the inputs.
using RunKernel = void (*)(void* out, const void* const* inputs, int64_t count);

// Each is null for a function or a dtype that is not its own. `dtype` is bool, int32, int64, float32 or float64.
RunKernel arithmetic_kernel(Function function, DType dtype);
RunKernel random_kernel(Function function, DType dtype);
RunKernel avx2_transcendental_kernel(Function function, DType dtype);
RunKernel avx512_transcendental_kernel(Function function, DType dtype);

inline RunKernel transcendental_kernel(Function function, DType dtype) {
  return (vector_level() == VectorLevel::Avx512 ? avx512_transcendental_kernel : avx2_transcendental_kernel)(function, dtype);
}

}  // namespace weft::runtime
