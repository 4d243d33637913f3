#include "runtime/cuda/toolkit/nccl/library.h"

#include <fmt/core.h>

#include "runtime/collectives/courier.h"
#include "runtime/cuda/gpu.h"

namespace weft::runtime {

const cuda::Nccl& cuda::nccl() {
  static const Nccl* const loaded = new Nccl();
  return *loaded;
}

void cuda::check(ncclResult_t result, const char* function) {
  if (result == ncclSuccess || result == ncclInProgress) return;
  std::string text = fmt::format("NCCL error in {}: {}", function, nccl().ncclGetErrorString(result));
  if (const char* last = nccl().ncclGetLastError(nullptr); last != nullptr && *last != '\0') text += fmt::format(" ({})", last);
  throw CudaError(text);
}

std::string describe_nccl() {
  try {
    int version = 0;
    WEFT_NCCL(ncclGetVersion, &version);
    return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  } catch (const cuda::CudaError& error) {
    return fmt::format("none: {}", error.what());
  }
}

}  // namespace weft::runtime
