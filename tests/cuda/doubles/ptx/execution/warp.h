// Thirty-two threads, and what an instruction's handler may do with them.
#pragma once

#include <bit>
#include <cstring>

#include "tests/cuda/doubles/ptx/execution/launch.h"

namespace weft::ptx {

class GlobalAccesses;
class SharedMemory;

// What the warps of the running block have in common.
struct Block {
  Launch launch;
  Dimensions index{};
  GlobalAccesses* global = nullptr;
  SharedMemory* shared = nullptr;
  uint32_t arrivals = 0;  // at the latest barrier
  uint32_t votes = 0;
};

// Lanes that are at one instruction.
struct Path {
  uint32_t position = 0;
  LaneMask lanes = 0;
  Flow awaited = Flow::Next;  // Collective or Barrier while they wait
};

// A cp.async that has not been waited for.
struct PendingCopy {
  std::array<std::byte, 16> data;
  uint32_t address;
  uint32_t group;
  uint8_t bytes;
  uint8_t lane;
};

template <typename Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

struct Warp {
  std::array<std::byte*, 2> banks{};  // to which operands are added: the registers, and the constants less one
  LaneMask active = 0;                // in the running instruction
  LaneMask alive = 0;
  const Instruction* instruction = nullptr;
  Block* block = nullptr;
  uint32_t index = 0;
  std::byte* local = nullptr;
  std::vector<Path> paths;
  std::vector<PendingCopy> copies;
  std::array<uint32_t, kLanes> committed_groups{};
  Row spare[2];

  // T is uint32_t or uint64_t.
  template <typename T>
  T* lanes(Operand operand) const {
    return static_cast<T*>(__builtin_assume_aligned(banks[operand % 2] + operand, alignof(Row)));
  }

  // Sets the active lanes. Those that have exited may be overwritten too.
  template <typename T>
  [[gnu::always_inline]] void write(Operand operand, const T (&values)[kLanes]) {
    // If the address of `values` escaped, the compiler would not vectorize the loop that fills it.
    T* const to = reinterpret_cast<T*>(banks[0] + operand);
    const bool is_whole = active == alive;
    std::memcpy(is_whole ? to : reinterpret_cast<T*>(spare), values, sizeof(values));
    if (!is_whole) blend(to, reinterpret_cast<const T*>(spare));
  }
  void blend(uint32_t* to, const uint32_t* values) const;
  void blend(uint64_t* to, const uint64_t* values) const;
  template <typename T>
  [[gnu::always_inline]] void broadcast(Operand operand, T value) {
    T values[kLanes];
    for (T& lane : values) lane = value;
    write(operand, values);
  }

  LaneMask true_lanes(Operand predicate) const;
  uint32_t thread(int lane) const { return index * kLanes + lane; }

  [[noreturn]] void fail(int lane, std::string_view problem) const;
  [[noreturn]] void fail(std::string_view problem) const { fail(std::countr_zero(active), problem); }
};

// Until all its threads have exited or wait at one barrier.
void run_warp(Warp& warp);

Dimensions coordinates_of(uint64_t position, Dimensions sizes);

}  // namespace weft::ptx
