// `weft info`.
#include "frontend/command/info.h"

#include <fmt/core.h>

#include "jit/compile.h"
#include "runtime/collectives/job.h"
#include "runtime/core/threads.h"

namespace weft {

void print_info() {
  fmt::print("weft {}\ncpu: {}\nthreads: {}\n", WEFT_VERSION, jit::describe_target(), runtime::thread_count());
  fmt::print("gpu, NVRTC, NCCL: not used by this version\nMPI: {}\n", runtime::describe_mpi());
}

}  // namespace weft
