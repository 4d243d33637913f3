#include "runtime/cuda/toolkit/driver.h"

#include <fmt/core.h>

#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

const Driver& driver() {
  static const Driver* const loaded = new Driver();
  return *loaded;
}

void check(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS || driver().cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    throw CudaError(fmt::format("CUDA error {} in {}", static_cast<int>(result), function));
  }
  throw CudaError(fmt::format("CUDA error in {}: {} ({})", function, meaning, name));
}

}  // namespace weft::runtime::cuda
