// Random plans through the memory planner: whatever a step, a collective under way or an undo needs is there, and its own.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "jit/planning/memory.h"

namespace weft::jit {
namespace {

using namespace runtime::plan;
using Kind = Block::Kind;

constexpr std::array<int64_t, 7> kSizes{0, 1, 64, 200, 256, 1000, 4096};

template <class T>
T below(T limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(0, limit));
}

Operand view(BlockId block) { return {.block = block}; }
Call copy(BlockId from, BlockId to) { return {.inputs = {view(from)}, .outputs = {view(to)}}; }

// A planned plan, and what each step needs, which is noted as the steps are made and not read back from them.
class Case {
 public:
  Case() {
    for (const int64_t bytes : kSizes) plan.initial_slots.push_back({bytes});
    plan.blocks.push_back({.kind = Kind::Constant});
    for (int left = *rc::gen::inRange(0, 60); left > 0; --left) add_step();
    while (!under_way_.empty()) wait();
    // The planner adds a last step. An undo can run as late as that.
    needs.emplace_back();
    for (int left = below(3); left > 0; --left) {
      const BlockId saved = old_block();
      plan.undos.push_back({0, copy(saved, kNoBlock)});
      needs.back().insert(saved);
    }
    plan_memory(plan, offers);
  }

  bool was_offered(size_t step, BlockId operand, BlockId result) const {
    const auto [first, end] = offers.equal_range(step);
    return std::any_of(first, end, [&](const auto& o) { return o.second.operand == operand && o.second.result == result; });
  }

  Plan plan;
  Offers offers;
  std::vector<std::set<BlockId>> needs;

 private:
  // Mostly a recent one, so that lives are short and memory is reused.
  BlockId old_block() {
    const auto count = static_cast<BlockId>(plan.blocks.size());
    return count - 1 - below(below(4) == 0 ? count : std::min(count, 3U));
  }

  BlockId new_block(Block like) {
    constexpr std::array kKinds{Kind::Arena, Kind::Arena, Kind::Arena, Kind::Dynamic, Kind::Output, Kind::Input};
    if (like.kind == Kind::Constant || below(2) == 0) like.kind = kKinds[below(kKinds.size())];
    if (below(2) == 0) like.bytes = below<Slot>(kSizes.size());
    if (below(4) == 0) {
      like.device = below(2) == 0 ? runtime::Device{} : runtime::Device{runtime::DeviceType::Cuda, static_cast<int8_t>(below(2))};
    }
    plan.blocks.push_back(like);
    return plan.blocks.size() - 1;
  }

  void add(Action action, std::set<BlockId> blocks) {
    for (const Wait& transfer : under_way_) blocks.insert({transfer.operand, transfer.result});
    plan.steps.push_back({.action = std::move(action)});
    needs.push_back(std::move(blocks));
  }

  void wait() {
    const auto chosen = under_way_.begin() + below(std::ssize(under_way_));
    add(*chosen, {});
    under_way_.erase(chosen);
  }

  void add_step() {
    const BlockId a = old_block();
    const BlockId b = old_block();
    const int choice = below(8);
    if (choice == 0) return under_way_.empty() ? add(Compute{}, {}) : wait();
    if (choice == 1) return add(Read{view(a)}, {a});
    if (choice == 2) return add(Compare{view(a), view(b)}, {a, b});
    const BlockId result = below(5) == 0 ? old_block() : new_block(plan.blocks[a]);
    if (choice == 3) {
      under_way_.push_back({.operand = a, .result = result});
      return add(Start{.call = copy(a, result)}, {});
    }
    const BlockId second = below(2) == 0 ? result : new_block(plan.blocks[b]);
    for (int left = below(4); left > 0; --left) {
      offers.emplace(plan.steps.size(), Handover{below(2) == 0 ? a : b, below(2) == 0 ? result : second});
    }
    const std::vector<Argument> arguments{{a}, {b}, {result}, {second}};
    const Call call{.inputs = {view(a), view(b)}, .outputs = {view(result), view(second)}};
    const std::array<Action, 3> actions{Launch{.arguments = arguments}, GpuLaunch{.arguments = arguments}, call};
    add(actions[below(actions.size())], {a, b, result, second});
  }

