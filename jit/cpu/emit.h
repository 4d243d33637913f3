// From the loop form to LLVM IR with explicit vectors.
#pragma once

#include "jit/cpu/traffic.h"
#include "runtime/core/cpu.h"

namespace weft::jit {

struct EmittedKernel {
  // A module that defines the KernelFunction @kernel. It names no buffer, so like kernels have equal texts.
  std::string text;
  std::vector<KernelArgument> arguments;
  Size rows;
  Size row_length;
  Size scratch_bytes;
  std::vector<Reuse> reuses;
};

EmittedKernel emit_kernel(Kernel kernel, runtime::VectorLevel level);

}  // namespace weft::jit
