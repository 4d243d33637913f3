#include "frontend/explain/measuring/graphs.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/explain/measuring/costs.h"
#include "ir/symbolic/scalar_compiler.h"
#include "runtime/cuda/gpu.h"

namespace weft::explain {
namespace {

namespace plan = runtime::plan;

constexpr size_t kGraphLimit = 1000;
constexpr size_t kStepLimit = 200'000;

// Follows results from the step that stores them to those that read them.
class Dataflow {
 public:
  // The sources of step `number`.
  std::vector<uint32_t> add(const jit::Step& step, uint32_t number) {
    std::vector<uint32_t> sources;
    for (const ir::Buffer* buffer : read_by(step)) {
      if (const auto writer = writers_.find(buffer); writer != writers_.end()) sources.push_back(writer->second);
    }
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    const auto note = [&](const ir::Node& node) {
      for (const ir::Buffer* result : node.results) writers_[result] = number;
    };
    if (step.node != nullptr) note(*step.node);
    for (const jit::Store& store : step.kernel.stores) {
      writers_[store.memory] = number;
      if (store.kind == jit::StoreKind::Assign) note(*store.origin);
    }
    return sources;
  }

 private:
  static std::vector<const ir::Buffer*> read_by(const jit::Step& step) {
    if (step.is_wait) return {step.node->results[0]};
    std::vector<const ir::Buffer*> buffers;
    for (const jit::Value& value : step.kernel.values) buffers.push_back(value.memory);
    for (const jit::Store& store : step.kernel.stores) buffers.push_back(store.origin->target.buffer);
    if (step.node == nullptr) return buffers;
    for (const ir::Operand& operand : step.node->operands) buffers.push_back(operand.buffer);
    buffers.push_back(step.node->target.buffer);
    return buffers;
  }

  std::unordered_map<const ir::Buffer*, uint32_t> writers_;
};

// Where a run keeps the value of each symbol.
using SymbolSlots = std::unordered_map<const ir::Expression*, plan::Slot>;

SymbolSlots find_symbols(const ir::Graph& graph, const jit::Lowered& lowered) {
  SymbolSlots slots;
  for (size_t i = 0; i < graph.scalar_inputs.size(); ++i)
    slots[graph.scalar_inputs[i].expression()] = lowered.plan.scalar_inputs[i];
  for (size_t i = 0; i < lowered.plan.steps.size(); ++i) {
    const auto* read = std::get_if<plan::Read>(&lowered.plan.steps[i].action);
    if (read != nullptr) slots[lowered.origins[i]->node->scalar.expression()] = read->slot;
  }
  return slots;
}

// A cost as code of its own, so that a plan is the same whether or not it is watched.
class CostFormula {
 public:
  CostFormula(const Cost& cost, const SymbolSlots& symbols) {
    ir::ScalarCompiler compiler;
    const auto compile = [&](const ir::Size& size) {
      ir::for_each_symbol(size, [&](const ir::Expression* symbol) { inputs_[compiler.declare(symbol)] = symbols.at(symbol); });
      return compiler.compile(size, code_);
    };
    bytes_ = compile(cost.bytes);
    flops_ = compile(cost.flops);
    slots_ = compiler.initial_slots();
  }

  Work evaluate(const plan::Frame& frame) {
    for (const auto& [own, given] : inputs_) slots_[own] = frame.slots[given];
    if (!runtime::run_scalar_code(code_, slots_.data())) return {};
    return {.bytes = slots_[bytes_].integer, .flops = slots_[flops_].integer};
  }

 private:
  std::map<uint32_t, plan::Slot> inputs_;
  runtime::ScalarCode code_;
  std::vector<runtime::ScalarSlot> slots_;
  uint32_t bytes_ = 0;
  uint32_t flops_ = 0;
};

// One reported step may take several of the plan's, which follow each other.
class StepTimer final : public jit::RunObserver {
 public:
  StepTimer(Ledger& ledger, ActivityId activity, std::optional<size_t> listed)
      : ledger_(ledger), activity_(activity), listed_(listed) {}

  void prepare(const std::vector<const jit::Step*>& reported, const std::vector<GraphStep>& described, const ir::Graph& graph,
               const jit::Lowered& lowered) {
    const SymbolSlots symbols = find_symbols(graph, lowered);
    std::unordered_map<const jit::Step*, int32_t> numbers;
    for (size_t i = 0; i < reported.size(); ++i) {
      const jit::Step& step = *reported[i];
      numbers[&step] = static_cast<int32_t>(i);
      steps_.push_back({.activity = described[i].activity, .cost = CostFormula(cost_of(step), symbols)});
      if (!step.is_wait) continue;
      steps_.back().start_step = described[i].sources.at(0);
      steps_.back().device = step.node->results[0]->device;
    }
    for (size_t i = 0; i < lowered.plan.steps.size(); ++i) {
      const auto number = numbers.find(lowered.origins[i]);
      Piece& piece = pieces_.emplace_back(Piece{.step = number != numbers.end() ? number->second : -1});
      for (const plan::BlockId id : lowered.plan.steps[i].releases) piece.released.push_back(lowered.plan.blocks[id].bytes);
    }
    for (const plan::GpuUse& use : lowered.plan.gpus) gpu_arenas_ += static_cast<int64_t>(use.arena_bytes);
  }

