// Rewrites ArgMax as the least position that holds the Max, and ArgMin likewise. Both reductions are plain ones that
// vectorize and fuse, and `max(dim)` shares the first with its values.
#include <limits>
#include <utility>

#include "ir/graph/builder.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;
using runtime::Reduction;

bool is_reduced(const Node& node, int dimension) { return ((node.operation.dimensions >> dimension) & 1U) != 0; }

Operand row_major_positions(NodeBuilder& builder, const Node& node) {
  const Sizes& sizes = node.operands[0].layout.sizes;
  Layout layout{.sizes = sizes, .strides = Sizes(sizes.size(), 0)};
  Size count = 1;
  for (int d = layout.rank() - 1; d >= 0; --d) {
    if (!is_reduced(node, d)) continue;
    layout.strides[d] = count;
    count *= sizes[d];
  }
  Operand positions = builder.iota(count);
  // Narrow positions fill half as many vectors.
  if (known(count < std::numeric_limits<int32_t>::max()))
    positions = builder.pointwise(Function::Copy, {positions}, DType::Int32, positions.layout);
  positions.layout = layout;
  return positions;
}

void expand(Graph& graph, Node& node) {
  NodeBuilder builder(graph, node);
  const Operand x = node.operands[0];
  runtime::Operation find_best = node.operation;
  find_best.reduction = node.operation.reduction == Reduction::ArgMax ? Reduction::Max : Reduction::Min;
  Operand best = builder.add(find_best, {x}, x.dtype, node.results[0]->layout);
  best.layout.sizes = x.layout.sizes;
  for (int d = 0; d < x.layout.rank(); ++d) {
    if (is_reduced(node, d)) best.layout.strides[d] = 0;
  }
  Operand is_best = builder.pointwise(Function::Equal, {x, best}, DType::Bool, x.layout);
  if (is_floating(x.dtype)) {
    const Operand is_nan = builder.pointwise(Function::NotEqual, {x, x}, DType::Bool, x.layout);
    is_best = builder.pointwise(Function::Or, {is_best, is_nan}, DType::Bool, x.layout);
  }
  const Operand positions = row_major_positions(builder, node);
  const Size count = element_count(positions.buffer->layout.sizes);
  // Should a recomputed element differ from its first value, the result is still a position.
  const Operand last = scalar_operand(count - 1, positions.dtype, x.layout.sizes);
  const Operand candidates = builder.pointwise(Function::Where, {is_best, positions, last}, positions.dtype, x.layout);
  find_best.reduction = Reduction::Min;
  node.operands = {builder.add(find_best, {candidates}, positions.dtype, node.results[0]->layout)};
  node.operation = {.primitive = Primitive::Pointwise, .function = Function::Copy};
}

}  // namespace

void expand_arg_reductions(Graph& graph) {
  for (Node* node : std::exchange(graph.nodes, {})) {
    if (node->is(Primitive::Reduce) && node->operation.reduction >= Reduction::ArgMax) expand(graph, *node);
    graph.nodes.push_back(node);
  }
}

}  // namespace weft::ir
