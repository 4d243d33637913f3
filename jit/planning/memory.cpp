// Replays the steps against a best-fit allocator.
#include "jit/planning/memory.h"

#include <algorithm>
#include <map>

namespace weft::jit {
namespace {

using namespace runtime::plan;

constexpr size_t kAlignment = 64;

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
    size_ = start + bytes;
    return start;
  }

  std::map<size_t, size_t> gaps_;  // lengths by start
  size_t size_ = 0;
};

std::vector<BlockId> blocks_of(const Action& action) {
  std::vector<BlockId> blocks;
  if (const auto* launch = std::get_if<Launch>(&action)) {
    for (const Launch::Argument& argument : launch->arguments) blocks.push_back(argument.block);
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

}  // namespace

void plan_memory(Plan& plan, const Handovers& handovers) {
  // Outputs that no step writes are allocated here, after their sizes are computed.
  plan.steps.push_back({.action = Compute{}});
  const std::vector<Life> lives = find_lives(plan);
  std::vector<std::vector<BlockId>> births(plan.steps.size());
  std::vector<std::vector<BlockId>> deaths(plan.steps.size());
  for (BlockId id = 0; id < lives.size(); ++id) {
    const Block::Kind kind = plan.blocks[id].kind;
    const size_t first = lives[id].first;
    const size_t last = std::max(first, lives[id].last);
    if (kind == Block::Kind::Output || kind == Block::Kind::Dynamic) plan.steps[first].allocates.push_back(id);
    if (kind == Block::Kind::Dynamic) plan.steps[last].releases.push_back(id);
    if (kind != Block::Kind::Arena) continue;
    births[first].push_back(id);
    deaths[last].push_back(id);
  }
  // The extra line keeps arrays whose sizes are powers of two from falling into the same cache sets.
  const auto bytes_of = [&](BlockId id) {
    return (static_cast<size_t>(plan.initial_slots[plan.blocks[id].bytes].integer) + 2 * kAlignment - 1) / kAlignment *
           kAlignment;
  };
  Arena arena;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    for (auto [entry, end] = handovers.equal_range(step); entry != end; ++entry) {
      const auto [operand, result] = entry->second;
      if (std::ranges::count(births[step], result) == 0 || std::ranges::count(deaths[step], operand) == 0) continue;
      if (lives[operand].first == step || bytes_of(operand) != bytes_of(result)) continue;
      plan.blocks[result].place = plan.blocks[operand].place;
      std::erase(births[step], result);
      std::erase(deaths[step], operand);
    }
    for (const BlockId id : births[step]) plan.blocks[id].place = arena.take(bytes_of(id));
    for (const BlockId id : deaths[step]) arena.give_back(plan.blocks[id].place, bytes_of(id));
  }
  plan.arena_bytes = arena.size();
}

}  // namespace weft::jit
