// Sorts the steps by their anchors. A step that stays is its own anchor, and one that moves shares its last dependency's.
#include "jit/fusion/hoist_updates.h"

#include <algorithm>

namespace weft::jit {
namespace {

struct Accesses {
  std::vector<const ir::Buffer*> reads;
  std::vector<const ir::Buffer*> writes;
};

Accesses accesses_of(const Step& step, ir::BufferMap<ir::Uses>& uses) {
  Accesses accesses;
  for (const Value& value : step.kernel.values) {
    if (value.kind == ValueKind::Load) accesses.reads.push_back(value.memory);
  }
  for (const Store& store : step.kernel.stores) accesses.writes.push_back(store.memory);
  if (step.node == nullptr) return accesses;
  for (const ir::Operand& operand : step.node->operands) {
    if (!operand.is_scalar()) accesses.reads.push_back(uses[operand.buffer].memory);
  }
  for (const ir::Buffer* result : step.node->results) accesses.writes.push_back(uses[result].memory);
  return accesses;
}

// One that fills part of a temporary would bring that to life early.
bool is_update(const Step& step) {
  return step.node == nullptr &&
         std::ranges::all_of(step.kernel.stores, [](const Store& store) { return store.memory->producer == nullptr; });
}

}  // namespace

void hoist_updates(std::vector<Step>& steps, ir::BufferMap<ir::Uses>& uses) {
  ir::BufferMap<size_t> last_write;
  ir::BufferMap<size_t> last_access;
  size_t last_check = 0;
  std::vector<std::pair<size_t, size_t>> order;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto [reads, writes] = accesses_of(steps[i], uses);
    size_t anchor = is_update(steps[i]) ? last_check : i;
    for (const ir::Buffer* memory : reads) anchor = std::max(anchor, last_write[memory]);
    for (const ir::Buffer* memory : writes) anchor = std::max(anchor, last_access[memory]);
    for (const ir::Buffer* memory : reads) last_access[memory] = std::max(last_access[memory], anchor);
    for (const ir::Buffer* memory : writes) last_access[memory] = last_write[memory] = anchor;
    if (steps[i].is_check()) last_check = i;
    order.emplace_back(anchor, i);
  }
  std::ranges::sort(order);
  std::vector<Step> sorted;
  for (const auto& [anchor, i] : order) sorted.push_back(std::move(steps[i]));
  steps = std::move(sorted);
}

}  // namespace weft::jit
