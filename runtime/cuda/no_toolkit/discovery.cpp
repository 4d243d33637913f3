// This folder takes the place of ../toolkit in a build without NVIDIA's headers.
#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

int gpu_count() { return 0; }

std::string describe_absence() { return "this Weft was built without the CUDA toolkit"; }

Gpu& gpu(int /*index*/) { throw CudaError("the device 'cuda' is not available: " + describe_absence()); }

std::string describe_gpus() { return "none: " + describe_absence(); }

}  // namespace weft::runtime::cuda
