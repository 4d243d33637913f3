// The final order of a graph's steps.
#pragma once

#include "jit/fusion/fuse.h"

namespace weft::jit {

// Keeps the given order, but for three things:
//   - A kernel that only updates inputs runs as soon as it can. An optimizer then finds each gradient in the cache, and that
//     gradient's memory serves the next.
//   - A collective starts as soon as it can, within a bound on memory.
//   - Its wait, which is added here, comes as late as it can, after other work that does not need it.
std::vector<Step> order_steps(std::vector<Step> steps, const ir::Graph& graph);

}  // namespace weft::jit
