// A break is met in the middle of an instruction, where no frame can be suspended. So the trace is dropped and made again, this
// time only as far as the step before. Depth, loops, handlers and generators then need no special case.
#include "frontend/tracing/recording/capture.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "frontend/explain/watcher.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/recording/dropped_generators.h"
#include "frontend/tracing/recording/exit_builder.h"
#include "ir/symbolic/walk.h"
#include "lang/values/class.h"
#include "lang/values/collector.h"
#include "lang/values/protocols.h"
#include "lang/vm/generator.h"
#include "runtime/core/interrupts.h"

namespace weft::frontend {
namespace {

// Finds the symbols that a call must supply.
class SymbolFinder {
 public:
  explicit SymbolFinder(ir::Graph& graph) : graph_(graph) {}

  void visit(const Scalar& scalar) {
    if (scalar.is_constant()) return;
    const auto is_visited = [&](const ir::Expression* part) { return visited_.contains(part); };
    ir::walk_upward(scalar.expression(), is_visited, [&](const ir::Expression* part) {
      visited_.insert(part);
      if (part->form == ir::Expression::Form::Symbol && !part->depends_on_data) graph_.scalar_inputs.emplace_back(part);
    });
  }

  void visit(const Layout& layout) {
    for (const Size& size : layout.sizes) visit(size);
    for (const Size& stride : layout.strides) visit(stride);
    visit(layout.offset);
  }

  void visit(const ir::Node& node) {
    for (const ir::Operand& operand : node.operands) {
      visit(operand.layout);
      visit(operand.scalar);
    }
    for (const ir::Buffer* result : node.results) visit(result->layout);
    visit(node.target.layout);
    visit(node.scalar);
  }

 private:
  ir::Graph& graph_;
  std::unordered_set<const ir::Expression*> visited_;
};

void complete(Piece& piece, ir::Graph& graph, Inputs& inputs, const jit::CompileOptions& options) {
  if (!graph.nodes.empty()) {
    piece.has_tensor_ops = true;
    piece.computes = std::ranges::any_of(graph.nodes, [](const ir::Node* node) { return node->kind == ir::NodeKind::Primitive; });
    ir::resolve_symbols(graph);
    find_scalar_inputs(graph);
    for (const Scalar& symbol : graph.scalar_inputs) piece.scalar_inputs.push_back(inputs.slot_of(symbol));
  }
  piece.gathered = inputs.make_room();
  piece.guards = inputs.take_guards();
  if (graph.nodes.empty()) return;
  const Watched compiling(Watcher::Phase::Compiling);
  runtime::run_interruptibly([&] { piece.graph = jit::compile(graph, options); });
}

// The exception may hold symbols, which mean nothing once its trace has ended.
Break break_for_error(lang::Exception& error) {
  const auto* arguments = error.raw_fields()[lang::Exception::kArguments].as_if<lang::Tuple>();
  const auto* text = arguments != nullptr && arguments->size() == 1 ? (*arguments)[0].as_if<lang::Str>() : nullptr;
  Break ending(BreakKind::Error, error.type()->name + (text != nullptr ? ": " + text->text() : ""), lang::call_depth());
  if (auto* traceback = error.raw_fields()[lang::Exception::kTraceback].as_if<lang::List>()) {
    ending.traceback = lang::make_list(traceback->raw_items());
  }
  return ending;
}

// One trace, and how it ended.
class Attempt {
 public:
  Attempt(const lang::FrameImages& frames, const TraceSettings& settings, uint64_t step_limit)
      : inputs(graph, settings.history, settings.dynamic) {
    Trace trace(graph, inputs, settings);
    try {
      record(trace, frames, step_limit, settings.call_epoch);
    } catch (const Break& thrown) {
      obstacle = thrown;
      strictness = trace.latest_break() ? trace.strictness() : modes().raw_fields()[Modes::kStrict];
    } catch (const ir::DependsOnData&) {
      obstacle = trace.latest_break();
      strictness = trace.strictness();
    } catch (const lang::Raised& raised) {
      obstacle = break_for_error(*raised.exception);
    } catch (const Restart& restart) {
      before_retrying = restart.action;
    }
  }

