// The gradient of a slice is its part among zeros, which is then added to the other gradients. This adds the part where it
// belongs instead, so that many slices of one tensor cost their own sizes and not the whole's each.
#include <utility>

#include "ir/graph/builder.h"
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;

class WindowAdder {
 public:
  explicit WindowAdder(Graph& graph) : graph_(graph), uses_(find_uses(graph)) {}

  void run() {
    for (Node* node : std::exchange(graph_.nodes, {})) {
      if (node->is(Primitive::Pointwise) && node->operation.function == Function::Add) {
        if (is_part_among_zeros(node->operands[1], *node)) {
          rewrite(*node, node->operands[0], *node->operands[1].buffer->producer);
        } else if (is_part_among_zeros(node->operands[0], *node)) {
          rewrite(*node, node->operands[1], *node->operands[0].buffer->producer);
        }
      }
      graph_.nodes.push_back(node);
    }
  }

 private:
  // Whether it is a temporary, laid out as the sum is, that nothing else uses.
  bool serves_only(const Operand& operand, const Node& sum) {
    const Buffer& result = *sum.results[0];
    return !operand.is_scalar() && operand.dtype == result.dtype && operand.layout.same(result.layout) &&
           operand.buffer->layout.same(result.layout) && uses_[operand.buffer].count() == 1 && !uses_[operand.buffer].in_input();
  }

  bool is_part_among_zeros(const Operand& operand, const Node& sum) {
    if (!serves_only(operand, sum) || !operand.buffer->producer->is(Primitive::Write)) return false;
    const Node& write = *operand.buffer->producer;
    const Operand* fill = constant_fill(*write.target.buffer);
    const Operand& part = write.operands[0];
    // The part is read later than it was, so it must still be there.
    return fill != nullptr && fill->scalar.is(0) && !part.is_scalar() && uses_[part.buffer].store == nullptr &&
           !rewritten_[operand.buffer];
  }

  void rewrite(Node& sum, Operand total, const Node& write) {
    NodeBuilder builder(graph_, sum);
    const Buffer& result = *sum.results[0];
    if (!serves_only(total, sum)) {
      total = builder.add({.primitive = Primitive::Pointwise, .function = Function::Copy}, {total}, result.dtype, result.layout);
    }
    total.layout = write.target.layout;
    sum.operands = {builder.pointwise(Function::Add, {total, write.operands[0]}, result.dtype, total.layout)};
    sum.operation = {.primitive = Primitive::Write};
    sum.target = total;
    uses_[total.buffer].store = &sum;
    rewritten_[&result] = true;
  }

  Graph& graph_;
  BufferMap<Uses> uses_;
  BufferMap<bool> rewritten_;
};

}  // namespace

void add_into_windows(Graph& graph) { WindowAdder(graph).run(); }

}  // namespace weft::ir
