// The part of NCCL that Weft calls.
#pragma once

#include <nccl.h>

#include "runtime/cuda/toolkit/shared_library.h"

// Calls a function of NCCL, and throws CudaError unless it succeeds or is still in progress.
#define WEFT_NCCL(function, ...) ::weft::runtime::cuda::check(::weft::runtime::cuda::nccl().function(__VA_ARGS__), #function)

namespace weft::runtime::cuda {

struct Nccl {
  SharedLibrary library{"libnccl.so.2", "NCCL"};

  WEFT_LOADED(ncclGetVersion);
  WEFT_LOADED(ncclGetErrorString);
  WEFT_LOADED(ncclGetLastError);

  WEFT_LOADED(ncclGetUniqueId);
  WEFT_LOADED(ncclCommInitRankConfig);
  WEFT_LOADED(ncclCommGetAsyncError);
  WEFT_LOADED(ncclCommFinalize);
  WEFT_LOADED(ncclCommDestroy);
  WEFT_LOADED(ncclCommAbort);

  WEFT_LOADED(ncclGroupStart);
  WEFT_LOADED(ncclGroupEnd);
  WEFT_LOADED(ncclAllReduce);
  WEFT_LOADED(ncclReduceScatter);
  WEFT_LOADED(ncclAllGather);
  WEFT_LOADED(ncclBroadcast);
  WEFT_LOADED(ncclSend);
  WEFT_LOADED(ncclRecv);
};

// Throws CudaError where there is none.
const Nccl& nccl();

void check(ncclResult_t result, const char* function);

}  // namespace weft::runtime::cuda
