// Lanes that diverge become paths. The earliest path runs first, and paths that meet become one again.
#include "tests/cuda/doubles/ptx/execution/warp.h"

#include <fmt/core.h>
#include <immintrin.h>

#include "tests/cuda/doubles/ptx/decoding/lexer.h"

namespace weft::ptx {
namespace {

// Warps and blocks run one after another, so one that spins until another has written something would never end.
constexpr uint64_t kMostBranches = uint64_t{1} << 28;

LaneMask lanes_equal_to(const uint32_t* values, uint32_t wanted) {
  LaneMask mask = 0;
  for (int lane = 0; lane < kLanes; lane += 8) {
    const __m256i equal =
        _mm256_cmpeq_epi32(_mm256_load_si256(reinterpret_cast<const __m256i*>(values + lane)), _mm256_set1_epi32(int(wanted)));
    mask |= LaneMask(_mm256_movemask_ps(_mm256_castsi256_ps(equal))) << lane;
  }
  return mask;
}

// The active lanes whose partners have all arrived or exited.
LaneMask ready_lanes(const Warp& warp, const Instruction& instruction) {
  const uint32_t* masks = warp.lanes<uint32_t>(instruction.last_operand());
  LaneMask ready = 0;
  for (LaneMask rest = warp.active; rest != 0;) {
    const int lane = std::countr_zero(rest);
    const LaneMask mask = masks[lane];
    const LaneMask alike = lanes_equal_to(masks, mask) & warp.active;
    rest &= ~alike;
    for_each_lane(alike & ~mask,
                  [&](int other) { warp.fail(other, fmt::format("the mask {:#010x} lacks the calling lane", mask)); });
    if ((mask & warp.alive & ~warp.active) != 0) continue;
    for_each_lane(mask & warp.active & ~alike, [&](int other) {
      warp.fail(lane, fmt::format("the mask {:#010x} names lane {}, whose own is {:#010x}", mask, other, masks[other]));
    });
    ready |= alike;
  }
  return ready;
}

class Scheduler {
 public:
  explicit Scheduler(Warp& warp) : warp_(warp), code_(warp.block->launch.program->code.data()) {}

  void run() {
    while (const Path* earliest = earliest_runnable()) {
      const uint32_t position = earliest->position;
      LaneMask lanes = 0;
      const Instruction* next_path = nullptr;
      std::erase_if(warp_.paths, [&](const Path& path) {
        if (path.position == position) lanes |= path.lanes;
        if (path.position > position && (next_path == nullptr || code_ + path.position < next_path))
          next_path = code_ + path.position;
        return path.position == position;
      });
      follow(code_ + position, lanes, next_path);
    }
    check_waiting_paths();
  }

 private:
  const Path* earliest_runnable() const {
    const Path* earliest = nullptr;
    for (const Path& path : warp_.paths) {
      if (path.awaited == Flow::Next && (earliest == nullptr || path.position < earliest->position)) earliest = &path;
    }
    return earliest;
  }

  void park(const Instruction* at, LaneMask lanes, Flow awaited = Flow::Next) {
    if (lanes != 0) warp_.paths.push_back({static_cast<uint32_t>(at - code_), lanes, awaited});
  }

  void follow(const Instruction* at, LaneMask lanes, const Instruction* stop) {
    Warp& warp = warp_;
    while (at != stop) {
      const Instruction& instruction = *at++;
      LaneMask active = lanes;
      if (instruction.guard != kNoOperand) {
        active &= warp.true_lanes(instruction.guard) ^ (instruction.is_guard_negated ? kAllLanes : 0);
        if (active == 0) continue;
      }
      warp.active = active;
      warp.instruction = &instruction;
      if (instruction.flow == Flow::Next) [[likely]] {
        instruction.run(warp, instruction);
      } else if (instruction.flow == Flow::Branch) {
        if (++branches_ > kMostBranches) warp.fail("the loop does not end: it may wait for another warp or block");
        if (active != warp.alive) return park(at, lanes & ~active), park(code_ + instruction.offset, active);
        at = code_ + instruction.offset;
      } else if (const LaneMask stopped = synchronize(instruction); stopped != 0) {
        return park(at, lanes & ~stopped);
      }
    }
    park(at, lanes);
  }

