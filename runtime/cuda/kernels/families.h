// The hand-written kernels, by family. Each has a function that enqueues them, and one that lists the programs that it may load.
#pragma once

#include "runtime/cuda/primitives.h"

namespace weft::runtime::cuda {

// As `enqueue` and `programs_for` take them.
struct Request {
  const Operation& operation;
  std::span<const View> inputs;
  std::span<const View> outputs;
  uint64_t check_tag = 1;
};

struct Family {
  // The GPU is locked.
  void (*enqueue)(Gpu& gpu, const Request& request);
  std::vector<std::string> (*programs)(const Request& request);
};

}  // namespace weft::runtime::cuda
