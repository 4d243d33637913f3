// The primitives on a GPU.
#pragma once

#include <string>
#include <vector>

#include "runtime/cuda/gpu.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime::cuda {

// Enqueues any primitive but Collective. Views lie on one GPU, except that an input may be one element of host memory with
// strides of zero, which is read before this returns, and that a Transfer crosses devices.
//
// Only a Transfer may wait for the GPU, upload or download. All others are fit for a recording.
//
// A failed check does not throw: it leaves `check_tag`, which is not zero, in the GPU's check record. CheckIndex then yields
// zero for each bad index, so that the kernels after it stay within bounds.
void enqueue(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs, uint64_t check_tag = 1);

// Every program that `enqueue` may load for such views. Their data is null, and a size or stride that varies is -1.
std::vector<std::string> programs_for(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs);

// The GPU of the first output or input that is on one, or null.
Gpu* gpu_of(std::span<const View> inputs, std::span<const View> outputs);

// `enqueue`, and for a check the wait and the CheckFailure. `runtime::run_primitive` comes here.
void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs);

}  // namespace weft::runtime::cuda
