// The steps that `verify` puts around a kernel.
#pragma once

#include "jit/fusion/fuse.h"
#include "jit/planning/plan_builder.h"

namespace weft::jit {

struct Expectation {
  const Store* store;
  ir::Operand values;
};

// Before the kernel: runs its nodes through the eager primitives, and leaves memory as it was.
std::vector<Expectation> rehearse(const Step& step, PlanBuilder& builder);
// After it, in the order of the program.
void compare_results(std::span<const Expectation> expectations, PlanBuilder& builder);

}  // namespace weft::jit