  ir::Graph graph;
  Inputs inputs;
  std::shared_ptr<Piece> piece = std::make_shared<Piece>();
  std::optional<Break> obstacle;
  Value strictness;
  std::function<void()> before_retrying;
  bool drops_older_generator = false;

 private:
  void record(Trace& trace, const lang::FrameImages& frames, uint64_t step_limit, uint64_t call_epoch) {
    const lang::RunOutcome outcome = lang::run_frames(trace.adopt(frames), step_limit, piece->step_count);
    close_dropped_generators();
    drops_older_generator = drops_generator(frames, outcome, call_epoch);
    // A piece that breaks must not serve where breaks are forbidden.
    if (!outcome.suspended.empty()) modes().get(Modes::kStrict);
    build_exit(outcome, trace, inputs, *piece);
  }

  // Those that the last step dropped have `finally` blocks to run, which belong to that step.
  void close_dropped_generators() const {
    try {
      lang::close_abandoned_generators();
    } catch (...) {
      piece->step_count -= std::min<uint64_t>(piece->step_count, 1);
      throw;
    }
  }
};

// How many steps come before the first that drops a generator. Empty where that is the call's return, after which nothing is
// late.
std::optional<uint64_t> steps_before_drop(const Attempt& whole, const lang::FrameImages& frames, const TraceSettings& settings) {
  if (whole.obstacle || !whole.drops_older_generator) return std::nullopt;
  uint64_t keeping = 0;
  uint64_t dropping = whole.piece->step_count;
  while (dropping - keeping > 1) {
    const uint64_t middle = std::midpoint(keeping, dropping);
    (Attempt(frames, settings, middle).drops_older_generator ? dropping : keeping) = middle;
  }
  const bool returns = dropping == whole.piece->step_count && whole.piece->exit.frames.empty();
  return returns ? std::nullopt : std::optional(keeping);
}

}  // namespace

void find_scalar_inputs(ir::Graph& graph) {
  SymbolFinder finder(graph);
  for (const ir::Buffer* input : graph.inputs) finder.visit(input->layout);
  for (const ir::Node* node : graph.nodes) finder.visit(*node);
  for (const Scalar& output : graph.scalar_outputs) finder.visit(output);
}

Captured capture(const lang::FrameImages& frames, const TraceSettings& settings, const jit::CompileOptions& options) {
  // What a trace leaves in cycles may hold on to large tensors.
  lang::Collector::request();
  uint64_t step_limit = UINT64_MAX;
  std::optional<Break> ending;
  std::optional<Premise> premise;
  for (;;) {
    Attempt attempt(frames, settings, step_limit);
    if (attempt.before_retrying) {
      attempt.before_retrying();
      continue;
    }
    if (const std::optional<uint64_t> steps = steps_before_drop(attempt, frames, settings)) {
      step_limit = *steps;
      ending.emplace(BreakKind::DroppedGenerator, "", lang::call_depth());
      premise.reset();
      continue;
    }
    if (!attempt.obstacle) {
      if (!attempt.piece->exit.frames.empty()) attempt.piece->ending = std::move(ending);
      attempt.piece->premise = std::move(premise);
      complete(*attempt.piece, attempt.graph, attempt.inputs, options);
      return {attempt.piece, std::nullopt};
    }
    if (!attempt.strictness.is_none()) attempt.obstacle->raise_error(lang::str(attempt.strictness));
    if (attempt.obstacle->kind == BreakKind::LocalClass || attempt.piece->step_count >= step_limit)
      return {nullptr, attempt.obstacle};
    if (attempt.obstacle->kind == BreakKind::Error) premise = {attempt.inputs.make_room(), attempt.inputs.take_guards()};
    step_limit = attempt.piece->step_count;
    ending = std::move(attempt.obstacle);
  }
}

}  // namespace weft::frontend
