// Takes nodes in program order. Elementwise ones wait until something needs them; any other becomes a fragment, which joins a
// kernel that it shares data with or starts a new one. Steps are totally ordered at all times, and a fragment only joins a step
// that is, or can move, after all that it depends on. So there are no cycles to look for.
#include "jit/fusion/fuse.h"

#include <algorithm>
#include <deque>

#include "jit/fusion/fragment.h"
#include "jit/fusion/merge.h"
#include "jit/fusion/reductions.h"

namespace weft::jit {
namespace {

using runtime::Primitive;

// Bounds the recursion of inlining.
constexpr int kLongestPendingChain = 48;
constexpr size_t kMostCandidates = 6;
// A kernel this small goes as early as it can, so that waiting for it keeps no large one from growing.
constexpr int64_t kSmallKernel = 16384;

// A step appended at the end takes a new first number. One slipped in after another keeps that one's, with a new second number.
using Position = std::pair<int, int>;

struct Task {
  Step step;
  Position position;
  bool has_dependents = false;
};

struct Traffic {
  Task* writer = nullptr;
  std::vector<Task*> readers;  // since the last store in place
};

class Fuser {
 public:
  explicit Fuser(ir::Graph& graph) : graph_(graph), inlining_(graph) {}

  std::vector<Step> run() {
    for (const ir::Node* node : std::vector(graph_.nodes)) visit(*node, true);
    return live_steps();
  }

 private:
  Inlining::State& state(const ir::Buffer* buffer) { return inlining_.states[buffer]; }
  const ir::Buffer* memory_of(const ir::Buffer* buffer) { return inlining_.uses[buffer].memory; }

  void visit(const ir::Node& node, bool may_chunk) {
    if (node.is(Primitive::Empty)) return;
    if (node.stores_in_place()) prepare_overwrite(node);
    if (!is_generated(node)) return add_call(node);
    if (node.is(Primitive::Write)) return add_kernel(node, assignment_root(node, memory_of(node.target.buffer)));
    if (node.is(Primitive::Reduce)) return add_reduction(node, may_chunk);
    const ir::Buffer* result = node.results[0];
    inlining_.defer(node);
    if (inlining_.uses[result].is_output) require_in_memory(result);
    if (state(result).depth >= kLongestPendingChain) give_home(result);
  }

  void give_home(const ir::Buffer* buffer) {
    if (state(buffer).pending) add_kernel(*buffer->producer, assignment_root(*buffer->producer, buffer));
  }

  void require_in_memory(const ir::Buffer* buffer) {
    give_home(buffer);
    state(buffer).in_memory = true;
  }

  // Whatever reads the old contents gets its place now, since it cannot be computed afterwards.
  void prepare_overwrite(const ir::Node& node) {
    const ir::Buffer* target = node.target.buffer;
    require_in_memory(target);
    const auto is_pending = [&](const ir::Node* reader) { return is_elementwise(*reader) && state(reader->results[0]).pending; };
    const auto& readers = inlining_.uses[target].readers;
    // The new values first: they bring most of those readers along into one kernel.
    if (!node.operands[0].is_scalar() && std::ranges::any_of(readers, is_pending)) give_home(node.operands[0].buffer);
    for (auto reader = readers.rbegin(); reader != readers.rend(); ++reader) {
      if (is_pending(*reader)) give_home((*reader)->results[0]);
    }
    state(target).overwritten = true;
  }

  void add_reduction(const ir::Node& node, bool may_chunk) {
    std::optional<ChunkedReduction> chunked = may_chunk ? chunk_reduction(node, graph_) : std::nullopt;
    if (!chunked) return add_kernel(node, row_reduction_root(node));
    add_kernel(node, std::move(chunked->root));
    for (const ir::Node* finish : chunked->finish) {
      inlining_.uses[finish->operands[0].buffer].memory = finish->operands[0].buffer;
      visit(*finish, false);
    }
  }

  void add_call(const ir::Node& node) {
    for (const ir::Operand& operand : node.operands) {
      if (!operand.is_scalar()) require_in_memory(operand.buffer);
    }
    Task* task = &tasks_.emplace_back(Task{.step = {.node = &node}, .position = end()});
    for (const ir::Operand& operand : node.operands) {
      if (!operand.is_scalar()) note_read(task, memory_of(operand.buffer));
    }
    for (const ir::Buffer* result : node.results) note_write(task, memory_of(result));
    if (ir::is_check(node) || node.is(Primitive::Collective)) barrier_ = task->position;
  }

  void add_kernel(const ir::Node& node, Root root) {
    root.loops.device = node.results[0]->device;
    std::optional<Fragment> fragment =
        build_fragment(node, std::move(root), inlining_, [&](const ir::Buffer* buffer) { give_home(buffer); });
    if (!fragment) return add_call(node);
    Task* task = place(*fragment);
    for (const ir::Buffer* buffer : fragment->loaded) {
      if (traffic_[memory_of(buffer)].writer != task) state(buffer).in_memory = true;
      note_read(task, memory_of(buffer));
    }
    for (const Store& store : fragment->kernel.stores) note_write(task, store.memory);
    task->step.members.insert(task->step.members.end(), fragment->members.begin(), fragment->members.end());
  }

