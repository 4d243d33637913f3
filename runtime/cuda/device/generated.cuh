// What the kernels of jit/cuda include. Each defines kWidth, the number of neighbouring elements that a thread takes at once.
#pragma once

#include "runtime/cuda/device/reductions.cuh"

// Not every position of a loop is used.
#pragma nv_diag_suppress declared_but_not_referenced

#define EACH_ELEMENT _Pragma("unroll") for (int e = 0; e < kWidth; ++e)
