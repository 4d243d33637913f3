// A kernel in the form that runs: its callees inlined, and each instruction a function over a warp's 32 lanes.
#pragma once

#include "tests/cuda/doubles/ptx/interpreter.h"

namespace weft::ptx {

inline constexpr int kLanes = 32;
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

enum class Space : uint8_t { Generic, Global, Shared, Local, Constant, Parameter };

// The windows of the generic address space. Only shared memory has other addresses of its own, which fit in 32 bits.
inline constexpr int kWindowBits = 56;
inline constexpr uint64_t kSharedWindow = kReservedAddresses + (uint64_t{1} << kWindowBits) + (uint64_t{1} << 30);
inline constexpr uint64_t kLocalWindow = kReservedAddresses + (uint64_t{2} << kWindowBits);
inline constexpr uint64_t kVariableWindow = kReservedAddresses + (uint64_t{3} << kWindowBits);
inline constexpr uint64_t kConstantWindow = kReservedAddresses + (uint64_t{4} << kWindowBits);
inline constexpr uint64_t kParameterWindow = kReservedAddresses + (uint64_t{5} << kWindowBits);
inline bool is_in_window(uint64_t address, uint64_t window) { return address >> kWindowBits == window >> kWindowBits; }

// A register has 32 or 64 bits for each lane. A predicate is all ones or all zeros, and a narrower value may have any bits above
// it.
struct alignas(64) Row {
  uint32_t lanes[kLanes];
};

// An even operand is an offset in bytes into the warp's registers, and an odd one is one more than an offset into the constants.
// Until registers are placed, an even one is twice the register's number.
using Operand = uint32_t;
inline constexpr Operand kNoOperand = ~Operand{0};
inline bool is_register(Operand operand) { return operand % 2 == 0; }

struct Warp;
struct Instruction;
using Handler = void (*)(Warp&, const Instruction&);

enum class Flow : uint8_t {
  Next,
  Branch,  // to `offset`
  Exit,
  Collective,  // waits for the lanes that its last operand names
  Barrier,     // waits for the block, and counts the votes in its last operand if it has any
};

struct Instruction {
  Handler run = nullptr;
  Operand guard = kNoOperand;
  Flow flow = Flow::Next;
  bool is_guard_negated = false;
  uint8_t destinations = 0;  // they come first
  uint8_t operand_count = 0;
  std::array<Operand, 15> operands{};
  int line = 0;

  // For those that reach memory.
  int64_t offset = 0;
  uint32_t site = 0;  // numbers them
  Space space = Space::Generic;

  // For those whose `run` sets how the host rounds, and calls another handler.
  uint16_t float_mode = 0;
  Handler inner = nullptr;

  Operand last_operand() const { return operands[operand_count - 1]; }
};

// Each shared variable has a range of addresses to itself, so that leaving one is noticed.
inline constexpr int kSharedRegionBits = 20;
struct SharedRegion {
  uint32_t address = 0;
  uint32_t bytes = 0;
  uint32_t start = 0;  // in the block's storage
};
inline constexpr size_t kDynamicRegion = 1;  // No address is valid in region 0.

enum class Special : uint8_t {
  Thread,
  BlockSize,
  Block,
  GridSize,
  Lane,
  Warp,
  LanesEqual,
  LanesBelow,
  LanesUpTo,
  LanesAbove,
  LanesFrom,
  DynamicShared
};
struct SpecialRegister {
  Special kind = Special::Thread;
  int axis = 0;
  Operand operand = 0;
};

struct Program {
  std::string_view name;
  std::string_view text;  // the whole module's
  std::span<const Allocation> variables;

  std::vector<Instruction> code;
  std::vector<Row> constants;
  std::vector<SpecialRegister> specials;  // set as a warp starts
  size_t register_rows = 0;
  uint32_t sites = 0;
  size_t local_bytes = 0;  // for each thread

  std::vector<SharedRegion> shared_regions{kDynamicRegion + 1};
  uint32_t static_shared_bytes = 0;
  int shared_grain = 16;  // the narrowest access that may reach shared memory
  bool has_fence = false;
};

inline size_t round_up(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace weft::ptx