  std::vector<Wait> under_way_;
};

size_t end_of(const Plan& plan, const Block& block) { return block.place + plan.initial_slots[block.bytes].integer; }

RC_GTEST_PROP(MemoryPlanner, ArenaBlocksAreAlignedWithinTheirArena, ()) {
  const Plan plan = Case().plan;
  for (const Block& block : plan.blocks) {
    if (block.kind != Kind::Arena) continue;
    const bool is_on_gpu = block.device.type == runtime::DeviceType::Cuda;
    const auto gpu = std::ranges::find(plan.gpus, block.device, &GpuUse::device);
    RC_ASSERT(is_on_gpu == (gpu != plan.gpus.end()));
    RC_ASSERT(block.place % (is_on_gpu ? 256 : 64) == 0U);
    RC_ASSERT(end_of(plan, block) <= (is_on_gpu ? gpu->arena_bytes : plan.arena_bytes));
  }
}

RC_GTEST_PROP(MemoryPlanner, LiveBlocksOverlapOnlyInAnOfferedHandover, ()) {
  const Case planned;
  const Plan& plan = planned.plan;
  std::map<BlockId, std::pair<size_t, size_t>> lives;
  for (size_t step = 0; step < planned.needs.size(); ++step) {
    for (const BlockId id : planned.needs[step]) {
      if (plan.blocks[id].kind == Kind::Arena) lives.try_emplace(id, step, step).first->second.second = step;
    }
  }
  const auto hands_over = [&](BlockId from, BlockId to) {
    const size_t step = lives[to].first;
    return lives[from].second == step && planned.was_offered(step, from, to) && plan.blocks[from].place == plan.blocks[to].place;
  };
  for (const auto& [i, life] : lives) {
    for (const auto& [j, other] : lives) {
      const Block &a = plan.blocks[i], &b = plan.blocks[j];
      if (i >= j || a.device != b.device || life.second < other.first || other.second < life.first) continue;
      if (a.place < end_of(plan, b) && b.place < end_of(plan, a)) RC_ASSERT(hands_over(i, j) || hands_over(j, i));
    }
  }
}

RC_GTEST_PROP(MemoryPlanner, OtherBlocksExistWhileNeededAndOnlyOutputsRemain, ()) {
  const Case planned;
  const Plan& plan = planned.plan;
  const auto is_own = [&](BlockId id) { return plan.blocks[id].kind == Kind::Dynamic || plan.blocks[id].kind == Kind::Output; };
  std::set<BlockId> live;
  std::set<BlockId> born;
  const auto allocate = [&](BlockId id) { RC_ASSERT(is_own(id) && born.insert(id).second && live.insert(id).second); };
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const Step& step = plan.steps[number];
    for (const auto& [operand, result] : step.handovers) {
      const Block &from = plan.blocks[operand], &to = plan.blocks[result];
      RC_ASSERT(planned.was_offered(number, operand, result) && live.contains(operand));
      RC_ASSERT(from.bytes == to.bytes && from.device == to.device);
      allocate(result);
    }
    std::ranges::for_each(step.allocates, allocate);
    for (const BlockId id : planned.needs.at(number)) RC_ASSERT(!is_own(id) || live.contains(id));
    for (const Handover& handover : step.handovers) RC_ASSERT(live.erase(handover.operand) == 1U);
    for (const BlockId id : step.releases) RC_ASSERT(live.erase(id) == 1U);
  }
  for (BlockId id = 0; id < plan.blocks.size(); ++id) RC_ASSERT(live.contains(id) == (plan.blocks[id].kind == Kind::Output));
}

RC_GTEST_PROP(MemoryPlanner, AChainOfAnyLengthNeedsRoomForTwoBlocksOrWithHandoversOne, (bool hands_over)) {
  const BlockId length = *rc::gen::inRange<BlockId>(2, 50);
  Plan plan{.initial_slots = {{1 << 20}}, .blocks = std::vector<Block>(length + 1)};
  plan.blocks[kNoBlock].kind = Kind::Constant;
  Offers offers;
  for (BlockId id = 0; id < length; ++id) {
    if (hands_over) offers.emplace(id, Handover{id, id + 1});
    plan.steps.push_back({.action = copy(id, id + 1)});
  }
  plan_memory(plan, offers);
  RC_ASSERT((plan.arena_bytes >> 20) == (hands_over ? 1U : 2U));
}

}  // namespace
}  // namespace weft::jit
