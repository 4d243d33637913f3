// Lets a matrix product add its addend itself. Its arithmetic hides the extra reading, and one array fewer reaches memory.
#include <algorithm>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Primitive;

// A 16-bit product is rounded before the addition, which folding would skip.
bool is_foldable(const Node& node) {
  return node.is(Primitive::Pointwise) && node.operation.function == runtime::Function::Add &&
         !is_narrow_float(node.results[0]->dtype) && known(is_contiguous(node.results[0]->layout)) &&
         std::ranges::none_of(node.operands, &Operand::is_scalar);
}

// Such a result need never be in memory, and would have to be for the product.
bool is_fused_away(const Buffer* buffer, BufferMap<Uses>& uses) {
  const Node* producer = buffer->producer;
  return producer != nullptr && (producer->is(Primitive::Pointwise) || producer->is(Primitive::Gather)) &&
         uses[buffer].count() == 1;
}

bool try_fold(Node& add, const Operand& product, Operand addend, BufferMap<Uses>& uses, BufferMap<size_t>& birth,
              size_t last_check) {
  Node* matmul = product.buffer->producer;
  if (matmul == nullptr || !matmul->is(Primitive::Matmul) || matmul->operands.size() != 2) return false;
  if (uses[product.buffer].count() != 1 || !covers(product.layout, *product.buffer)) return false;
  if (is_fused_away(addend.buffer, uses) || birth[addend.buffer] >= birth[product.buffer]) return false;
  // Where the addend lies may rest on a check.
  if (birth[product.buffer] < last_check) return false;
  const Layout& layout = product.buffer->layout;
  if (!known(is_contiguous(layout)) || !known(is_contiguous(product.layout))) return false;
  if (known(is_contiguous(addend.layout))) {
    addend.layout = {.sizes = layout.sizes, .strides = layout.strides, .offset = addend.layout.offset};
  } else if (!product.layout.same(layout) || !addend.layout.strides.back().same(1)) {
    return false;
  }
  Buffer* sum = add.results[0];
  matmul->operands.push_back(addend);
  matmul->results = {sum};
  sum->layout = layout;
  sum->producer = matmul;
  birth[sum] = birth[product.buffer];
  return true;
}

}  // namespace

void fold_addends(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  BufferMap<size_t> birth;
  size_t position = 0;
  size_t last_check = 0;
  for (Node*& node : graph.nodes) {
    ++position;
    for (const Buffer* result : node->results) birth[result] = position;
    if (is_check(*node)) last_check = position;
    if (!is_foldable(*node)) continue;
    const Operand& a = node->operands[0];
    const Operand& b = node->operands[1];
    if (try_fold(*node, a, b, uses, birth, last_check) || try_fold(*node, b, a, uses, birth, last_check)) node = nullptr;
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace weft::ir
