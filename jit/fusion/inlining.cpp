// Weighs computing a value again against storing and loading it.
#include "jit/fusion/inlining.h"

#include <algorithm>

namespace weft::jit {
namespace {

using runtime::Primitive;

// About what a store and a load of one vector cost once the array has left the nearest caches.
constexpr int kCheapCost = 8;
// A GPU does far more arithmetic for each byte that it moves: enough for an activation function.
constexpr int kCheapCostOnGpu = 48;
// A loop that reads under this fraction of a result computes those elements itself, whatever they cost.
constexpr int64_t kSparseRead = 16;
constexpr int64_t kLargeLoop = 16384;
constexpr int64_t kManyRepeats = 8;

// A loop computes a value that is constant along its rows, if that takes at most this much and a row is this many times longer.
// It then need not wait for the small kernel that is the value's home.
constexpr int kMostRowCost = 64;
constexpr int64_t kElementsPerRowCost = 8;

bool is_empty(const ir::Layout& layout) {
  return std::ranges::any_of(layout.sizes, [](const Size& size) { return size.same(0); });
}

bool is_broadcast(const ir::Layout& layout) {
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d].same(0) && !layout.sizes[d].same(1)) return true;
  }
  return false;
}

bool repeats_elements(const Index& index) {
  return index.lookups.empty() && std::ranges::any_of(index.strides, [](const Size& stride) { return stride.same(0); });
}

bool is_negligible_per_row(int cost, const Index& index, const Kernel& kernel) {
  return cost <= kMostRowCost && kernel.rank() > 1 && index.lookups.empty() && index.strides.back().same(0) &&
         estimate(kernel.dimensions.back().size) >= cost * kElementsPerRowCost;
}

// A division that a large loop would repeat for each of its rows, as it would that of a column's mean.
bool is_wasteful_to_repeat(const ir::Buffer& buffer, int cost, const Index& index, const Kernel& kernel) {
  if (cost < cost_of(Function::Divide) || kernel.device.type != runtime::DeviceType::Cpu) return false;
  if (!repeats_elements(index) || index.strides.back().same(0)) return false;
  const int64_t count = estimate(ir::element_count(buffer.layout.sizes));
  return estimate(ir::element_count(kernel.sizes())) >= std::max(kLargeLoop, kManyRepeats * count);
}

// The number of different positions that `index` takes.
int64_t estimate_reach(const Index& index, const Kernel& kernel) {
  int64_t count = 1;
  for (int d = 0; d < kernel.rank(); ++d) {
    if (!index.strides[d].same(0) || !index.lookups.empty()) count *= estimate(kernel.dimensions[d].size);
  }
  return count;
}

}  // namespace

bool is_elementwise(const ir::Node& node) {
  return node.is(Primitive::Pointwise) || node.is(Primitive::Iota) || node.is(Primitive::Gather);
}

bool is_generated(const ir::Node& node) {
  if (!is_elementwise(node) && !node.is(Primitive::Reduce) && !node.is(Primitive::Write)) return false;
  if (std::ranges::any_of(node.operands, [](const ir::Operand& operand) { return is_empty(operand.layout); })) return false;
  return !is_elementwise(node) || !is_empty(node.results[0]->layout);
}

bool reads_all_once(const ir::Buffer& buffer, const Index& index, const Kernel& kernel) {
  return index.lookups.empty() && !repeats_elements(index) && ir::covers({kernel.sizes(), index.strides, index.offset}, buffer);
}

void Inlining::defer(const ir::Node& node) {
  State state{
      .elementwise = true, .pending = true, .cheap = !node.is(Primitive::Gather), .cost = cost_of(node.operation.function)};
  state.full_cost = state.cost;
  for (const ir::Operand& operand : node.operands) {
    if (operand.is_scalar()) continue;
    const State& input = states[operand.buffer];
    state.full_cost = std::min(state.full_cost + input.full_cost, kMostRowCost + 1);
    if (input.pending) state.depth = std::max(state.depth, input.depth + 1);
    if (is_broadcast(operand.layout)) continue;
    const ir::Buffer* source = input.cheap ? input.source : operand.buffer;
    if (input.cheap) state.cost += input.cost;
    if (source == nullptr) continue;
    const Size offset = operand.layout.offset + (input.cheap ? input.offset : Size(0));
    if (state.source != nullptr && (state.source != source || !state.offset.same(offset))) state.cheap = false;
    state.source = source;
    state.offset = offset;
  }
  const bool is_on_gpu = node.results[0]->device.type == runtime::DeviceType::Cuda;
  if (state.cost > (is_on_gpu ? kCheapCostOnGpu : kCheapCost)) state.cheap = false;
  states[node.results[0]] = state;
}

bool Inlining::should_compute(const ir::Buffer& buffer, const Index& index, const Kernel& kernel) {
  const State& state = states[&buffer];
  if (!state.elementwise) return false;
  for (const ir::Operand& operand : buffer.producer->operands) {
    if (!operand.is_scalar() && states[operand.buffer].overwritten) return false;
  }
  if (!state.pending && is_negligible_per_row(state.full_cost, index, kernel)) return true;
  if (is_wasteful_to_repeat(buffer, state.cost, index, kernel)) return false;
  if (state.in_memory) return state.cheap && state.source == nullptr;
  if (state.cheap) return true;
  const Size count = ir::element_count(buffer.layout.sizes);
  const bool repeats = repeats_elements(index) && !count.same(1);
  if (!repeats && estimate_reach(index, kernel) * kSparseRead <= estimate(count)) return true;
  if (!state.pending) return false;
  return (uses[&buffer].count() == 1 && !repeats) || reads_all_once(buffer, index, kernel);
}

}  // namespace weft::jit
