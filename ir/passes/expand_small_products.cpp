// Rewrites a batch of matrix products as a multiplication and a sum, where a generated kernel beats the library: if each product
// is done before the library would have set it up, or if a vector meets a matrix that is only a copy with repeats, as the keys of
// grouped-query attention are. That copy is then never made.
#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/graph/builder.h"
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;

constexpr int64_t kFewestTinyProducts = 64;
constexpr int64_t kMostTinyWork = 2048;  // in multiply-adds
constexpr int64_t kShortestVector = 8;

std::optional<int64_t> likely(const Size& size) {
  const std::optional<Scalar> value = hint(size);
  return value ? std::optional(value->slot().integer) : std::nullopt;
}

bool is_copy_with_repeats(const Buffer& buffer, BufferMap<Uses>& uses) {
  const Node* copy = buffer.producer;
  if (copy == nullptr || !copy->is(Primitive::Pointwise) || copy->operation.function != Function::Copy) return false;
  const Layout& source = copy->operands[0].layout;
  bool repeats = false;
  for (int d = 0; d < source.rank(); ++d) repeats = repeats || (source.strides[d].same(0) && !source.sizes[d].same(1));
  return repeats && uses[&buffer].count() == 1;
}

bool is_worth_expanding(const Node& product, BufferMap<Uses>& uses) {
  const Buffer& result = *product.results[0];
  const int rank = result.layout.rank();
  if (product.operands.size() != 2 || rank < 3 || result.dtype != DType::Float32) return false;
  if (result.device.type != runtime::DeviceType::Cpu || std::ranges::any_of(product.operands, &Operand::is_scalar)) return false;
  const Sizes& sizes = result.layout.sizes;
  if (sizes[rank - 2].same(1) && is_copy_with_repeats(*product.operands[1].buffer, uses)) return true;
  // The library folds a batch that shares one matrix into a single product.
  if (product.operands[1].layout.strides[rank - 3].same(0)) return false;
  const Size work = sizes[rank - 2] * sizes[rank - 1] * product.operands[0].layout.sizes.back();
  const Size batch = element_count(Sizes(sizes.begin(), sizes.end() - 2));
  return work.is_constant() && work.constant() <= kMostTinyWork && likely(batch) >= kFewestTinyProducts;
}

// The terms have the dimensions [batch.., m, k, n]. Vectors run along n or k, whichever the operands are dense in.
void expand(Graph& graph, Node& product) {
  const Operand &a = product.operands[0], &b = product.operands[1];
  const int m = a.layout.rank() - 2, k = m + 1, n = m + 2;
  const bool along_columns = b.layout.strides[k].same(1) && likely(b.layout.sizes[k]) >= kShortestVector;
  const bool along_sum =
      a.layout.strides[k].same(1) && b.layout.strides[m].same(1) && likely(a.layout.sizes[k]) >= kShortestVector;
  if (!along_columns && !along_sum) return;

  const Operand left = repeated(a, n, b.layout.sizes[k]), right = repeated(b, m, a.layout.sizes[m]);
  DimensionList order(n + 1);
  std::iota(order.begin(), order.end(), 0);
  if (!along_columns) std::swap(order[k], order[n]);
  NodeBuilder builder(graph, product);
  const Operand terms = builder.add({.primitive = Primitive::Pointwise, .function = Function::Multiply}, {left, right}, a.dtype,
                                    dense_layout(left.layout.sizes, order));
  Sizes sizes = terms.layout.sizes;
  sizes[k] = 1;
  Operand sums = builder.add({.primitive = Primitive::Reduce, .dimensions = 1U << k}, {terms}, a.dtype, contiguous_layout(sizes));
  sums.buffer->producer->ends_product = true;
  sums.layout = contiguous_layout(product.results[0]->layout.sizes);
  product.operation = {.primitive = Primitive::Pointwise, .function = Function::Copy};
  product.operands = {sums};
}

}  // namespace

void expand_small_products(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  for (Node* node : std::exchange(graph.nodes, {})) {
    if (node->is(Primitive::Matmul) && is_worth_expanding(*node, uses)) expand(graph, *node);
    graph.nodes.push_back(node);
  }
}

}  // namespace weft::ir
