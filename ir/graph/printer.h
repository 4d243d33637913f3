// Parts of a graph as text.
#pragma once

#include "ir/graph/graph.h"

namespace weft::ir {

std::string to_string(const Node& node);

}  // namespace weft::ir
