// On a GPU one block takes a row, so a few long rows would leave most of it idle. Such a reduction becomes one over pieces of the
// rows, and one over the pieces' results. Reductions over the outermost dimensions are left to fusion, which cuts them in chunks.
#include <algorithm>
#include <utility>

#include "ir/graph/builder.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;

constexpr int64_t kEnoughRows = 128;
constexpr int64_t kPieceElements = 8192;
constexpr int64_t kFewestPieces = 8;

struct Cut {
  int dimension = 0;
  int64_t length = 1;  // of a piece, along it
};

int64_t likely(const Size& size) { return hint(size).value_or(1).slot().integer; }

std::optional<Cut> find_cut(const Node& node) {
  const Layout& layout = node.operands[0].layout;
  const auto is_reduced = [&](int d) { return ((node.operation.dimensions >> d) & 1U) != 0; };
  DimensionList order = stride_order(layout);
  order.erase(std::remove_if(order.begin(), order.end(), [&](int d) { return layout.sizes[d].same(1); }), order.end());
  const int64_t rows = likely(element_count(node.results[0]->layout.sizes));
  if (std::ranges::is_partitioned(order, is_reduced) || rows == 0 || rows >= kEnoughRows) return std::nullopt;
  const int dimension = *std::ranges::find_if(order, is_reduced);
  const int64_t row_length = likely(element_count(layout.sizes)) / rows;
  if (row_length < kFewestPieces * kPieceElements) return std::nullopt;
  return Cut{dimension, std::max<int64_t>(1, kPieceElements * likely(layout.sizes[dimension]) / row_length)};
}

// With a new first dimension, that of the pieces.
Operand reduce_pieces(NodeBuilder& builder, const Node& node, Operand x, const Cut& cut) {
  Layout& layout = x.layout;
  const Size count = floor_divide(std::exchange(layout.sizes[cut.dimension], cut.length), cut.length);
  layout.sizes.insert(layout.sizes.begin(), count);
  layout.strides.insert(layout.strides.begin(), layout.strides[cut.dimension] * cut.length);
  runtime::Operation within = node.operation;
  within.dimensions <<= 1U;
  Sizes sizes = node.results[0]->layout.sizes;
  sizes.insert(sizes.begin(), count);
  const Operand partials = builder.add(within, {x}, x.dtype, contiguous_layout(sizes));

  sizes[0] = 1;
  runtime::Operation across = node.operation;
  across.dimensions = 1;
  Operand total = builder.add(across, {partials}, x.dtype, contiguous_layout(sizes));
  total.layout = contiguous_layout(node.results[0]->layout.sizes);
  return total;
}

void split(Graph& graph, Node& node, const Cut& cut) {
  NodeBuilder builder(graph, node);
  Operand x = node.operands[0];
  if (is_narrow_float(x.dtype)) x = builder.pointwise(Function::Copy, {x}, DType::Float32, x.layout);
  Operand total = reduce_pieces(builder, node, x, cut);

  const Size length = x.layout.sizes[cut.dimension];
  if (!exact_quotient(length, cut.length)) {
    const Size rest = modulo(length, cut.length);
    x.layout.offset += (length - rest) * x.layout.strides[cut.dimension];
    x.layout.sizes[cut.dimension] = rest;
    const Operand last = builder.add(node.operation, {x}, x.dtype, total.layout);
    total = builder.pointwise(function_of(node.operation.reduction), {total, last}, x.dtype, total.layout);
  }
  node.operands = {total};
  node.operation = {.primitive = Primitive::Pointwise, .function = Function::Copy};
}

}  // namespace

void split_long_reductions(Graph& graph) {
  for (Node* node : std::exchange(graph.nodes, {})) {
    const bool is_on_gpu = node->is(Primitive::Reduce) && node->results[0]->device.type == runtime::DeviceType::Cuda;
    if (const std::optional<Cut> cut = is_on_gpu ? find_cut(*node) : std::nullopt) split(graph, *node, *cut);
    graph.nodes.push_back(node);
  }
}

}  // namespace weft::ir
