// Rewrites a Scatter of one element into each row of a constant as a comparison with the position, which fuses with its readers.
// The gradient of a classification loss has this form.
#include <utility>

#include "ir/graph/builder.h"
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;

void rewrite(Graph& graph, Node& node, const Scalar& fill) {
  NodeBuilder builder(graph, node);
  const Layout& layout = node.target.layout;
  const DType dtype = node.target.dtype;
  Operand positions = builder.iota(layout.sizes[0]);
  positions.layout.sizes = layout.sizes;
  positions.layout.strides.resize(layout.sizes.size(), 0);
  Operand values = node.operands[0];
  if (node.operation.accumulate) {
    values = builder.pointwise(Function::Add, {scalar_operand(fill, dtype, values.layout.sizes), values}, dtype, values.layout);
  }
  const Operand index = repeated(node.operands[1], 0, layout.sizes[0]);
  const Operand chosen = builder.pointwise(Function::Equal, {positions, index}, DType::Bool, layout);
  const Operand elsewhere = scalar_operand(fill, dtype, layout.sizes);
  node.operands = {builder.pointwise(Function::Where, {chosen, repeated(values, 0, layout.sizes[0]), elsewhere}, dtype, layout)};
  node.operation = {.primitive = Primitive::Write};
}

}  // namespace

void scatter_by_selection(Graph& graph) {
  for (Node* node : std::exchange(graph.nodes, {})) {
    if (node->is(Primitive::Scatter) && node->operands.size() == 2) {
      const Operand* fill = constant_fill(*node->target.buffer);
      if (fill != nullptr && covers(node->target.layout, *node->target.buffer)) rewrite(graph, *node, fill->scalar);
    }
    graph.nodes.push_back(node);
  }
}

}  // namespace weft::ir
