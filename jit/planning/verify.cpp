// New results go to memory of the rehearsal's own. A store in place goes to the real memory, and is then taken back.
#include "jit/planning/verify.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace weft::jit {
namespace {

class Rehearsal {
 public:
  Rehearsal(const Step& step, PlanBuilder& builder)
      : step_(step), builder_(builder), members_(step.members.begin(), step.members.end()) {
    for (const Value& value : step.kernel.values) loaded_.insert(value.memory);
  }

  std::vector<Expectation> run() {
    for (const Store& store : step_.kernel.stores) need(store.origin);
    for (const ir::Node* node : step_.members) {
      if (needed_.erase(node) > 0) perform(*node);
    }
    std::vector<Expectation> expectations;
    for (const Store& store : step_.kernel.stores) {
      expectations.push_back({&store, builder_.save(redirect(outputs_of(*store.origin)[0]))});
    }
    for (auto backup = backups_.rbegin(); backup != backups_.rend(); ++backup)
      builder_.add(builder_.copy(backup->second, backup->first));
    std::ranges::sort(expectations, {}, [](const Expectation& expectation) { return expectation.store->origin->results[0]->id; });
    return expectations;
  }

 private:
  void need(const ir::Node* node) {
    if (!members_.contains(node) || !needed_.insert(node).second) return;
    for (const ir::Operand& operand : node->operands) need_contents(operand.buffer);
    need_contents(node->target.buffer);
  }

  // What the kernel loads is in memory already, and what it was computed from may not be.
  void need_contents(const ir::Buffer* buffer) {
    if (buffer != nullptr && !loaded_.contains(buffer)) need(buffer->producer);
  }

  ir::Operand redirect(ir::Operand operand) {
    if (operand.is_scalar()) return operand;
    const auto shadow = shadows_.find(builder_.memory_of(operand.buffer));
    if (shadow != shadows_.end()) operand.buffer = shadow->second;
    return operand;
  }

  void perform(const ir::Node& node) {
    std::vector<ir::Operand> operands;
    for (const ir::Operand& operand : node.operands) operands.push_back(redirect(operand));
    const ir::Buffer* result = node.results[0];
    if (!node.stores_in_place()) shadows_[result] = builder_.temporary(result->dtype, result->layout, result->device).buffer;
    const ir::Operand output = redirect(outputs_of(node)[0]);
    if (output.buffer == node.target.buffer) backups_.emplace_back(output, builder_.save(output));
    builder_.add(builder_.call(node.operation, operands, {&output, 1}));
  }

  const Step& step_;
  PlanBuilder& builder_;
  std::unordered_set<const ir::Node*> members_;
  std::unordered_set<const ir::Node*> needed_;
  std::unordered_set<const ir::Buffer*> loaded_;
  std::unordered_map<const ir::Buffer*, ir::Buffer*> shadows_;
  std::vector<std::pair<ir::Operand, ir::Operand>> backups_;  // each view, and its copy
};

ir::Operand actual_values(const Store& store, PlanBuilder& builder) {
  if (store.kind == StoreKind::Assign) return outputs_of(*store.origin)[0];
  const ir::Operand& partials = store.finish->operands[0];
  const ir::Operand total = builder.temporary(partials.dtype, store.origin->results[0]->layout, store.memory->device);
  builder.add(builder.call(store.origin->operation, {&partials, 1}, {&total, 1}));
  ir::Operand rounded = builder.temporary(store.origin->results[0]->dtype, total.layout, store.memory->device);
  builder.add(builder.call({.primitive = runtime::Primitive::Pointwise, .function = Function::Copy}, {&total, 1}, {&rounded, 1}));
  return rounded;
}

}  // namespace

std::vector<Expectation> rehearse(const Step& step, PlanBuilder& builder) { return Rehearsal(step, builder).run(); }

void compare_results(std::span<const Expectation> expectations, PlanBuilder& builder) {
  for (const auto& [store, values] : expectations) {
    builder.add(plan::Compare{builder.operand(values), builder.operand(actual_values(*store, builder)), store->origin->source});
  }
}

}  // namespace weft::jit
