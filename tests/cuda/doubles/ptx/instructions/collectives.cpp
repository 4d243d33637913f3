// Barriers, and what the lanes of a warp do together. The last operand of each collective is its mask.
#include <fmt/core.h>

#include "tests/cuda/doubles/ptx/execution/shared_memory.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

// Sets each active lane's destination from the lanes that take part with it.
template <typename Compute>
void for_each_group(Warp& warp, const Instruction& instruction, Compute compute) {
  const uint32_t* masks = warp.lanes<uint32_t>(instruction.last_operand());
  for (LaneMask rest = warp.active; rest != 0;) {
    const LaneMask group = masks[std::countr_zero(rest)] & warp.active;
    compute(group);
    rest &= ~group;
  }
}

void set_lanes(Warp& warp, Operand operand, LaneMask lanes, uint32_t value) {
  for_each_lane(lanes, [to = warp.lanes<uint32_t>(operand), value](int lane) { to[lane] = value; });
}

void synchronize_warp(Warp& warp, const Instruction& instruction) {
  for_each_group(warp, instruction, [&](LaneMask group) { warp.block->shared->synchronize_lanes(warp, group); });
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

template <Shuffle kMode>
void shuffle(Warp& warp, const Instruction& instruction) {
  const auto operand = [&](int index) { return warp.lanes<uint32_t>(instruction.operands[index]); };
  const uint32_t* values = operand(2);
  const uint32_t* distances = operand(3);
  const uint32_t* limits = operand(4);
  const uint32_t* masks = operand(5);
  const LaneMask active = warp.active;
  uint32_t sources[kLanes];
  uint32_t in_range[kLanes];
  LaneMask strays = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int distance = static_cast<int>(distances[lane] & 31);
    const int segment = static_cast<int>(limits[lane] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>(limits[lane] & 31) & ~segment);
    int source = (lane & segment) | (distance & ~segment);
    if (kMode == Shuffle::Up) source = lane - distance;
    if (kMode == Shuffle::Down) source = lane + distance;
    if (kMode == Shuffle::Butterfly) source = lane ^ distance;
    const bool is_in_range = kMode == Shuffle::Up ? source >= limit : source <= limit;
    sources[lane] = is_in_range ? source : lane;
    in_range[lane] = to_bits(is_in_range);
    strays |= (~(masks[lane] & active) >> sources[lane] & 1) << lane;
  }
  for_each_lane(strays & active, [&](int lane) {
    warp.fail(lane, fmt::format("the shuffle reads lane {}, which does not take part", sources[lane]));
  });
  uint32_t results[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) results[lane] = values[sources[lane]];
  warp.write(instruction.operands[0], results);
  warp.write(instruction.operands[1], in_range);
}

template <typename Decide>
Handler voting(Decide) {
  return [](Warp& warp, const Instruction& instruction) {
    const LaneMask ayes = warp.true_lanes(instruction.operands[1]);
    for_each_group(warp, instruction, [&](LaneMask group) {
      set_lanes(warp, instruction.operands[0], group, to_bits(Decide{}(ayes & group, group)));
    });
  };
}

template <typename T, bool kAll>
void match(Warp& warp, const Instruction& instruction) {
  T values[kLanes];
  std::memcpy(values, warp.lanes<T>(instruction.operands[2]), sizeof(values));
  for_each_group(warp, instruction, [&](LaneMask group) {
    for_each_lane(group, [&](int lane) {
      LaneMask equal = 0;
      for (int other = 0; other < kLanes; ++other) equal |= LaneMask{values[other] == values[lane]} << other;
      equal &= group;
      warp.lanes<uint32_t>(instruction.operands[0])[lane] = kAll && equal != group ? 0 : equal;
      warp.lanes<uint32_t>(instruction.operands[1])[lane] = to_bits(equal == group);
    });
  });
}

template <typename Combine>
Handler reducing(Combine) {
  return [](Warp& warp, const Instruction& instruction) {
    const uint32_t* values = warp.lanes<uint32_t>(instruction.operands[1]);
    for_each_group(warp, instruction, [&](LaneMask group) {
      uint32_t total = values[std::countr_zero(group)];
      for_each_lane(group & (group - 1), [&](int lane) { total = Combine{}(total, values[lane]); });
      set_lanes(warp, instruction.operands[0], group, total);
    });
  };
}

