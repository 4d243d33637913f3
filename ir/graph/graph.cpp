#include "ir/graph/graph.h"

#include <fmt/core.h>

namespace weft::ir {
namespace {

void resolve(ExpressionPool& pool, Layout& layout) {
  for (Size& size : layout.sizes) size = pool.resolve(size);
  for (Size& stride : layout.strides) stride = pool.resolve(stride);
  layout.offset = pool.resolve(layout.offset);
}

std::string to_string(const Sizes& sizes) {
  std::string text;
  for (const Size& size : sizes) text += (text.empty() ? "" : ", ") + ir::to_string(size);
  return "[" + text + "]";
}

std::string to_string(const Layout& layout) {
  std::string text = to_string(layout.sizes);
  if (!same(layout.strides, contiguous_layout(layout.sizes).strides)) text += " by " + to_string(layout.strides);
  return layout.offset.same(0) ? text : text + " at " + ir::to_string(layout.offset);
}

std::string to_string(const Buffer& buffer) {
  return fmt::format("%{}: {}{}", buffer.id, runtime::name_of(buffer.dtype), to_string(buffer.layout));
}

std::string to_string(const Operand& operand) {
  if (operand.is_scalar()) return ir::to_string(operand.scalar);
  return fmt::format("%{}{}", operand.buffer->id, operand.layout.same(operand.buffer->layout) ? "" : to_string(operand.layout));
}

std::string action_of(const Node& node) {
  // clang-format off
  switch (node.kind) {
    case NodeKind::Primitive: return std::string(runtime::name_of(node.operation));
    case NodeKind::Literal: return "literal";
    case NodeKind::Item: return ir::to_string(node.scalar) + " = item";
    case NodeKind::Assert: return "assert " + ir::to_string(node.scalar);
    case NodeKind::Evaluate: return "evaluate " + ir::to_string(node.scalar);
  }
  // clang-format on
  return "";
}

std::string to_string(const Node& node) {
  std::string text;
  for (const Buffer* result : node.results) text += to_string(*result) + (result == node.results.back() ? " = " : ", ");
  text += action_of(node);
  for (const Operand& operand : node.operands) text += (&operand == node.operands.data() ? " " : ", ") + to_string(operand);
  return node.stores_in_place() ? text + " into " + to_string(node.target) : text;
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

std::string to_string(const Graph& graph) {
  std::string text;
  for (const Buffer* input : graph.inputs) text += fmt::format("input {}\n", to_string(*input));
  for (const Node* node : graph.nodes) text += fmt::format("  {}\n", to_string(*node));
  for (const Buffer* output : graph.outputs) text += fmt::format("output %{}\n", output->id);
  for (const Scalar& scalar : graph.scalar_outputs) text += fmt::format("output {}\n", to_string(scalar));
  return text;
}

}  // namespace weft::ir
