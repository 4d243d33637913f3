// Decides when each block of a plan lives, and where.
#pragma once

#include <map>

#include "runtime/plan/plan.h"

namespace weft::jit {

// Within one step, `result` may lie exactly where `operand` does.
struct Handover {
  runtime::plan::BlockId operand = 0;
  runtime::plan::BlockId result = 0;
};

using Handovers = std::multimap<size_t, Handover>;  // by step

// Gives Arena blocks their places, and has each other block allocated by the first step that uses it and released by the last.
void plan_memory(runtime::plan::Plan& plan, const Handovers& handovers);

}  // namespace weft::jit
