// `weft info`.
#include "frontend/command/info.h"

#include <fmt/core.h>

#include "jit/compile.h"
#include "jit/cuda/nvrtc.h"
#include "runtime/collectives/courier.h"
#include "runtime/collectives/job.h"
#include "runtime/core/threads.h"
#include "runtime/cuda/gpu.h"

namespace weft {
namespace {

std::string describe_nvrtc() {
  try {
    return jit::nvrtc_version();
  } catch (const runtime::cuda::CudaError& error) {
    return fmt::format("none: {}", error.what());
  }
}

}  // namespace

void print_info() {
  fmt::print("weft {}\ncpu: {}\nthreads: {}\n", WEFT_VERSION, jit::describe_target(), runtime::thread_count());
  fmt::print("gpu: {}\nNVRTC: {}\n", runtime::cuda::describe_gpus(), describe_nvrtc());
  fmt::print("NCCL: {}\nMPI: {}\n", runtime::describe_nccl(), runtime::describe_mpi());
}

}  // namespace weft
