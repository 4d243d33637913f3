// Puts each reduction and store in the first pass that can do it, and picks the values worth keeping between passes.
#include "jit/loops/schedule.h"

#include <algorithm>

namespace weft::jit {
namespace {

// Rows shorter than this spend too much of their time finding their addresses.
constexpr int64_t kShortRow = 128;
constexpr int64_t kLongRow = 4096;
// Multiples of what one turn of any unrolled vector loop covers.
constexpr int64_t kLineTile = 2048;
constexpr int64_t kSquareTile = 64;
constexpr int64_t kLineElements = 16;
// Dearer values are kept. A row is still in the nearest caches, so its loads count as one instruction each.
constexpr int kMostRecomputed = 5;
constexpr int kGatherCost = 16;

void choose_inner_dimensions(Kernel& kernel) {
  kernel.has_rows = true;
  if (kernel.dimensions.empty()) return;
  if (const std::optional<int> transposed = find_transposed(kernel)) {
    for (const int d : {*transposed, kernel.rank() - 1}) kernel.dimensions[d] = {kernel.dimensions[d].size, true, kSquareTile};
    return;
  }
  int64_t length = 1;
  for (int d = kernel.rank() - 1; d >= 0; --d) {
    const int64_t size = estimate(kernel.dimensions[d].size);
    if (d < kernel.rank() - 1 && (d == 0 || length >= kShortRow || length * size > kLongRow)) break;
    kernel.dimensions[d].inner = true;
    length *= size;
  }
  if (kernel.rank() == 1 || length > kLongRow) kernel.dimensions.back().tile = kLineTile;
}

// For each value, the number of passes that must end before it can be computed.
std::vector<int> find_stages(const Kernel& kernel) {
  std::vector<int> stages;
  for (const Value& value : kernel.values) {
    int stage = 0;
    Value::for_each_input(value, [&](ValueId input) { stage = std::max(stage, stages[input]); });
    stages.push_back(value.kind == ValueKind::Reduce ? stage + 1 : stage);
  }
  return stages;
}

// Whether each value changes in the innermost loop of a pass.
std::vector<bool> find_varying(const Kernel& kernel) {
  int innermost = kernel.rank() - 1;
  while (!kernel.dimensions[innermost].inner) --innermost;
  std::vector<bool> varying;
  for (const Value& value : kernel.values) {
    bool varies = value.has_index() && !value.index.strides[innermost].same(0);
    Value::for_each_input(value, [&](ValueId input) { varies = varies || varying[input]; });
    varying.push_back(varies && value.kind != ValueKind::Reduce);
  }
  return varying;
}

// On the CPU a load whose lanes are not neighbours takes a gather, or several shuffles.
int cost_in(const Kernel& kernel, const Value& value, const std::vector<uint64_t>& variation) {
  if (value.kind != ValueKind::Load || kernel.device.type != runtime::DeviceType::Cpu) return cost_of(value);
  const auto varies_by_lane = [&](const Lookup& lookup) { return (variation[lookup.value] >> (kernel.rank() - 1)) != 0; };
  const Size& step = value.index.strides.back();
  return (step.same(0) || step.same(1)) && std::ranges::none_of(value.index.lookups, varies_by_lane) ? 1 : kGatherCost;
}

void choose_keeps(const Kernel& kernel, std::vector<RowPass>& passes) {
  const std::vector<bool> varying = find_varying(kernel);
  std::vector<int> first_pass(kernel.values.size(), -1);
  std::vector<bool> reused(kernel.values.size());
  for (int pass = 0; pass < std::ssize(passes); ++pass) {
    std::vector<ValueId> waiting;
    for (const ValueId id : passes[pass].reductions) waiting.push_back(kernel.values[id].operands[0]);
    for (const Store* store : passes[pass].stores) waiting.push_back(store->value);
    while (!waiting.empty()) {
      const ValueId id = waiting.back();
      waiting.pop_back();
      if (!varying[id] || first_pass[id] == pass) continue;
      reused[id] = first_pass[id] >= 0;
      if (reused[id]) continue;
      first_pass[id] = pass;
      passes[pass].cost += cost_of(kernel.values[id]);
      Value::for_each_input(kernel.values[id], [&](ValueId input) { waiting.push_back(input); });
    }
  }
  const std::vector<uint64_t> variation = find_variation(kernel);
  std::vector<int> costs(kernel.values.size());
  for (ValueId id = 0; id < std::ssize(costs); ++id) {
    if (!varying[id]) continue;
    int cost = cost_in(kernel, kernel.values[id], variation);
    Value::for_each_input(kernel.values[id], [&](ValueId input) { cost += costs[input]; });
    const bool keeps = reused[id] && cost > kMostRecomputed;
    if (keeps) passes[first_pass[id]].keeps.push_back(id);
    costs[id] = keeps ? 1 : std::min(cost, kMostRecomputed + 1);
  }
}

}  // namespace

std::optional<int> find_transposed(const Kernel& kernel) {
  const auto dense_dimension = [&](const Index& index) -> std::optional<int> {
    for (int d = 0; d < kernel.rank() - 1; ++d) {
      if (index.strides[d].same(1) && estimate(index.strides.back()) >= kLineElements) return d;
    }
    return std::nullopt;
  };
  for (const Value& value : kernel.values) {
    if (const std::optional<int> d = value.kind == ValueKind::Load ? dense_dimension(value.index) : std::nullopt) return d;
  }
  for (const Store& store : kernel.stores) {
    if (const std::optional<int> d = dense_dimension(store.index)) return d;
  }
  return std::nullopt;
}

void settle_rows(Kernel& kernel) {
  if (!kernel.has_rows) choose_inner_dimensions(kernel);
  const bool has_inner = std::ranges::any_of(kernel.dimensions, &Dimension::inner);
  for (Store& store : kernel.stores) {
    if (store.kind == StoreKind::Total && !store.per_row) {
      store.value = kernel.add(
          {.kind = ValueKind::Reduce, .dtype = store.memory->dtype, .reduction = store.reduction, .operands = {store.value}});
    }
    store.per_row = store.per_row || store.kind == StoreKind::Total || !has_inner;
  }
}

Schedule schedule(const Kernel& kernel) {
  Schedule result;
  const auto pass = [&](int number) -> RowPass& {
    if (number >= std::ssize(result.passes)) result.passes.resize(number + 1);
    return result.passes[number];
  };
  const std::vector<int> stages = find_stages(kernel);
  for (ValueId id = 0; id < std::ssize(stages); ++id) {
    if (kernel.values[id].kind == ValueKind::Reduce) pass(stages[id] - 1).reductions.push_back(id);
  }
  std::vector<const Store*> in_place;
  for (const Store& store : kernel.stores) {
    if (store.per_row) {
      result.row_stores.push_back(&store);
    } else {
      RowPass& earliest = pass(stages[store.value]);
      (store.in_place ? in_place : earliest.stores).push_back(&store);
    }
  }
  // Every pass may read the old contents.
  for (const Store* store : in_place) result.passes.back().stores.push_back(store);
  if (!result.passes.empty()) choose_keeps(kernel, result.passes);
  return result;
}

}  // namespace weft::jit
