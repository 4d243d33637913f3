// Turns a Write over the whole of a temporary into a plain copy, which owes nothing to the old contents.
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {

void purify_whole_writes(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  for (Node* node : graph.nodes) {
    if (!node->is(runtime::Primitive::Write) || uses[node->target.buffer].in_input()) continue;
    Buffer* result = node->results[0];
    if (!covers(node->target.layout, *result)) continue;
    if (uses[result].is_output && !result->layout.same(node->target.layout)) continue;
    result->layout = node->target.layout;
    node->operation = {.primitive = runtime::Primitive::Pointwise, .function = runtime::Function::Copy};
    node->target = {};
  }
}

}  // namespace weft::ir
