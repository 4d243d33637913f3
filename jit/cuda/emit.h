// From the loop form to CUDA C++.
#pragma once

#include "jit/loops/kernel.h"

namespace weft::jit {

struct EmittedCudaKernel {
  // A program (see runtime/cuda/programs.h) that defines plan::kGpuKernelName. It names no buffer, so like kernels have equal
  // texts.
  std::string text;
  std::vector<KernelArgument> arguments;
  Size blocks;
  int threads = 0;
};

// Takes the kernels of any device's graph.
EmittedCudaKernel emit_cuda_kernel(Kernel kernel);

}  // namespace weft::jit
