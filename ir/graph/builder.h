// Appends nodes to a graph, for passes that rewrite one.
#pragma once

#include "ir/graph/graph.h"

namespace weft::ir {

// Its nodes take their source and their device from `origin`.
class NodeBuilder {
 public:
  NodeBuilder(Graph& graph, const Node& origin) : graph_(graph), source_(origin.source), device_(origin.results[0]->device) {}

  Operand add(const runtime::Operation& operation, std::vector<Operand> operands, DType dtype, Layout layout);
  // The result has the shape of the operands, with its dimensions in memory as those of `like` are.
  Operand pointwise(runtime::Function function, std::vector<Operand> operands, DType dtype, const Layout& like);
  // Returns the whole of the target's buffer afterwards.
  Operand write(const Operand& target, const Operand& values);
  // 0 to count - 1.
  Operand iota(const Size& count);

 private:
  Graph& graph_;
  int64_t source_;
  runtime::Device device_;
};

// What combines two partial results. Not for ArgMax and ArgMin.
runtime::Function function_of(runtime::Reduction reduction);

// With a new dimension at that place.
Operand repeated(Operand operand, int dimension, const Size& count);

Operand scalar_operand(const Scalar& scalar, DType dtype, const Sizes& sizes);

}  // namespace weft::ir
