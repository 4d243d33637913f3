// Appends steps to a plan, and gives buffers blocks and numbers slots.
#pragma once

#include "ir/graph/uses.h"
#include "ir/symbolic/scalar_compiler.h"
#include "runtime/plan/plan.h"

namespace weft::jit {

namespace plan = runtime::plan;

class PlanBuilder {
 public:
  explicit PlanBuilder(ir::Graph& graph);

  // Its code goes right after the latest check: the earliest place that is sure to know every symbol in it.
  plan::Slot slot_of(const ir::Scalar& scalar);
  plan::Slot declare(const ir::Scalar& symbol) { return scalars_.declare(symbol.expression()); }
  // Has a scalar computed, for the sake of its failure.
  void evaluate(const ir::Scalar& scalar);
  // Says that the latest step may fail, or has given a symbol its value.
  void mark_check();

  // The first buffer that lived where `buffer` does.
  const ir::Buffer* memory_of(const ir::Buffer* buffer);
  plan::BlockId block_of(const ir::Buffer* buffer);
  // A buffer that is no part of the graph.
  ir::Operand temporary(runtime::DType dtype, ir::Layout layout, runtime::Device device);
  ir::Operand constant(const ir::Buffer& like, std::shared_ptr<const std::string> contents);
  // Lets a buffer be read where `source` is.
  void alias(const ir::Buffer* buffer, const ir::Operand& source) { blocks_[buffer] = block_of(source.buffer); }

  plan::Operand operand(const ir::Operand& operand);
  plan::Call call(const runtime::Operation& operation, std::span<const ir::Operand> inputs, std::span<const ir::Operand> outputs);
  plan::Call copy(const ir::Operand& from, const ir::Operand& to);
  // A copy of the view as it is now.
  ir::Operand save(const ir::Operand& view);

  void add(plan::Action action) { plan.steps.push_back({.action = std::move(action), .source = source}); }
  void finish();

  plan::Plan plan;
  int64_t source = 0;  // of the steps being added
  ir::BufferMap<ir::Uses> uses;

 private:
  plan::BlockId add_block(plan::Block block);
  plan::BlockId add_block(plan::Block::Kind kind, const ir::Buffer& buffer, size_t place = 0);

  ir::Graph& graph_;
  ir::ScalarCompiler scalars_;
  size_t compute_step_ = 0;
  ir::BufferMap<std::optional<plan::BlockId>> blocks_;
  ir::BufferMap<std::optional<size_t>> output_places_;
};

// The views that a Primitive node's kernel writes.
std::vector<ir::Operand> outputs_of(const ir::Node& node);

}  // namespace weft::jit
