// The programs that a plan may load on its GPUs.
#pragma once

#include "runtime/plan/plan.h"

namespace weft::jit {

// Those of its generated kernels, and those of its calls, each once.
std::vector<std::string> list_programs(const runtime::plan::Plan& plan);

}  // namespace weft::jit
