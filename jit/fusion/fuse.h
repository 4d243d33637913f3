// Groups a graph's nodes into kernels and library calls, and orders them.
#pragma once

#include "ir/graph/uses.h"
#include "jit/loops/kernel.h"

namespace weft::jit {

struct Step {
  const ir::Node* node = nullptr;  // null for a kernel
  Kernel kernel;
  std::vector<const ir::Node*> members;  // the nodes whose work the kernel does, each after those that it reads

  bool is_wait = false;  // for the collective `node`

  bool is_start() const { return node != nullptr && node->is(runtime::Primitive::Collective) && !is_wait; }
  bool is_check() const { return node != nullptr && ir::is_check(*node); }
};

std::vector<Step> fuse(ir::Graph& graph);

}  // namespace weft::jit
