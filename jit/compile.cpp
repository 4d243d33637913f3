// The pipeline: passes, fusion, ordering, lowering, and machine code.
#include "jit/compile.h"

#include <fmt/core.h>

#include <unordered_set>

#include "ir/graph/verifier.h"
#include "ir/passes/passes.h"
#include "jit/cache/cubin_cache.h"
#include "jit/cache/kernel_cache.h"
#include "jit/cpu/llvm.h"
#include "jit/debug.h"
#include "jit/inspector.h"
#include "jit/ordering/order.h"
#include "jit/planning/lower.h"
#include "runtime/core/interrupts.h"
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
      if (node->kind != ir::NodeKind::Primitive || !listed.insert(node).second) continue;
      names.emplace_back(node->ends_product ? "matmul" : name_of(node->operation));
    }
  }
  return names;
}

class ObservedRun {
 public:
  explicit ObservedRun(RunObserver* observer) : observer_(observer) {
    if (observer_ != nullptr) observer_->run_started();
  }
  ~ObservedRun() {
    if (observer_ != nullptr) observer_->run_ended();
  }
  ObservedRun(const ObservedRun&) = delete;
  ObservedRun& operator=(const ObservedRun&) = delete;

 private:
  RunObserver* observer_;
};

class PlannedGraph final : public CompiledGraph {
 public:
  PlannedGraph(Lowered lowered, std::vector<std::string> op_names, std::unique_ptr<RunObserver> observer)
      : observer_(std::move(observer)),
        executor_(std::move(lowered.plan)),
        kernel_texts_(std::move(lowered.kernel_texts)),
        op_names_(std::move(op_names)),
        kernel_count_(lowered.launch_count) {
    executor_.observe(observer_.get());
  }

  bool run(const GraphCall& call) override {
    const ObservedRun observed(observer_.get());
    try {
      return executor_.run(call.inputs, call.scalar_inputs, call.outputs, call.scalar_outputs);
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
  std::unique_ptr<RunObserver> observer_;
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
  runtime::interruption_point();
  const std::vector<Step> steps = order_steps(fuse(graph), graph);
  for (const Step& step : steps) debug("steps", "step", [&] { return to_string(step); });
  runtime::interruption_point();
  Lowered lowered = lower(graph, steps, options.verify);
  for (const std::string& text : lowered.kernel_texts) debug("llvm", "kernel", [&] { return text; });
  lowered.plan.kernels = obtain_kernels(lowered.kernel_texts);
  for (const plan::GpuUse& use : lowered.plan.gpus) {
    prepare_cubins(lowered.plan.programs, runtime::cuda::gpu(use.device.index).properties().architecture);
  }
  std::unique_ptr<RunObserver> observer =
      options.inspector != nullptr ? options.inspector->inspect(graph, steps, lowered) : nullptr;
  return std::make_unique<PlannedGraph>(std::move(lowered), list_op_names(steps), std::move(observer));
}

std::string describe_target() { return fmt::format("LLVM {}, {}", llvm_version(), name_of(runtime::vector_level())); }

}  // namespace weft::jit
