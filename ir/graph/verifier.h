// Checks the rules that every graph must keep, so that a fault in the tracer or in a pass shows where it was made.
#pragma once

#include "ir/graph/graph.h"

namespace weft::ir {

// Throws std::logic_error.
void verify_graph(const Graph& graph);

}  // namespace weft::ir
