// Turns kernels' texts into functions, compiling each text at most once.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/plan/plan.h"

namespace weft::jit {

struct KernelObject {
  std::string name;  // of its function
  std::string object;
};

// The object files of distinct kernels, for a built library. Looks on disk, and compiles the rest on all threads.
std::vector<KernelObject> obtain_objects(std::span<const std::string> texts);

// Looks in this process, then on disk, and compiles the rest on all threads.
std::vector<runtime::plan::KernelFunction> obtain_kernels(std::span<const std::string> texts);

}  // namespace weft::jit
