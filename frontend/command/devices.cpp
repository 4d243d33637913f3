#include "frontend/command/devices.h"

#include <cstdlib>

#include "frontend/tensors/modes.h"
#include "jit/cache/cubin_cache.h"
#include "runtime/collectives/job.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/programs.h"

namespace weft {

void prepare_devices(const RunOptions& options) {
  using frontend::Modes;
  runtime::cuda::cubin_source = jit::obtain_cubin;
  if (options.device != "cuda") return;
  const char* local_rank = runtime::launched_size() ? std::getenv("LOCAL_RANK") : nullptr;
  frontend::modes().set(Modes::kCurrentGpu, (local_rank != nullptr ? std::atoi(local_rank) : 0) % runtime::cuda::gpu_count());
  frontend::modes().set(Modes::kDefaultDevice, frontend::device_value({runtime::DeviceType::Cuda}));
}

}  // namespace weft
