// A Gpu over the driver API.
#pragma once

#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

// Needs no context, and so takes none of the GPU's memory.
Properties read_properties(int index);

std::unique_ptr<Gpu> open_gpu(int index);

}  // namespace weft::runtime::cuda
