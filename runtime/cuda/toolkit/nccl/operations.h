// Each exchange as NCCL's operations.
#pragma once

#include "runtime/collectives/courier.h"
#include "runtime/cuda/toolkit/nccl/library.h"

namespace weft::runtime::cuda {

// Issues them as one group. They are on the stream once the communicator is no longer in progress. Throws CudaError.
void issue(const Shipment& shipment, ncclComm_t communicator, cudaStream_t stream);

}  // namespace weft::runtime::cuda
