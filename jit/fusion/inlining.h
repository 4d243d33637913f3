// Decides whether a kernel computes a value that it reads, or loads it.
//
// A pointwise result is "pending" until some kernel computes all of it. That kernel becomes its home, and stores it only if
// another step turns out to need it from memory.
#pragma once

#include "ir/graph/uses.h"
#include "jit/loops/kernel.h"

namespace weft::jit {

// Whether generated code can do this node's work. The others are library calls.
bool is_generated(const ir::Node& node);
// Whether each element of its result is an expression of its position.
bool is_elementwise(const ir::Node& node);

// Whether a loop that reads `buffer` at `index` reads each of its elements exactly once.
bool reads_all_once(const ir::Buffer& buffer, const Index& index, const Kernel& kernel);

class Inlining {
 public:
  explicit Inlining(const ir::Graph& graph) : uses(ir::find_uses(graph)) {}

  struct State {
    bool elementwise = false;
    bool pending = false;
    bool in_memory = false;    // some step already needs it there
    bool overwritten = false;  // so nothing may be recomputed from it
    // Whether it follows from at most one array of its own size, `source`, in a few instructions.
    bool cheap = false;
    int cost = 0;
    const ir::Buffer* source = nullptr;
    Size offset;        // into `source`. Two windows of one array, as in a stencil, are two arrays to read
    int full_cost = 0;  // with all the elementwise work that leads to it, up to a limit
    int depth = 0;      // of the chain of pending results that ends in it
  };

  // Makes an elementwise node's result pending.
  void defer(const ir::Node& node);
  bool should_compute(const ir::Buffer& buffer, const Index& index, const Kernel& kernel);

  ir::BufferMap<ir::Uses> uses;
  ir::BufferMap<State> states;
};

}  // namespace weft::jit
