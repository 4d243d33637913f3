#include "ir/graph/graph.h"

namespace weft::ir {
namespace {

void resolve(ExpressionPool& pool, Layout& layout) {
  for (Size& size : layout.sizes) size = pool.resolve(size);
  for (Size& stride : layout.strides) stride = pool.resolve(stride);
  layout.offset = pool.resolve(layout.offset);
}

}  // namespace

Buffer* Graph::add_buffer(DType dtype, runtime::Device device, Layout layout) {
  const int id = static_cast<int>(buffer_storage_.size());
  return &buffer_storage_.emplace_back(Buffer{id, dtype, device, std::move(layout)});
}

Node* Graph::add_node(Node node) {
  Node* added = &node_storage_.emplace_back(std::move(node));
  for (Buffer* result : added->results) result->producer = added;
  nodes.push_back(added);
  return added;
}

void resolve_symbols(Graph& graph) {
  ExpressionPool& pool = *graph.pool;
  for (Buffer* input : graph.inputs) resolve(pool, input->layout);
  for (Scalar& scalar : graph.scalar_outputs) scalar = pool.resolve(scalar);
  // An assertion stays as it is: rewritten with the fact that it establishes, it would check nothing.
  for (Node* node : graph.nodes) {
    for (Operand& operand : node->operands) {
      resolve(pool, operand.layout);
      operand.scalar = pool.resolve(operand.scalar);
    }
    resolve(pool, node->target.layout);
    for (Buffer* result : node->results) resolve(pool, result->layout);
  }
}

}  // namespace weft::ir
