// Lowers each step in turn, with a backup before each store into an input that a later check may have to take back.
#include "jit/planning/lower.h"

#include <algorithm>

#include "jit/cpu/emit.h"
#include "jit/cuda/emit.h"
#include "jit/planning/confirmation.h"
#include "jit/planning/memory.h"
#include "jit/planning/plan_builder.h"
#include "jit/planning/verify.h"

namespace weft::jit {
namespace {

using ir::NodeKind;
using runtime::Primitive;

class Lowering {
 public:
  Lowering(ir::Graph& graph, bool verify) : builder_(graph), verify_(verify) {}

  Lowered run(std::span<const Step> steps) {
    // Nothing is taken back once a collective has started.
    auto checks_left = std::ranges::count_if(steps.begin(), std::ranges::find_if(steps, &Step::is_start), &Step::is_check);
    size_t& first_lasting = builder_.plan.first_lasting_step = SIZE_MAX;
    for (const Step& step : steps) {
      const std::vector<const ir::Node*> overwrites = stores_into_inputs(step);
      if (!overwrites.empty() || step.is_start()) first_lasting = std::min(first_lasting, builder_.plan.steps.size());
      if (confirmation_.is_due_before(step, verify_ || (checks_left <= 0 && !overwrites.empty()))) confirm();
      if (checks_left > 0) std::ranges::for_each(overwrites, [&](const ir::Node* node) { back_up(*node); });
      lower_step(step);
      confirmation_.note(step);
      checks_left -= step.is_check() ? 1 : 0;
      result_.origins.resize(builder_.plan.steps.size(), &step);
    }
    if (confirmation_.is_outstanding()) confirm();
    builder_.finish();
    std::ranges::reverse(builder_.plan.undos);
    plan_memory(builder_.plan, offers_);
    // The planner adds a step too.
    result_.origins.resize(builder_.plan.steps.size());
    result_.plan = std::move(builder_.plan);
    return std::move(result_);
  }

 private:
  std::vector<const ir::Node*> stores_into_inputs(const Step& step) {
    std::vector<const ir::Node*> nodes;
    if (step.node != nullptr) nodes.push_back(step.node);
    for (const Store& store : step.kernel.stores) nodes.push_back(store.origin);
    std::erase_if(
        nodes, [&](const ir::Node* node) { return !node->stores_in_place() || !builder_.uses[node->target.buffer].in_input(); });
    return nodes;
  }

  void confirm() {
    builder_.add(plan::Confirm{});
    confirmation_.settle();
  }

  // Keeps only the elements that the store reaches.
  void back_up(const ir::Node& node) {
    std::vector<ir::Operand> saved{node.target};
    if (node.is(Primitive::Scatter)) {
      for (const ir::Operand& index : std::span(node.operands).subspan(1)) saved.push_back(builder_.save(index));
      const ir::Operand old =
          builder_.temporary(node.target.dtype, ir::contiguous_layout(node.operands[0].layout.sizes), node.target.buffer->device);
      builder_.add(builder_.call({.primitive = Primitive::Gather}, saved, {&old, 1}));
      saved[0] = old;
    } else {
      saved[0] = builder_.save(node.target);
    }
    plan::Call restore = builder_.call({.primitive = node.operation.primitive}, saved, {&node.target, 1});
    builder_.plan.undos.push_back({builder_.plan.steps.size() - 1, std::move(restore)});
  }

  void lower_step(const Step& step) {
    if (step.node == nullptr) return lower_kernel(step);
    builder_.source = step.node->source;
    if (step.is_start()) return lower_start(*step.node);
    step.is_wait ? builder_.add(waits_.at(step.node)) : lower_node(*step.node);
  }

  void lower_start(const ir::Node& node) {
    plan::Start start{builder_.call(node.operation, node.operands, outputs_of(node)), node.results[0]->device,
                      builder_.plan.transfer_count++};
    waits_[&node] = {start.transfer, start.call.inputs[0].block, start.call.outputs[0].block};
    builder_.add(std::move(start));
  }