  Task* place(const Fragment& fragment) {
    const Kernel& kernel = fragment.kernel;
    const std::vector<Task*> dependencies = find_dependencies(kernel);
    const Position earliest = dependencies.empty() ? barrier_ : std::max(barrier_, dependencies[0]->position);
    // Such as an optimizer's step counts.
    const bool is_lone_number = dependencies.empty() && kernel.rank() == 0;
    const bool is_small = is_small_kernel(kernel);
    for (Task* task : is_lone_number ? lone_numbers_ : find_candidates(kernel, dependencies)) {
      if (is_small && task->position.first > earliest.first) continue;
      const bool must_move = task->position < earliest;
      if ((must_move && task->has_dependents) || !try_merge(task->step.kernel, kernel)) continue;
      if (must_move) task->position = end();
      return task;
    }
    Task* task = &tasks_.emplace_back(Task{.step = {.kernel = kernel}, .position = is_small ? after(earliest) : end()});
    if (is_lone_number) lone_numbers_ = {task};
    return task;
  }

  // One that is the first to store into a large temporary is not, since it brings all of that to life.
  bool is_small_kernel(const Kernel& kernel) {
    const auto is_small = [](const ir::Sizes& sizes) { return estimate(ir::element_count(sizes)) <= kSmallKernel; };
    return is_small(kernel.sizes()) && std::ranges::all_of(kernel.stores, [&](const Store& store) {
             return store.memory->producer == nullptr || traffic_[store.memory].writer != nullptr ||
                    is_small(store.memory->layout.sizes);
           });
  }

  // The latest comes first.
  std::vector<Task*> find_dependencies(const Kernel& kernel) {
    std::vector<Task*> tasks;
    for (const Value& value : kernel.values) {
      if (value.kind == ValueKind::Load) tasks.push_back(traffic_[value.memory].writer);
    }
    for (const Store& store : kernel.stores) {
      const Traffic& traffic = traffic_[store.memory];
      tasks.push_back(traffic.writer);
      tasks.insert(tasks.end(), traffic.readers.begin(), traffic.readers.end());
    }
    std::erase(tasks, nullptr);
    std::ranges::sort(tasks, std::greater(), &Task::position);
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
    return tasks;
  }

  // Kernels that it depends on, then those that last read the arrays that it streams through.
  std::vector<Task*> find_candidates(const Kernel& kernel, const std::vector<Task*>& dependencies) {
    std::vector<Task*> candidates;
    const auto consider = [&](Task* task) {
      if (task->step.node != nullptr || candidates.size() == kMostCandidates) return;
      if (std::ranges::find(candidates, task) == candidates.end()) candidates.push_back(task);
    };
    std::ranges::for_each(dependencies, consider);
    for (const Value& value : kernel.values) {
      if (value.kind != ValueKind::Load || traffic_[value.memory].readers.empty()) continue;
      const bool streams = std::ranges::none_of(value.index.strides, [](const Size& stride) { return stride.same(0); });
      if (streams) consider(traffic_[value.memory].readers.back());
    }
    return candidates;
  }

  static void depend(const Task* task, Task* earlier) {
    if (earlier != nullptr && earlier != task) earlier->has_dependents = true;
  }

  void note_read(Task* task, const ir::Buffer* memory) {
    Traffic& traffic = traffic_[memory];
    depend(task, traffic.writer);
    if (traffic.readers.empty() || traffic.readers.back() != task) traffic.readers.push_back(task);
  }

  void note_write(Task* task, const ir::Buffer* memory) {
    Traffic& traffic = traffic_[memory];
    depend(task, traffic.writer);
    for (Task* reader : traffic.readers) depend(task, reader);
    traffic = {.writer = task};
    state(memory).pending = false;
  }

  Position end() { return {++clock_, 0}; }
  Position after(const Position& position) { return {position.first, ++clock_}; }

  // Only now is it known which results some later step loads.
  std::vector<Step> live_steps() {
    std::vector<Task*> order;
    for (Task& task : tasks_) order.push_back(&task);
    std::ranges::sort(order, std::greater(), &Task::position);
    ir::BufferMap<bool> needed;
    for (const ir::Buffer* input : graph_.inputs) needed[input] = true;
    for (const ir::Node* node : graph_.nodes) {
      for (const ir::Buffer* result : node->results) {
        if (inlining_.uses[result].is_output) needed[memory_of(result)] = true;
      }
    }
    std::vector<Step> steps;
    for (Task* task : order) {
      if (prune(task->step, needed)) steps.push_back(std::move(task->step));
    }
    std::ranges::reverse(steps);
    return steps;
  }

  bool prune(Step& step, ir::BufferMap<bool>& needed) {
    if (step.node != nullptr) {
      for (const ir::Operand& operand : step.node->operands) {
        if (!operand.is_scalar()) needed[memory_of(operand.buffer)] = true;
      }
      return true;
    }
    Kernel& kernel = step.kernel;
    std::erase_if(kernel.stores, [&](const Store& store) { return !needed[store.memory]; });
    kernel.remove_unused_values();
    kernel.coalesce();
    for (const Value& value : kernel.values) {
      if (value.kind == ValueKind::Load) needed[value.memory] = true;
    }
    return !kernel.stores.empty();
  }

  ir::Graph& graph_;
  Inlining inlining_;
  std::deque<Task> tasks_;
  ir::BufferMap<Traffic> traffic_;
  std::vector<Task*> lone_numbers_;  // the latest kernel of such numbers, if there is one
  // Nothing moves ahead of a check or a read of data, on which it may rely, or ahead of a collective, which it would delay.
  Position barrier_;
  int clock_ = 0;
};

}  // namespace

std::vector<Step> fuse(ir::Graph& graph) { return Fuser(graph).run(); }

}  // namespace weft::jit
