// A compiled graph as plain data: blocks of memory, and the steps that fill them. Every number is a slot, so static and dynamic
// sizes look alike.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/kernels/primitive.h"
#include "runtime/plan/scalar_code.h"

namespace weft::runtime::plan {

using Slot = uint32_t;
using BlockId = uint32_t;

// The first block of every plan, whose address is zero.
inline constexpr BlockId kNoBlock = 0;

struct Block {
  enum class Kind : uint8_t {
    Input,     // number `place` of the call's inputs
    Output,    // number `place` of the call's outputs
    Arena,     // at offset `place` in the run's arena on its device
    Dynamic,   // allocated when its size is known
    Constant,  // `contents`
  };

  Kind kind = Kind::Arena;
  Device device;
  size_t place = 0;
  Slot bytes = 0;  // unless it is an Input or a Constant
  std::shared_ptr<const std::string> contents;
};

// A view of a block, or a number repeated.
struct Operand {
  enum class Kind : uint8_t { View, Integer, Real };

  Kind kind = Kind::View;
  DType dtype = DType::Float32;
  Device device;  // the host, for a number
  BlockId block = kNoBlock;
  Slot start = 0;  // a view's offset in elements, or the number
  std::vector<Slot> sizes;
  std::vector<Slot> strides;
};

// Does rows `begin` to `end` of a kernel's work. Each argument is a pointer, an int64 or a double.
using KernelFunction = void (*)(const void* arguments, int64_t begin, int64_t end, int64_t chunk, void* scratch);

// The block's address plus the slot.
struct Argument {
  BlockId block = kNoBlock;
  Slot slot = 0;
};

struct Launch {
  uint32_t kernel = 0;
  std::vector<Argument> arguments;
  Slot rows = 0;
  Slot row_length = 0;
  int64_t element_cost = 1;  // roughly, in vector instructions
  Slot scratch_bytes = 0;    // for each thread
  // Where this holds more than zero, the rows are cut into exactly that many calls, whatever the thread count.
  Slot chunks = 0;
};

// The function that each of a plan's programs defines. Each of its parameters is a pointer, an int64 or a double.
inline constexpr const char* kGpuKernelName = "weft_kernel";

struct GpuLaunch {
  uint32_t program = 0;
  Device device;
  std::vector<Argument> arguments;
  Slot blocks = 0;
  int threads = 1;
};

struct Call {
  Operation operation;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  bool is_static = false;  // no size or stride changes between runs

  Device device() const { return outputs.empty() ? inputs[0].device : outputs[0].device; }
};

// Sets a collective going. Its `call` has the operand first, and one output.
struct Start {
  Call call;
  Device device;
  size_t transfer = 0;
};

// Both blocks are in use until then.
struct Wait {
  size_t transfer = 0;
  BlockId operand = kNoBlock;
  BlockId result = kNoBlock;
};

struct Compute {
  ScalarCode code;
};

// Copies one element into a slot.
struct Read {
  Operand element;
  Slot slot = 0;
  bool as_real = false;
};

// Fails unless the slot is true.
struct Require {
  Slot slot = 0;
};

// Waits for the checks that GPUs have been given, and fails if one of those did. Until then a run goes on as if all held.
struct Confirm {};

// Throws Mismatch unless two views agree up to rounding.
struct Compare {
  Operand expected;
  Operand actual;
  int64_t source = 0;
};

struct Mismatch {
  int64_t source = 0;
  std::string message;
};

// Thrown where a check fails after the run has communicated, so that it cannot be taken back.
struct LateFailure {
  int64_t source = 0;
  std::optional<int64_t> index;  // that was out of range
};

using Action = std::variant<Launch, GpuLaunch, Call, Start, Wait, Compute, Read, Require, Confirm, Compare>;

// A step's result takes the memory of an operand that dies there.
struct Handover {
  BlockId operand = kNoBlock;
  BlockId result = kNoBlock;
};

struct Step {
  Action action;
  int64_t source = 0;  // the place in the script, for a step that may fail or communicate
  std::vector<Handover> handovers;
  std::vector<BlockId> allocates;  // before the action
  std::vector<BlockId> releases;   // after it
};

// Puts back what step `step` overwrote in an input, should a later one fail.
struct Undo {
  size_t step = 0;
  Call call;
};

struct GpuUse {
  Device device;
  size_t arena_bytes = 0;
};

struct Plan {
  std::vector<ScalarSlot> initial_slots;
  std::vector<Slot> scalar_inputs;
  std::vector<Slot> scalar_outputs;
  std::vector<Block> blocks;
  size_t arena_bytes = 0;    // on the host
  std::vector<GpuUse> gpus;  // each that holds a block, by index
  size_t transfer_count = 0;
  std::vector<KernelFunction> kernels;
  std::vector<std::string> programs;  // see runtime/cuda/programs.h
  std::vector<Step> steps;
  std::vector<Undo> undos;  // in the order in which they must run
  // No earlier step stores into an input or communicates, so until this one Ctrl-C may drop a run.
  size_t first_lasting_step = 0;
};

}  // namespace weft::runtime::plan
