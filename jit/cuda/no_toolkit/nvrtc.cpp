// This folder takes the place of ../toolkit in a build without NVIDIA's headers.
#include "jit/cuda/nvrtc.h"

#include "runtime/cuda/gpu.h"

namespace weft::jit {

std::string nvrtc_version() { throw runtime::cuda::CudaError(runtime::cuda::describe_absence()); }

std::string compile_with_nvrtc(const std::string& /*source*/, int /*architecture*/) {
  throw runtime::cuda::CudaError(runtime::cuda::describe_absence());
}

}  // namespace weft::jit