Handler take_vote(Statement& s) {
  if (s.take("all")) return voting([](LaneMask ayes, LaneMask group) { return ayes == group; });
  if (s.take("any")) return voting([](LaneMask ayes, LaneMask) { return ayes != 0; });
  if (s.take("uni")) return voting([](LaneMask ayes, LaneMask group) { return ayes == 0 || ayes == group; });
  if (s.take("ballot")) return voting([](LaneMask ayes, LaneMask) { return ayes; });
  s.reject();
}

Handler take_reduction(Statement& s, bool is_signed) {
  if (s.take("add")) return reducing([](uint32_t a, uint32_t b) { return a + b; });
  if (s.take("and")) return reducing([](uint32_t a, uint32_t b) { return a & b; });
  if (s.take("or")) return reducing([](uint32_t a, uint32_t b) { return a | b; });
  if (s.take("xor")) return reducing([](uint32_t a, uint32_t b) { return a ^ b; });
  if (is_signed && s.take("min")) return reducing([](int32_t a, int32_t b) { return std::min(a, b); });
  if (is_signed && s.take("max")) return reducing([](int32_t a, int32_t b) { return std::max(a, b); });
  if (s.take("min")) return reducing([](uint32_t a, uint32_t b) { return std::min(a, b); });
  if (s.take("max")) return reducing([](uint32_t a, uint32_t b) { return std::max(a, b); });
  s.reject();
}

Handler take_shuffle(Statement& s) {
  constexpr Handler kModes[] = {shuffle<Shuffle::Up>, shuffle<Shuffle::Down>, shuffle<Shuffle::Butterfly>,
                                shuffle<Shuffle::Index>};
  const std::optional<int> mode = s.take_one_of({"up", "down", "bfly", "idx"});
  if (!mode) s.reject();
  return kModes[*mode];
}

Handler take_match(Statement& s, bool is_wide) {
  if (s.take("any")) return is_wide ? match<uint64_t, false> : match<uint32_t, false>;
  if (s.take("all")) return is_wide ? match<uint64_t, true> : match<uint32_t, true>;
  s.reject();
}

template <typename Decide>
Handler tallying(Decide) {
  return [](Warp& warp, const Instruction& instruction) {
    warp.broadcast(instruction.operands[0], to_bits(Decide{}(warp.block->votes, warp.block->arrivals)));
  };
}

Handler take_tally(Statement& s) {
  if (s.take("popc")) return tallying([](uint32_t votes, uint32_t) { return votes; });
  if (s.take("and")) return tallying([](uint32_t votes, uint32_t voters) { return votes == voters; });
  if (s.take("or")) return tallying([](uint32_t votes, uint32_t) { return votes != 0; });
  s.reject();
}

}  // namespace

// Barriers for a part of the block, which name a count of threads, are unknown.
void decode_barrier(Statement& s) {
  s.ignore({"cta", "aligned"});
  if (s.take("warp") && s.take("sync")) return emit_collective(s, synchronize_warp, {}, {}, s.term(0));
  if (s.take("sync") && s.terms.size() == 1) {
    s.emit(nullptr, {}, {}).flow = Flow::Barrier;
  } else if (s.take("red") && s.terms.size() == 3) {
    const Operand vote = s.source(s.term(2), type_of<bool>());
    s.emit(take_tally(s), {s.destination(s.term(0), s.take_type())}, {vote}).flow = Flow::Barrier;
  } else {
    s.reject();
  }
}

void decode_collective(Statement& s) {
  const std::string_view name = s.name();
  const Type type = s.take_type();
  std::vector<Operand> destinations{s.destination(s.term(0), {})};
  if (name == "activemask") {
    s.emit([](Warp& warp, const Instruction& instruction) { warp.broadcast(instruction.operands[0], warp.active); }, destinations,
           {});
    return;
  }
  if (!s.take("sync")) s.reject();
  std::vector<Operand> sources;
  for (size_t i = s.leading_terms; i + 1 < s.terms.size(); ++i)
    sources.push_back(s.source(s.term(i), name == "vote" ? type_of<bool>() : type));
  if (name == "vote") return emit_collective(s, take_vote(s), destinations, sources, s.terms.back());
  if (name == "redux")
    return emit_collective(s, take_reduction(s, type.kind == Type::Signed), destinations, sources, s.terms.back());
  destinations.push_back(s.destination(s.leading_terms == 2 ? s.term(1) : Term{.kind = Term::Sink}, {}));
  emit_collective(s, name == "shfl" ? take_shuffle(s) : take_match(s, type.bytes == 8), destinations, sources, s.terms.back());
}

}  // namespace weft::ptx
