// Replays the steps against a best-fit allocator.
#include "jit/planning/memory.h"

#include <algorithm>
#include <map>

namespace weft::jit {
namespace {

using namespace runtime::plan;

constexpr size_t kAlignment = 64;
// What cuBLASLt's fastest kernels want.
constexpr size_t kGpuAlignment = 256;

bool is_on_gpu(const Block& block) { return block.device.type == runtime::DeviceType::Cuda; }

class Arena {
 public:
  size_t take(size_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) return grow(bytes);
    const auto [start, length] = *best;
    gaps_.erase(best);
    if (length > bytes) gaps_[start + bytes] = length - bytes;
    return start;
  }

  void give_back(size_t start, size_t bytes) {
    if (const auto next = gaps_.extract(start + bytes)) bytes += next.mapped();
    const auto gap = gaps_.emplace(start, bytes).first;
    if (gap == gaps_.begin()) return;
    const auto previous = std::prev(gap);
    if (previous->first + previous->second != start) return;
    previous->second += bytes;
    gaps_.erase(gap);
  }

  size_t size() const { return size_; }

 private:
  size_t grow(size_t bytes) {
    const bool ends_free = !gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_;
    const size_t start = ends_free ? gaps_.extract(std::prev(gaps_.end())).key() : size_;
    // No machine has that much, so a run fails to allocate it. A sum that wrapped around might succeed.
    size_ = std::clamp(start + bytes, size_, size_t{1} << 62);
    return start;
  }

  std::map<size_t, size_t> gaps_;  // lengths by start
  size_t size_ = 0;
};

std::vector<BlockId> blocks_of(const Action& action) {
  std::vector<BlockId> blocks;
  if (const auto* launch = std::get_if<Launch>(&action)) {
    for (const Argument& argument : launch->arguments) blocks.push_back(argument.block);
  } else if (const auto* on_gpu = std::get_if<GpuLaunch>(&action)) {
    for (const Argument& argument : on_gpu->arguments) blocks.push_back(argument.block);
  } else if (const auto* call = std::get_if<Call>(&action)) {
    for (const Operand& operand : call->inputs) blocks.push_back(operand.block);
    for (const Operand& operand : call->outputs) blocks.push_back(operand.block);
  } else if (const auto* start = std::get_if<Start>(&action)) {
    blocks = {start->call.inputs[0].block, start->call.outputs[0].block};
  } else if (const auto* wait = std::get_if<Wait>(&action)) {
    blocks = {wait->operand, wait->result};
  } else if (const auto* read = std::get_if<Read>(&action)) {
    blocks = {read->element.block};
  } else if (const auto* compare = std::get_if<Compare>(&action)) {
    blocks = {compare->expected.block, compare->actual.block};
  }
  return blocks;
}

struct Life {
  size_t first;
  size_t last;
};

std::vector<Life> find_lives(const Plan& plan) {
  const size_t end = plan.steps.size() - 1;
  std::vector<Life> lives(plan.blocks.size(), {end, 0});
  const auto use = [&](const Action& action, size_t step) {
    for (const BlockId id : blocks_of(action)) lives[id] = {std::min(lives[id].first, step), std::max(lives[id].last, step)};
  };
  for (size_t step = 0; step <= end; ++step) use(plan.steps[step].action, step);
  for (const Undo& undo : plan.undos) use(undo.call, end);
  return lives;
}

// On the host, the extra line keeps arrays whose sizes are powers of two from falling into the same cache sets.
size_t arena_bytes(const Plan& plan, BlockId id) {
  const auto bytes = static_cast<size_t>(plan.initial_slots[plan.blocks[id].bytes].integer);
  if (is_on_gpu(plan.blocks[id])) return (bytes + kGpuAlignment) / kGpuAlignment * kGpuAlignment;
  return (bytes + 2 * kAlignment - 1) / kAlignment * kAlignment;
}

// Takes up an offer if the operand dies in the step and the result, which is like it, is born there.
void hand_over(Plan& plan, Step& step, const Handover& offer) {
  const Block& operand = plan.blocks[offer.operand];
  Block& result = plan.blocks[offer.result];
  const auto has = [](const std::vector<BlockId>& blocks, BlockId id) { return std::ranges::count(blocks, id) > 0; };
  if (operand.kind != result.kind || operand.bytes != result.bytes || operand.device != result.device) return;
  if (!has(step.allocates, offer.result) || !has(step.releases, offer.operand) || has(step.allocates, offer.operand)) return;
  std::erase(step.allocates, offer.result);
  std::erase(step.releases, offer.operand);
  if (result.kind == Block::Kind::Arena) {
    result.place = operand.place;
  } else {
    step.handovers.push_back(offer);
  }
}

}  // namespace

void plan_memory(Plan& plan, const Offers& offers) {
  // Outputs that no step writes are allocated here, after their sizes are computed.
  plan.steps.push_back({.action = Compute{}});
  const std::vector<Life> lives = find_lives(plan);
  for (BlockId id = 0; id < lives.size(); ++id) {
    const Block::Kind kind = plan.blocks[id].kind;
    if (kind == Block::Kind::Input || kind == Block::Kind::Constant) continue;
    plan.steps[lives[id].first].allocates.push_back(id);
    if (kind != Block::Kind::Output) plan.steps[std::max(lives[id].first, lives[id].last)].releases.push_back(id);
  }
  // By the device's index, which is -1 for the host.
  std::map<int8_t, Arena> arenas{{-1, {}}};
  for (const Block& block : plan.blocks) {
    if (is_on_gpu(block)) arenas.try_emplace(block.device.index);
  }
  const auto arena_of = [&](BlockId id) -> Arena& { return arenas[plan.blocks[id].device.index]; };
  const auto is_in_arena = [&](BlockId id) { return plan.blocks[id].kind == Block::Kind::Arena; };
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    Step& step = plan.steps[number];
    for (auto [entry, end] = offers.equal_range(number); entry != end; ++entry) hand_over(plan, step, entry->second);
    for (const BlockId id : step.allocates) {
      if (is_in_arena(id)) plan.blocks[id].place = arena_of(id).take(arena_bytes(plan, id));
    }
    for (const BlockId id : step.releases) {
      if (is_in_arena(id)) arena_of(id).give_back(plan.blocks[id].place, arena_bytes(plan, id));
    }
    std::erase_if(step.allocates, is_in_arena);
    std::erase_if(step.releases, is_in_arena);
  }
  plan.arena_bytes = arenas.extract(-1).mapped().size();
  for (const auto& [index, arena] : arenas) plan.gpus.push_back({{runtime::DeviceType::Cuda, index}, arena.size()});
}

}  // namespace weft::jit
