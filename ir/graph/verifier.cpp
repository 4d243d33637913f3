// Checks a graph's structure.
#include "ir/graph/verifier.h"

#include <fmt/core.h>

#include <stdexcept>

#include "ir/graph/uses.h"

namespace weft::ir {
namespace {

using runtime::Primitive;

enum class Life : uint8_t { Unborn, Alive, Overwritten };

class Verifier {
 public:
  void run(const Graph& graph) {
    for (const Buffer* input : graph.inputs) define(input, nullptr);
    for (const Node* node : graph.nodes) {
      check(*node);
      ++position_;
    }
    for (const Buffer* output : graph.outputs) require(life_[output] == Life::Alive, "an output is undefined or overwritten");
  }

 private:
  void require(bool holds, const char* fault) const {
    if (!holds) throw std::logic_error(fmt::format("invalid graph at node {}: {}", position_, fault));
  }

  void define(const Buffer* buffer, const Node* producer) {
    require(life_[buffer] == Life::Unborn, "a buffer is assigned twice");
    require(buffer->producer == producer, "a buffer names the wrong producer");
    life_[buffer] = Life::Alive;
  }

  void check(const Operand& operand) {
    if (operand.is_scalar()) return;
    require(operand.layout.sizes.size() == operand.layout.strides.size(), "an operand's sizes and strides differ in number");
    require(life_[operand.buffer] != Life::Unborn, "a buffer is read before it is assigned");
    require(life_[operand.buffer] != Life::Overwritten, "a buffer is read after it is overwritten");
    require(operand.dtype == operand.buffer->dtype, "an operand's dtype is not its buffer's");
  }

  void check_ranks(const Node& node, const Layout& result) const {
    for (const Operand& operand : node.operands) require(operand.layout.rank() == result.rank(), "operands differ in rank");
  }

  void check(const Node& node) {
    for (const Operand& operand : node.operands) check(operand);
    if (node.stores_in_place()) {
      require(!node.target.is_scalar() && node.results.size() == 1, "a store lacks its target or its result");
      check(node.target);
      life_[node.target.buffer] = Life::Overwritten;
    }
    if (node.is(Primitive::Write)) check_ranks(node, node.target.layout);
    if (node.is(Primitive::Pointwise) || node.is(Primitive::Reduce)) {
      const int arity = node.is(Primitive::Reduce) ? 1 : traits_of(node.operation.function).arity;
      require(std::ssize(node.operands) == arity && node.results.size() == 1, "wrong number of operands or results");
      check_ranks(node, node.results[0]->layout);
    }
    for (const Buffer* result : node.results) define(result, &node);
  }

  BufferMap<Life> life_;
  size_t position_ = 0;
};

}  // namespace

void verify_graph(const Graph& graph) { Verifier().run(graph); }

}  // namespace weft::ir