  void lower_node(const ir::Node& node) {
    switch (node.kind) {
      case NodeKind::Literal:
        return lower_literal(node);
      case NodeKind::Evaluate:
        return builder_.evaluate(node.scalar);
      case NodeKind::Assert:
        builder_.add(plan::Require{builder_.slot_of(node.scalar)});
        return builder_.mark_check();
      case NodeKind::Item:
        builder_.add(plan::Read{builder_.operand(node.operands[0]), builder_.declare(node.scalar), node.scalar.is_float()});
        return builder_.mark_check();
      case NodeKind::Primitive:
        if (node.is(Primitive::Matmul)) offer_addend(node);
        builder_.add(builder_.call(node.operation, node.operands, outputs_of(node)));
        ++result_.launch_count;
        if (node.can_fail()) builder_.mark_check();
    }
  }

  // A product may accumulate in its addend's memory, unless that is a factor too.
  void offer_addend(const ir::Node& node) {
    const ir::Operand& addend = node.operands.back();
    const auto shares_memory = [&](const ir::Operand& other) { return other.buffer == addend.buffer; };
    if (node.operands.size() < 3 || addend.is_scalar() || std::ranges::count_if(node.operands, shares_memory) > 1) return;
    if (addend.layout.same(node.results[0]->layout)) offer(addend.buffer, node.results[0]);
  }

  void offer(const ir::Buffer* operand, const ir::Buffer* result) {
    offers_.emplace(builder_.plan.steps.size(), plan::Handover{builder_.block_of(operand), builder_.block_of(result)});
  }

  void lower_literal(const ir::Node& node) {
    ir::Buffer* result = node.results[0];
    const ir::Operand contents = builder_.constant(*result, node.bytes);
    const ir::Uses& uses = builder_.uses[result];
    uses.is_output || uses.store != nullptr ? builder_.add(builder_.copy(contents, ir::whole(result)))
                                            : builder_.alias(result, contents);
  }

  void lower_kernel(const Step& step) {
    const std::vector<Expectation> expectations = verify_ ? rehearse(step, builder_) : std::vector<Expectation>();
    step.kernel.device.type == runtime::DeviceType::Cuda ? launch_on_gpu(step.kernel) : launch_on_cpu(step.kernel);
    ++result_.launch_count;
    compare_results(expectations, builder_);
  }

  void launch_on_cpu(const Kernel& kernel) {
    EmittedKernel emitted = emit_kernel(kernel, runtime::vector_level());
    plan::Launch launch{.kernel = static_cast<uint32_t>(result_.kernel_texts.size()),
                        .arguments = translate(emitted.arguments),
                        .rows = builder_.slot_of(emitted.rows),
                        .row_length = builder_.slot_of(emitted.row_length),
                        .element_cost = cost_of(kernel) + std::ssize(kernel.stores),
                        .scratch_bytes = builder_.slot_of(emitted.scratch_bytes),
                        .chunks = builder_.slot_of(kernel.chunks.value_or(0))};
    for (const auto& [operand, result] : emitted.reuses) offer(operand, result);
    builder_.add(std::move(launch));
    result_.kernel_texts.push_back(std::move(emitted.text));
  }

  void launch_on_gpu(const Kernel& kernel) {
    EmittedCudaKernel emitted = emit_cuda_kernel(kernel);
    builder_.add(plan::GpuLaunch{.program = static_cast<uint32_t>(builder_.plan.programs.size()),
                                 .device = kernel.device,
                                 .arguments = translate(emitted.arguments),
                                 .blocks = builder_.slot_of(emitted.blocks),
                                 .threads = emitted.threads});
    builder_.plan.programs.push_back(std::move(emitted.text));
  }

  std::vector<plan::Argument> translate(std::span<const KernelArgument> arguments) {
    std::vector<plan::Argument> translated;
    for (const auto& [memory, number] : arguments) {
      if (memory == nullptr) {
        translated.push_back({plan::kNoBlock, builder_.slot_of(number)});
      } else {
        translated.push_back({builder_.block_of(memory), builder_.slot_of(number.as_size() * size_of(memory->dtype))});
      }
    }
    return translated;
  }

  PlanBuilder builder_;
  bool verify_;
  Confirmation confirmation_;
  Offers offers_;
  std::map<const ir::Node*, plan::Wait> waits_;
  Lowered result_;
};

}  // namespace

Lowered lower(ir::Graph& graph, std::span<const Step> steps, bool verify) { return Lowering(graph, verify).run(steps); }

}  // namespace weft::jit
