// Lets a matrix product add its addend itself, where the Add would otherwise be a pass over memory of its own.
#include <algorithm>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Primitive;

bool fuses(const Node* node) {
  return node != nullptr && (node->is(Primitive::Pointwise) || node->is(Primitive::Reduce) || node->is(Primitive::Write));
}

// A 16-bit product is rounded before the addition, which folding would skip.
bool is_lone_add(const Node& node, BufferMap<Uses>& uses) {
  return node.is(Primitive::Pointwise) && node.operation.function == runtime::Function::Add &&
         !is_narrow_float(node.results[0]->dtype) && std::ranges::none_of(uses[node.results[0]].readers, fuses) &&
         known(is_contiguous(node.results[0]->layout)) && std::ranges::all_of(node.operands, [](const Operand& operand) {
           return !operand.is_scalar() && known(is_contiguous(operand.layout));
         });
}

bool try_fold(Node& add, const Operand& product, Operand addend, BufferMap<Uses>& uses, BufferMap<size_t>& birth) {
  Node* matmul = product.buffer->producer;
  if (matmul == nullptr || !matmul->is(Primitive::Matmul) || matmul->operands.size() != 2) return false;
  if (uses[product.buffer].count() != 1 || !covers(product.layout, *product.buffer)) return false;
  if (fuses(addend.buffer->producer) || birth[addend.buffer] >= birth[product.buffer]) return false;
  const Layout& layout = product.buffer->layout;
  Buffer* sum = add.results[0];
  if (!known(is_contiguous(layout)) || (uses[sum].is_output && !sum->layout.same(layout))) return false;
  addend.layout = {.sizes = layout.sizes, .strides = layout.strides, .offset = addend.layout.offset};
  matmul->operands.push_back(addend);
  matmul->results = {sum};
  sum->layout = layout;
  sum->producer = matmul;
  return true;
}

}  // namespace

void fold_addends(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  BufferMap<size_t> birth;
  size_t position = 0;
  for (Node*& node : graph.nodes) {
    ++position;
    for (const Buffer* result : node->results) birth[result] = position;
    if (!is_lone_add(*node, uses)) continue;
    const Operand& a = node->operands[0];
    const Operand& b = node->operands[1];
    if (try_fold(*node, a, b, uses, birth) || try_fold(*node, b, a, uses, birth)) node = nullptr;
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace weft::ir
