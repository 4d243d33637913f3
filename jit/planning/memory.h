// Decides when each block of a plan lives, and where.
#pragma once

#include <map>

#include "runtime/plan/plan.h"

namespace weft::jit {

// For each step, the handovers that would do it no harm.
using Offers = std::multimap<size_t, runtime::plan::Handover>;

// Gives Arena blocks their places, and has each other block allocated by the first step that uses it and released by the last.
void plan_memory(runtime::plan::Plan& plan, const Offers& offers);

}  // namespace weft::jit
