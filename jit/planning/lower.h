// From ordered kernels and calls to a plan.
#pragma once

#include "jit/fusion/fuse.h"
#include "runtime/plan/plan.h"

namespace weft::jit {

struct Lowered {
  runtime::plan::Plan plan;               // whole, but for its `kernels`
  std::vector<std::string> kernel_texts;  // for each of those
  std::vector<const Step*> origins;       // for each of the plan's steps, the one that it serves
  int launch_count = 0;                   // generated kernels and library calls
};

Lowered lower(ir::Graph& graph, std::span<const Step> steps, bool verify);

}  // namespace weft::jit
