// Drops the nodes on which no output, no store into an input, no collective and no check depends.
#include <algorithm>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {

void remove_dead_code(Graph& graph) {
  // Everything that lives in an input's memory is needed.
  BufferMap<bool> needed;
  for (const Buffer* input : graph.inputs) needed[input] = true;
  for (const Node* node : graph.nodes) {
    if (node->stores_in_place() && needed[node->target.buffer]) needed[node->results[0]] = true;
  }
  for (const Buffer* output : graph.outputs) needed[output] = true;
  for (auto entry = graph.nodes.rbegin(); entry != graph.nodes.rend(); ++entry) {
    const Node& node = **entry;
    const bool has_effect = is_check(node) || node.is(runtime::Primitive::Collective);
    if (!has_effect && std::ranges::none_of(node.results, [&](const Buffer* result) { return needed[result]; })) {
      *entry = nullptr;
      continue;
    }
    for (const Operand& operand : node.operands) {
      if (!operand.is_scalar()) needed[operand.buffer] = true;
    }
    if (node.stores_in_place()) needed[node.target.buffer] = true;
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace weft::ir