  void run_started() override {
    ledger_.begin(activity_);
    started_ = Clock::now();
  }

  void run_ended() override {
    if (Graph* graph = listed_graph()) {
      ++graph->runs;
      graph->seconds += seconds_in(Clock::now() - started_);
    }
    ledger_.end();
  }

  void step_done(size_t index, const plan::Frame& frame, Clock::time_point start, Clock::time_point end) override {
    const int32_t number = pieces_[index].step;
    if (number < 0) return;
    Step& step = steps_[number];
    if (index == 0 || pieces_[index - 1].step != number) step.started = start;
    if (index + 1 < pieces_.size() && pieces_[index + 1].step == number) return;
    // On a GPU it is the stream that waits.
    if (step.device.type == runtime::DeviceType::Cuda) {
      runtime::cuda::gpu(step.device.index).synchronize();
      end = Clock::now();
    }
    Work work = step.cost.evaluate(frame);
    work.step = number;
    work.other_memory = gpu_arenas_;
    for (const plan::Slot bytes : pieces_[index].released) work.other_memory += frame.integer(bytes);
    ledger_.record(step.activity, step.started, end, work);
    if (step.start_step) ledger_.record_flight(steps_[*step.start_step].activity, steps_[*step.start_step].started);
    if (Graph* graph = listed_graph()) graph->steps[number].seconds += seconds_in(end - step.started);
  }

 private:
  struct Step {
    ActivityId activity;
    CostFormula cost;
    // For a wait.
    std::optional<uint32_t> start_step;
    runtime::Device device;
    Clock::time_point started;
  };

  // One of the plan's steps.
  struct Piece {
    int32_t step;
    std::vector<plan::Slot> released;  // the sizes of the blocks that it frees
  };

  Graph* listed_graph() const { return listed_ ? &ledger_.profile.graphs[*listed_] : nullptr; }

  Ledger& ledger_;
  ActivityId activity_;
  std::optional<size_t> listed_;
  std::vector<Step> steps_;
  std::vector<Piece> pieces_;
  int64_t gpu_arenas_ = 0;
  Clock::time_point started_;
};

}  // namespace

std::unique_ptr<jit::RunObserver> GraphInspector::inspect(const ir::Graph& graph, std::span<const jit::Step> steps,
                                                          const jit::Lowered& lowered) {
  if (ledger_.calls.empty()) return nullptr;
  const Timed uncounted(ledger_, ledger_.identify({.kind = Kind::Explaining}));
  std::vector<const jit::Step*> reported;
  std::vector<GraphStep> described;
  Dataflow dataflow;
  for (const jit::Step& step : steps) {
    if (!is_reported(step)) continue;
    Activity activity = describe_step(step);
    activity.sites = ledger_.sites.of(step);
    described.push_back({ledger_.identify(activity), dataflow.add(step, reported.size())});
    reported.push_back(&step);
  }
  const std::optional<size_t> listed = list(graph, steps, described);
  const ActivityId activity =
      listed ? ledger_.profile.graphs[*listed].activity : ledger_.identify({.kind = Kind::Graph, .name = "others"});
  auto timer = std::make_unique<StepTimer>(ledger_, activity, listed);
  timer->prepare(reported, described, graph, lowered);
  return timer;
}

std::optional<size_t> GraphInspector::list(const ir::Graph& graph, std::span<const jit::Step> steps,
                                           const std::vector<GraphStep>& described) {
  Profile& profile = ledger_.profile;
  const ActivityId function = ledger_.calls.back();
  std::string text = to_string(graph);
  for (const GraphStep& step : described) text += fmt::format(" {}", step.activity);
  const std::pair key(function, std::hash<std::string>()(text));
  if (const auto found = listed_.find(key); found != listed_.end()) return found->second;

  const int number = ++graph_counts_[function];
  const Activity call = profile.activities[function];
  if (emitter_ != nullptr) emitter_->emit(function, call.name, number, graph, steps);
  if (profile.graphs.size() == kGraphLimit || listed_steps_ + described.size() > kStepLimit) {
    ++profile.graphs_left_out;
    return std::nullopt;
  }
  listed_steps_ += described.size();
  const Activity activity{.kind = Kind::Graph, .name = fmt::format("{} graph {}", call.name, number), .sites = call.sites};
  profile.graphs.push_back({.function = function,
                            .activity = ledger_.identify(activity),
                            .op_count = std::ssize(graph.nodes),
                            .steps = described,
                            .ranks = {profile.ranks[0].number}});
  return listed_[key] = profile.graphs.size() - 1;
}

}  // namespace weft::explain
