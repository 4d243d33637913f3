// Picks the memory to reuse, the stores that bypass the caches, and the arrays to fetch ahead.
#include "jit/cpu/traffic.h"

#include <algorithm>

#include "runtime/core/threads.h"

namespace weft::jit {
namespace {

// Smaller arrays are near at hand.
constexpr int64_t kFewestFetchedElements = 4096;
// A few times what one core's own caches hold.
constexpr int64_t kCachedBytesPerThread = 4 << 20;
constexpr int64_t kMostCachedBytes = 32 << 20;
constexpr size_t kLeastBypassingVector = 32;
constexpr int64_t kFewestRealignedVectors = 16;

bool has_ragged_rows(const Kernel& kernel, int lanes) {
  return kernel.rank() > 1 && !ir::exact_quotient(kernel.dimensions.back().size, lanes);
}

bool is_stream(const Index& index, const Kernel& kernel) {
  return index.lookups.empty() && ir::same(index.strides, ir::contiguous_layout(kernel.sizes()).strides);
}

bool can_reuse(const Value& load, const Store& store, const Kernel& kernel) {
  const auto reads_elsewhere = [&](const Value& other) { return other.memory == load.memory && !other.index.same(store.index); };
  return load.kind == ValueKind::Load && load.memory->producer != nullptr &&
         size_of(load.dtype) == size_of(store.memory->dtype) && std::ranges::none_of(kernel.values, reads_elsewhere) &&
         std::ranges::count(kernel.stores, load.memory, &Store::memory) == 0;
}

// Only the last pass is past all loads of an element.
std::vector<Reuse> find_reuses(const Kernel& kernel, const RowPass& last) {
  std::vector<Reuse> reuses;
  for (const Store* store : last.stores) {
    if (store->kind != StoreKind::Assign || std::ranges::count(kernel.stores, store->memory, &Store::memory) > 1) continue;
    for (const Value& value : kernel.values) {
      if (can_reuse(value, *store, kernel)) reuses.push_back({value.memory, store->memory});
    }
  }
  return reuses;
}

// A gather waits for stores that bypass the caches to drain, which makes it ten times slower.
bool gathers(const Kernel& kernel) {
  return std::ranges::any_of(kernel.values, [](const Value& value) {
    if (value.kind != ValueKind::Load) return false;
    const Size& step = value.index.strides.back();
    return !step.same(1) && (!step.same(0) || !value.index.lookups.empty());
  });
}

// Such stores must be aligned, as those to new memory are if each row is whole vectors. Otherwise the pass must start each row
// with part of a vector, which would upset its sums and its scratch memory if it had any.
bool can_align(const Store& store, const Kernel& kernel, const RowPass& last, int lanes) {
  const Dimension& dimension = kernel.dimensions.back();
  if (!has_ragged_rows(kernel, lanes)) return true;
  return dimension.inner && estimate(dimension.size) >= kFewestRealignedVectors * lanes && last.reductions.empty() &&
         std::ranges::count(last.stores, &store) > 0;
}

bool should_bypass(const Store& store, const Kernel& kernel, int lanes) {
  const size_t size = size_of(store.memory->dtype);
  const int64_t cached_bytes = std::min(kMostCachedBytes, kCachedBytesPerThread * runtime::thread_count());
  return store.kind == StoreKind::Assign && !store.in_place && !gathers(kernel) && store.index.offset.same(0) &&
         lanes * size >= kLeastBypassingVector && estimate(ir::element_count(kernel.sizes()) * size) >= cached_bytes;
}

// Each stream goes to the pass with the most arithmetic to hide it behind.
void add_fetch(TrafficPlan& plan, const Schedule& schedule, const Stream& stream) {
  size_t best = 0;
  const auto slack = [&](size_t pass) { return schedule.passes[pass].cost / static_cast<double>(1 + plan.fetches[pass].size()); };
  for (size_t pass = 0; pass < plan.fetches.size(); ++pass) {
    if (std::ranges::count(plan.fetches[pass], stream.memory, &Stream::memory) > 0) return;
    if (slack(pass) > slack(best)) best = pass;
  }
  plan.fetches[best].push_back(stream);
}

}  // namespace

TrafficPlan plan_traffic(const Kernel& kernel, const Schedule& schedule, int lanes) {
  TrafficPlan plan;
  if (schedule.passes.empty()) return plan;
  plan.reuses = find_reuses(kernel, schedule.passes.back());
  plan.fetches.resize(schedule.passes.size());
  if (estimate(ir::element_count(kernel.sizes())) < kFewestFetchedElements) return plan;
  for (const Value& value : kernel.values) {
    if (value.kind == ValueKind::Load && is_stream(value.index, kernel)) add_fetch(plan, schedule, {value.memory, &value.index});
  }
  for (const Store& store : kernel.stores) {
    if (store.per_row || !is_stream(store.index, kernel)) continue;
    if (should_bypass(store, kernel, lanes) && can_align(store, kernel, schedule.passes.back(), lanes) &&
        std::ranges::count(plan.reuses, store.memory, &Reuse::result) == 0) {
      plan.bypassing.push_back(&store);
      plan.realigns = has_ragged_rows(kernel, lanes);
    } else {
      add_fetch(plan, schedule, {store.memory, &store.index});
    }
  }
  return plan;
}

}  // namespace weft::jit
