// Simplifications that change no bit of any result: identities, constant operands, and copies that nobody could notice.
#include <cmath>

#include "ir/graph/builder.h"
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Function;
using runtime::Primitive;

bool is_constant(const Operand& operand, double number) { return operand.is_scalar() && operand.scalar.is(number); }

bool is_plain_copy(const Node& node) {
  return node.is(Primitive::Pointwise) && node.operation.function == Function::Copy &&
         node.operands[0].dtype == node.results[0]->dtype;
}

void become(Node& node, Function function, std::vector<Operand> operands) {
  node.operation = {.primitive = Primitive::Pointwise, .function = function};
  node.operands = std::move(operands);
}

// Kept small enough that the number and its reciprocal are both exact in float16.
bool is_power_of_two(const Operand& operand) {
  if (!operand.is_scalar() || !operand.scalar.is_constant()) return false;
  int exponent = 0;
  return std::frexp(operand.scalar.as_double(), &exponent) == 0.5 && std::abs(exponent) <= 13;
}

// Adding +0.0 is not among these, since it turns -0.0 into +0.0.
void apply_identities(Node& node) {
  if (node.operands.size() != 2) return;
  const Operand& a = node.operands[0];
  const Operand& b = node.operands[1];
  switch (node.operation.function) {
    case Function::Multiply:
      if (is_constant(a, 1)) return become(node, Function::Copy, {b});
      if (is_constant(b, 1)) return become(node, Function::Copy, {a});
      return;
    case Function::Divide:
      if (is_constant(b, 1)) return become(node, Function::Copy, {a});
      if (!is_power_of_two(b)) return;
      return become(node, Function::Multiply, {a, scalar_operand(1 / b.scalar.as_double(), b.dtype, b.layout.sizes)});
    case Function::Power:
      if (is_constant(b, 1)) return become(node, Function::Copy, {a});
      if (is_constant(b, 2)) return become(node, Function::Multiply, {a, a});
      return;
    default:
      return;
  }
}

bool reduces_nothing(const Node& node) {
  const Sizes& sizes = node.operands[0].layout.sizes;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (((node.operation.dimensions >> d) & 1U) != 0 && !sizes[d].same(1)) return false;
  }
  return node.operation.reduction < runtime::Reduction::ArgMax;
}

bool lies_alike(const Layout& a, const Layout& b) {
  for (int d = 0; d < a.rank(); ++d) {
    if (!a.sizes[d].same(1) && !a.strides[d].same(b.strides[d])) return false;
  }
  return true;
}

// Makes `operand` read what its buffer is a copy of.
void look_through_copy(const Node& reader, Operand& operand, BufferMap<Uses>& uses) {
  if (operand.is_scalar() || operand.buffer->producer == nullptr || !is_plain_copy(*operand.buffer->producer)) return;
  const Operand& source = operand.buffer->producer->operands[0];
  if (source.is_scalar()) {
    if (reader.is(Primitive::Pointwise)) operand = scalar_operand(source.scalar, source.dtype, operand.layout.sizes);
  } else if (uses[source.buffer].store == nullptr && lies_alike(source.layout, operand.buffer->layout)) {
    operand.buffer = source.buffer;
    operand.layout.offset += source.layout.offset;
  }
}

}  // namespace

void simplify(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  for (Node* node : graph.nodes) {
    for (Operand& operand : node->operands) look_through_copy(*node, operand, uses);
    if (node->is(Primitive::Reduce) && reduces_nothing(*node)) become(*node, Function::Copy, {node->operands[0]});
    if (node->is(Primitive::Pointwise)) apply_identities(*node);
  }
}

}  // namespace weft::ir
