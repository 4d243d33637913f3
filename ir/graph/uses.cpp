// Finds the uses of a graph's buffers.
#include "ir/graph/uses.h"

namespace weft::ir {
namespace {

// A large graph does not fit the caches, and each pass starts here. A node's lists can be fetched once the node has arrived.
void fetch_ahead(std::span<Node* const> nodes, size_t position) {
  constexpr size_t kDistance = 6;
  if (position + 2 * kDistance >= nodes.size()) return;
  const Node& far = *nodes[position + 2 * kDistance];
  for (const void* field : std::initializer_list<const void*>{&far.kind, &far.operands, &far.results}) __builtin_prefetch(field);
  const Node& near = *nodes[position + kDistance];
  for (const Operand& operand : near.operands) __builtin_prefetch(&operand.buffer);
  __builtin_prefetch(near.results.data());
}

}  // namespace

BufferMap<Uses> find_uses(const Graph& graph) {
  BufferMap<Uses> uses;
  for (const Buffer* input : graph.inputs) uses[input].memory = input;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    fetch_ahead(graph.nodes, position);
    Node* node = graph.nodes[position];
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
