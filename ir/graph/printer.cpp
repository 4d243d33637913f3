// One line for each input, node and output.
#include "ir/graph/printer.h"

#include <fmt/core.h>

namespace weft::ir {
namespace {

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

}  // namespace

std::string to_string(const Node& node) {
  std::string text;
  for (const Buffer* result : node.results) text += to_string(*result) + (result == node.results.back() ? " = " : ", ");
  text += action_of(node);
  for (const Operand& operand : node.operands) text += (&operand == node.operands.data() ? " " : ", ") + to_string(operand);
  return node.stores_in_place() ? text + " into " + to_string(node.target) : text;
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
