#include "runtime/collectives/courier.h"

#include "runtime/cuda/gpu.h"

namespace weft::runtime {

Courier& courier() { throw cuda::CudaError(cuda::describe_absence()); }

std::string describe_nccl() { return "none: " + cuda::describe_absence(); }

}  // namespace weft::runtime