  // Returns the lanes that do not go on to the next instruction.
  LaneMask synchronize(const Instruction& instruction) {
    LaneMask stopped = warp_.active;
    if (instruction.flow == Flow::Exit) {
      warp_.alive &= ~stopped;
      for (Path& path : warp_.paths) {
        if (path.awaited == Flow::Collective) path.awaited = Flow::Next;
      }
      return stopped;
    }
    if (instruction.flow == Flow::Collective) {
      warp_.active = ready_lanes(warp_, instruction);
      stopped &= ~warp_.active;
      if (warp_.active != 0) instruction.run(warp_, instruction);
    }
    park(&instruction, stopped, instruction.flow);
    return stopped;
  }

  void check_waiting_paths() {
    for (const Path& path : warp_.paths) {
      if (path.awaited != Flow::Collective) continue;
      warp_.instruction = code_ + path.position;
      const int lane = std::countr_zero(path.lanes);
      const LaneMask mask = warp_.lanes<uint32_t>(warp_.instruction->last_operand())[lane];
      warp_.fail(lane, fmt::format("the mask {:#010x} names lane {}, which does not take part", mask,
                                   std::countr_zero(mask & warp_.alive & ~path.lanes)));
    }
  }

  Warp& warp_;
  const Instruction* code_;
  uint64_t branches_ = 0;
};

}  // namespace

void Warp::blend(uint32_t* to, const uint32_t* values) const {
  for (int lane = 0; lane < kLanes; lane += 8) {
    const __m256i signs =
        _mm256_sllv_epi32(_mm256_set1_epi32(int(active >> lane)), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
    auto* place = reinterpret_cast<float*>(to + lane);
    const __m256 fresh = _mm256_loadu_ps(reinterpret_cast<const float*>(values + lane));
    _mm256_store_ps(place, _mm256_blendv_ps(_mm256_load_ps(place), fresh, _mm256_castsi256_ps(signs)));
  }
}

void Warp::blend(uint64_t* to, const uint64_t* values) const {
  for (int lane = 0; lane < kLanes; lane += 4) {
    const __m256i signs = _mm256_sllv_epi64(_mm256_set1_epi64x(active >> lane), _mm256_setr_epi64x(63, 62, 61, 60));
    auto* place = reinterpret_cast<double*>(to + lane);
    const __m256d fresh = _mm256_loadu_pd(reinterpret_cast<const double*>(values + lane));
    _mm256_store_pd(place, _mm256_blendv_pd(_mm256_load_pd(place), fresh, _mm256_castsi256_pd(signs)));
  }
}

LaneMask Warp::true_lanes(Operand predicate) const {
  const auto* values = reinterpret_cast<const float*>(lanes<uint32_t>(predicate));
  LaneMask mask = 0;
  for (int lane = 0; lane < kLanes; lane += 8) mask |= LaneMask(_mm256_movemask_ps(_mm256_load_ps(values + lane))) << lane;
  return mask;
}

void Warp::fail(int lane, std::string_view problem) const {
  const Program& program = *block->launch.program;
  const auto describe = [](Dimensions at) { return fmt::format("({}, {}, {})", at[0], at[1], at[2]); };
  throw Error(fmt::format("kernel {}, PTX line {} `{}`, block {}, thread {}: {}", program.name, instruction->line,
                          text_of_line(program.text, instruction->line), describe(block->index),
                          describe(coordinates_of(thread(lane), block->launch.block)), problem));
}

void run_warp(Warp& warp) { Scheduler(warp).run(); }

Dimensions coordinates_of(uint64_t position, Dimensions sizes) {
  if (position < sizes[0]) return {static_cast<uint32_t>(position), 0, 0};
  const uint64_t row = position / sizes[0];
  return {static_cast<uint32_t>(position % sizes[0]), static_cast<uint32_t>(row % sizes[1]),
          static_cast<uint32_t>(row / sizes[1])};
}

}  // namespace weft::ptx
