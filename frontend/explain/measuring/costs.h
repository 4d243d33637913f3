// What an op or a kernel is called, and how much work it stands for. Sizes may be symbolic.
#pragma once

#include <span>

#include "frontend/explain/profile.h"
#include "jit/fusion/fuse.h"

namespace weft::explain {

struct Cost {
  // Each element that is read or written counts once. For a collective, the larger of its operand and its result.
  ir::Size bytes;
  ir::Size flops;  // of products and attention only
};

Cost cost_of(const runtime::Operation& operation, std::span<const ir::Operand> inputs, std::span<const ir::Operand> outputs);
Cost cost_of(const jit::Step& step);

// "float32[64, 128] @ [128, ?]", where the last size changes between runs.
std::string describe_shape(const runtime::Operation& operation, std::span<const ir::Operand> inputs,
                           std::span<const ir::Operand> outputs);

// Whether a step does work on tensors, and is no mere constant or test of numbers.
bool is_reported(const jit::Step& step);
// The nodes whose work a step does.
std::span<const ir::Node* const> nodes_of(const jit::Step& step);
// All of a reported step's activity but its sites.
Activity describe_step(const jit::Step& step);

}  // namespace weft::explain
