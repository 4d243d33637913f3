// Decides when each block of a plan lives, and where.
#pragma once

#include "runtime/plan/plan.h"

namespace weft::jit {

// Gives Arena blocks their places, and has each other block allocated by the first step that uses it and released by the last.
void plan_memory(runtime::plan::Plan& plan);

}  // namespace weft::jit
