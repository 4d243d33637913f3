// Finds the uses of a graph's buffers.
#include "ir/graph/uses.h"

namespace weft::ir {

BufferMap<Uses> find_uses(const Graph& graph) {
  BufferMap<Uses> uses;
  for (const Buffer* input : graph.inputs) uses[input].memory = input;
  for (Node* node : graph.nodes) {
    for (const Operand& operand : node->operands) {
      if (!operand.is_scalar()) uses[operand.buffer].readers.push_back(node);
    }
    for (const Buffer* result : node->results) uses[result].memory = result;
    if (node->stores_in_place()) {
      uses[node->target.buffer].store = node;
      uses[node->results[0]].memory = uses[node->target.buffer].memory;
    }
  }
  for (const Buffer* output : graph.outputs) uses[output].is_output = true;
  return uses;
}

bool covers(const Layout& view, const Buffer& buffer) {
  return view.offset.same(0) && element_count(view.sizes).same(element_count(buffer.layout.sizes)) &&
         dense_order(view).has_value();
}

const Operand* constant_fill(const Buffer& buffer) {
  const Node* producer = buffer.producer;
  if (producer == nullptr || !producer->is(runtime::Primitive::Pointwise) ||
      producer->operation.function != runtime::Function::Copy)
    return nullptr;
  const Operand& fill = producer->operands[0];
  return fill.is_scalar() && fill.dtype == buffer.dtype ? &fill : nullptr;
}

}  // namespace weft::ir
