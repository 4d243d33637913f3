// The part of the CUDA driver API that Weft calls.
#pragma once

#include <cuda.h>

#include <bit>
#include <cstddef>

#include "runtime/cuda/toolkit/shared_library.h"

// Calls a function of the driver, and throws CudaError unless it succeeds.
#define WEFT_CUDA(function, ...) ::weft::runtime::cuda::check(::weft::runtime::cuda::driver().function(__VA_ARGS__), #function)

namespace weft::runtime::cuda {

struct Driver {
  SharedLibrary library{"libcuda.so.1", "the NVIDIA driver"};

  WEFT_LOADED(cuInit);
  WEFT_LOADED(cuDriverGetVersion);
  WEFT_LOADED(cuGetErrorName);
  WEFT_LOADED(cuGetErrorString);

  WEFT_LOADED(cuDeviceGetCount);
  WEFT_LOADED(cuDeviceGet);
  WEFT_LOADED(cuDeviceGetName);
  WEFT_LOADED(cuDeviceGetAttribute);
  WEFT_LOADED(cuDeviceGetUuid);
  WEFT_LOADED(cuDeviceTotalMem);
  WEFT_LOADED(cuDevicePrimaryCtxRetain);
  WEFT_LOADED(cuCtxGetCurrent);
  WEFT_LOADED(cuCtxSetCurrent);
  WEFT_LOADED(cuCtxSynchronize);

  WEFT_LOADED(cuMemAlloc);
  WEFT_LOADED(cuMemFree);
  WEFT_LOADED(cuMemGetInfo);
  WEFT_LOADED(cuMemHostAlloc);
  WEFT_LOADED(cuMemFreeHost);
  WEFT_LOADED(cuMemcpyHtoDAsync);
  WEFT_LOADED(cuMemcpyDtoHAsync);
  WEFT_LOADED(cuMemcpyDtoDAsync);
  WEFT_LOADED(cuMemsetD8Async);

  WEFT_LOADED(cuStreamCreate);
  WEFT_LOADED(cuStreamCreateWithPriority);
  WEFT_LOADED(cuStreamSynchronize);
  WEFT_LOADED(cuStreamQuery);
  WEFT_LOADED(cuStreamWaitEvent);
  WEFT_LOADED(cuEventCreate);
  WEFT_LOADED(cuEventRecord);
  WEFT_LOADED(cuEventQuery);
  WEFT_LOADED(cuEventSynchronize);
  WEFT_LOADED(cuEventDestroy);

  WEFT_LOADED(cuModuleLoadData);
  WEFT_LOADED(cuModuleGetFunction);
  WEFT_LOADED(cuFuncSetAttribute);
  WEFT_LOADED(cuLaunchKernel);

  WEFT_LOADED(cuStreamBeginCapture);
  WEFT_LOADED(cuStreamEndCapture);
  WEFT_LOADED(cuGraphInstantiateWithFlags);
  WEFT_LOADED(cuGraphLaunch);
  WEFT_LOADED(cuGraphExecDestroy);
  WEFT_LOADED(cuGraphDestroy);
};

// Throws CudaError where there is none.
const Driver& driver();

void check(CUresult result, const char* function);

inline CUdeviceptr on_device(const void* address) { return std::bit_cast<CUdeviceptr>(address); }

}  // namespace weft::runtime::cuda
