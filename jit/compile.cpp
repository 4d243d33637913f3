// The pipeline: passes, fusion, ordering, lowering, and machine code.
#include "jit/compile.h"

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <unordered_set>

#include "ir/graph/verifier.h"
#include "ir/passes/passes.h"
#include "jit/cache/cubin_cache.h"
#include "jit/cache/kernel_cache.h"
#include "jit/cpu/llvm.h"
#include "jit/debug.h"
#include "jit/ordering/order.h"
#include "jit/planning/lower.h"
#include "runtime/plan/executor.h"

namespace weft::jit {
namespace {

namespace plan = runtime::plan;

void optimize(ir::Graph& graph) {
  ir::resolve_symbols(graph);
  debug("graph", "traced graph", [&] { return to_string(graph); });
  ir::verify_graph(graph);
  for (const ir::Pass& pass : ir::passes()) {
    pass.run(graph);
    debug("passes", pass.name, [&] { return to_string(graph); });
  }
  ir::verify_graph(graph);
  debug("graph", "optimized graph", [&] { return to_string(graph); });
}

std::vector<std::string> list_op_names(std::span<const Step> steps) {
  std::vector<std::string> names;
  std::unordered_set<const ir::Node*> listed;
  for (const Step& step : steps) {
    if (step.is_wait) names.emplace_back("wait");
    for (const ir::Node* node : step.node != nullptr ? std::span(&step.node, 1) : std::span(step.members)) {
      if (node->kind == ir::NodeKind::Primitive && listed.insert(node).second) names.emplace_back(name_of(node->operation));
    }
  }
  return names;
}

std::vector<std::string> label_steps(const Lowered& lowered) {
  std::vector<std::string> labels(lowered.plan.steps.size());
  for (size_t i = 0; i < lowered.origins.size(); ++i) {
    if (lowered.origins[i] == nullptr || std::holds_alternative<plan::Compute>(lowered.plan.steps[i].action)) continue;
    const std::string text = to_string(*lowered.origins[i]);
    labels[i] = text.substr(0, text.find('\n'));
  }
  return labels;
}

class PlannedGraph final : public CompiledGraph, plan::Observer {
 public:
  PlannedGraph(Lowered lowered, std::vector<std::string> op_names)
      : labels_(is_debugging("time") ? label_steps(lowered) : std::vector<std::string>()),
        seconds_(labels_.size(), std::numeric_limits<double>::infinity()),
        executor_(std::move(lowered.plan)),
        kernel_texts_(std::move(lowered.kernel_texts)),
        op_names_(std::move(op_names)),
        kernel_count_(lowered.launch_count) {
    if (!labels_.empty()) executor_.observe(this);
  }

  bool run(const GraphCall& call) override {
    try {
      const bool succeeded = executor_.run(call.inputs, call.scalar_inputs, call.outputs, call.scalar_outputs);
      if (!labels_.empty()) report_times();
      return succeeded;
    } catch (plan::Mismatch& mismatch) {
      throw VerificationFailure{mismatch.source, std::move(mismatch.message)};
    } catch (const plan::LateFailure& failure) {
      throw LateFailure{failure.source, failure.index};
    }
  }

  const std::vector<std::string>& op_names() const override { return op_names_; }
  int kernel_count() const override { return kernel_count_; }
  const plan::Plan& plan() const override { return executor_.plan(); }
  const std::vector<std::string>& kernel_texts() const override { return kernel_texts_; }

 private:
  void step_done(size_t step, const plan::Frame& /*frame*/, Clock::time_point start, Clock::time_point end) override {
    seconds_[step] = std::min(seconds_[step], std::chrono::duration<double>(end - start).count());
  }

  // After runs 1, 2, 4, 8 and so on, since a graph may live until the process ends.
  void report_times() {
    if (!std::has_single_bit(++runs_)) return;
    debug("time", fmt::format("least time of each step in {} runs", runs_), [&] { return format_times(labels_, seconds_); });
  }

  std::vector<std::string> labels_;
  std::vector<double> seconds_;
  uint64_t runs_ = 0;
  plan::Executor executor_;
  std::vector<std::string> kernel_texts_;
  std::vector<std::string> op_names_;
  int kernel_count_;
};

}  // namespace

std::unique_ptr<CompiledGraph> compile(ir::Graph& graph, const CompileOptions& options) {
  // The trace is over, and nothing that is computed from here on is the program's.
  graph.pool->listener = nullptr;
  optimize(graph);
  const std::vector<Step> steps = order_steps(fuse(graph), graph);
  for (const Step& step : steps) debug("steps", "step", [&] { return to_string(step); });
  Lowered lowered = lower(graph, steps, options.verify);
  for (const std::string& text : lowered.kernel_texts) debug("llvm", "kernel", [&] { return text; });
  lowered.plan.kernels = obtain_kernels(lowered.kernel_texts);
  for (const plan::GpuUse& use : lowered.plan.gpus) {
    prepare_cubins(lowered.plan.programs, runtime::cuda::gpu(use.device.index).properties().architecture);
  }
  return std::make_unique<PlannedGraph>(std::move(lowered), list_op_names(steps));
}

std::string describe_target() { return fmt::format("LLVM {}, {}", llvm_version(), name_of(runtime::vector_level())); }

}  // namespace weft::jit
