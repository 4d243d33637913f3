// Translates a graph's operands into a plan's.
#include "jit/planning/plan_builder.h"

#include <algorithm>

namespace weft::jit {

using Kind = plan::Block::Kind;

PlanBuilder::PlanBuilder(ir::Graph& graph) : uses(ir::find_uses(graph)), graph_(graph) {
  add_block({.kind = Kind::Constant});
  for (const ir::Scalar& symbol : graph.scalar_inputs) plan.scalar_inputs.push_back(declare(symbol));
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    blocks_[graph.inputs[i]] = add_block({.kind = Kind::Input, .device = graph.inputs[i]->device, .place = i});
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) output_places_[memory_of(graph.outputs[i])] = i;
  add(plan::Compute{});
}

plan::Slot PlanBuilder::slot_of(const ir::Scalar& scalar) {
  return scalars_.compile(scalar, std::get<plan::Compute>(plan.steps[compute_step_].action).code);
}

void PlanBuilder::evaluate(const ir::Scalar& scalar) {
  mark_check();
  slot_of(scalar);
}

void PlanBuilder::mark_check() {
  compute_step_ = plan.steps.size();
  add(plan::Compute{});
}

const ir::Buffer* PlanBuilder::memory_of(const ir::Buffer* buffer) {
  const ir::Buffer* memory = uses[buffer].memory;
  return memory != nullptr ? memory : buffer;
}

plan::BlockId PlanBuilder::add_block(plan::Block block) {
  plan.blocks.push_back(std::move(block));
  return static_cast<plan::BlockId>(plan.blocks.size() - 1);
}

plan::BlockId PlanBuilder::add_block(Kind kind, const ir::Buffer& buffer, size_t place) {
  const ir::Size bytes = ir::element_count(buffer.layout.sizes) * size_of(buffer.dtype);
  if (kind == Kind::Arena && !bytes.is_constant()) kind = Kind::Dynamic;
  return add_block({.kind = kind, .device = buffer.device, .place = place, .bytes = slot_of(bytes)});
}

plan::BlockId PlanBuilder::block_of(const ir::Buffer* buffer) {
  const ir::Buffer* memory = memory_of(buffer);
  std::optional<plan::BlockId>& block = blocks_[memory];
  if (!block) {
    const std::optional<size_t> place = output_places_[memory];
    block = add_block(place ? Kind::Output : Kind::Arena, *memory, place.value_or(0));
  }
  return *block;
}

ir::Operand PlanBuilder::temporary(runtime::DType dtype, ir::Layout layout, runtime::Device device) {
  return ir::whole(graph_.add_buffer(dtype, device, std::move(layout)));
}

ir::Operand PlanBuilder::constant(const ir::Buffer& like, std::shared_ptr<const std::string> contents) {
  ir::Operand result = temporary(like.dtype, like.layout, like.device);
  blocks_[result.buffer] = add_block({.kind = Kind::Constant, .device = like.device, .contents = std::move(contents)});
  return result;
}

plan::Operand PlanBuilder::operand(const ir::Operand& operand) {
  plan::Operand result{.dtype = operand.dtype};
  if (operand.is_scalar()) {
    result.kind = operand.scalar.is_float() ? plan::Operand::Kind::Real : plan::Operand::Kind::Integer;
    result.start = slot_of(operand.scalar);
  } else {
    result.device = operand.buffer->device;
    result.block = block_of(operand.buffer);
    result.start = slot_of(operand.layout.offset);
  }
  for (int d = 0; d < operand.layout.rank(); ++d) {
    result.sizes.push_back(slot_of(operand.layout.sizes[d]));
    result.strides.push_back(slot_of(operand.is_scalar() ? ir::Size(0) : operand.layout.strides[d]));
  }
  return result;
}

plan::Call PlanBuilder::call(const runtime::Operation& operation, std::span<const ir::Operand> inputs,
                             std::span<const ir::Operand> outputs) {
  plan::Call result{.operation = operation, .is_static = true};
  const auto translate = [&](const ir::Operand& view) {
    result.is_static = result.is_static && std::ranges::all_of(view.layout.sizes, &ir::Size::is_constant) &&
                       std::ranges::all_of(view.layout.strides, &ir::Size::is_constant);
    return operand(view);
  };
  for (const ir::Operand& input : inputs) result.inputs.push_back(translate(input));
  for (const ir::Operand& output : outputs) result.outputs.push_back(translate(output));
  return result;
}

plan::Call PlanBuilder::copy(const ir::Operand& from, const ir::Operand& to) {
  return call({.primitive = runtime::Primitive::Write}, {&from, 1}, {&to, 1});
}

ir::Operand PlanBuilder::save(const ir::Operand& view) {
  if (view.is_scalar()) return view;
  ir::Operand saved = temporary(view.dtype, ir::contiguous_layout(view.layout.sizes), view.buffer->device);
  add(copy(view, saved));
  return saved;
}

void PlanBuilder::finish() {
  for (const ir::Scalar& scalar : graph_.scalar_outputs) plan.scalar_outputs.push_back(slot_of(scalar));
  // One that nothing writes still needs memory.
  for (const ir::Buffer* output : graph_.outputs) block_of(output);
  plan.initial_slots = scalars_.initial_slots();
}

std::vector<ir::Operand> outputs_of(const ir::Node& node) {
  if (node.stores_in_place()) return {node.target};
  std::vector<ir::Operand> outputs;
  for (ir::Buffer* result : node.results) outputs.push_back(ir::whole(result));
  return outputs;
}

}  // namespace weft::jit
