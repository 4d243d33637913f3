// Chooses the loops of a reduction.
#pragma once

#include "jit/fusion/fragment.h"

namespace weft::jit {

// Each result is one row's.
Root row_reduction_root(const ir::Node& node);

// Each chunk of rows gives partial results, so that the kernel runs in parallel and walks memory in order.
struct ChunkedReduction {
  Root root;
  // New nodes that combine the partial results. The last takes over the original node's result.
  std::vector<const ir::Node*> finish;
};

// Nothing where rows serve better.
std::optional<ChunkedReduction> chunk_reduction(const ir::Node& node, ir::Graph& graph);

}  // namespace weft::jit
