// Appends nodes to a graph.
#include "ir/graph/builder.h"

#include "ir/graph/uses.h"

namespace weft::ir {

using runtime::Primitive;

Operand NodeBuilder::add(const runtime::Operation& operation, std::vector<Operand> operands, DType dtype, Layout layout) {
  Buffer* result = graph_.add_buffer(dtype, device_, std::move(layout));
  graph_.add_node({.operation = operation, .operands = std::move(operands), .results = {result}, .source = source_});
  return whole(result);
}

Operand NodeBuilder::pointwise(runtime::Function function, std::vector<Operand> operands, DType dtype, const Layout& like) {
  Layout layout = dense_layout(like.sizes, stride_order(like));
  return add({.primitive = Primitive::Pointwise, .function = function}, std::move(operands), dtype, std::move(layout));
}

Operand NodeBuilder::write(const Operand& target, const Operand& values) {
  Operand result = add({.primitive = Primitive::Write}, {values}, target.dtype, target.buffer->layout);
  result.buffer->producer->target = target;
  return result;
}

Operand NodeBuilder::iota(const Size& count) {
  return add({.primitive = Primitive::Iota}, {}, DType::Int64, contiguous_layout({count}));
}

runtime::Function function_of(runtime::Reduction reduction) {
  using enum runtime::Function;
  constexpr std::array kCombiners{Add, Multiply, Maximum, Minimum};
  return kCombiners.at(static_cast<size_t>(reduction));
}

Operand repeated(Operand operand, int dimension, const Size& count) {
  operand.layout.sizes.insert(operand.layout.sizes.begin() + dimension, count);
  operand.layout.strides.insert(operand.layout.strides.begin() + dimension, 0);
  return operand;
}

Operand scalar_operand(const Scalar& scalar, DType dtype, const Sizes& sizes) {
  return {.layout = {.sizes = sizes, .strides = Sizes(sizes.size(), 0)}, .dtype = dtype, .scalar = scalar};
}

}  // namespace weft::ir
