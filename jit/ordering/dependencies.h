// Which steps must come before which.
#pragma once

#include "jit/fusion/fuse.h"

namespace weft::jit {

struct Vertex {
  Step step;
  std::vector<size_t> before;
  std::vector<size_t> after;
  int64_t new_bytes = 0;  // an estimate of the memory that it is the first to touch
};

// In the steps' order, with a wait right after each collective. The wait is what reads the operand and writes the result, as far
// as later steps can tell. Collectives keep their order, and nothing moves ahead of a check.
std::vector<Vertex> find_dependencies(std::vector<Step> steps, ir::BufferMap<ir::Uses>& uses);

int64_t estimate_bytes(const ir::Layout& layout, DType dtype);

}  // namespace weft::jit
