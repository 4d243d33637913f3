// The interpreter's two stacks, of frames and of values.
//
// A callee's slots start where its caller had put the callee, so positional arguments need not move. No slot above the top
// holds an object: a push need not release anything, and unwinding can clear a frame without knowing its depth.
#pragma once

#include <algorithm>
#include <new>

#include "lang/bytecode/code.h"
#include "lang/values/function.h"

namespace weft::lang {

// What becomes of a frame's result.
enum class OnReturn : uint8_t {
  Push,
  Drop,
  Initialize,  // it must be None, and the new instance lies beneath the frame
  // For the prelude, where it stands in for a part of the caller's instruction.
  NextItem,  // the caller's Advance pushes it, or jumps if it is the prelude's End
  Retry,     // it replaces the iterable operand, and the instruction runs again
  // For generators. What they yield is always pushed.
  EndLoop,        // the caller's Advance jumps
  EndDelegation,  // the caller's Send jumps, with the result
  StopIteration,  // raised, unless `next` was given a default
  PushUnbound,
};

struct Frame {
  // Of the instruction under way.
  uint32_t position() const { return std::max<ptrdiff_t>(next - code->instructions.data(), 1) - 1; }
  Value* operands() const { return slots + code->variable_end; }
  Value* end() const { return slots + code->frame_size; }

  const Instruction* next;
  Value* slots;
  Code* code;
  Dict* globals;
  OnReturn on_return;
};

struct CallStack {
  static constexpr size_t kDepthLimit = 1000;

  // The first frame is a sentinel, which counts as library code.
  Frame* bottom = nullptr;
  Frame* top = nullptr;
  Frame* frame_limit = nullptr;
  Value* value_limit = nullptr;
  // The outermost frame of the trace under way, if any. A trace must not see the exceptions that older frames are handling.
  Frame* trace_bottom = nullptr;
  Dict* builtins = nullptr;
  // Whether the innermost run can be suspended.
  bool counts_steps = false;
};

inline CallStack call_stack;

void create_call_stack(Dict& builtins);

// `slot` must hold no object.
inline void put(Value* slot, Value value) { new (slot) Value(std::move(value)); }
inline Value take(Value* slot) { return std::move(*slot); }

// Leaves numbers as they are, so it is not for variables.
inline void release(Value* slot) {
  if (!slot->is_object()) return;
  Object* object = slot->object();
  put(slot, Value::unbound());
  object->release();
}

inline void release_range(Value* first, Value* end) {
  while (end != first) release(--end);
}

// Replaces the operands from `first` on by `result`, and returns the new top.
inline Value* replace_operands(Value* first, Value* top, Value result) {
  release_range(first, top);
  put(first, std::move(result));
  return first + 1;
}

inline Code& code_of(Function& function) { return function.get(Function::kCode).as<Code>(); }

[[noreturn]] void raise_stack_overflow();

// Does all of entering a frame that can raise. The frame counts once `push_frame` has been called, with its slots filled.
inline Frame prepare_frame(Value* slots, Function& function, Code& code, OnReturn on_return) {
  if (call_stack.top == call_stack.frame_limit || slots + code.frame_size >= call_stack.value_limit) [[unlikely]] {
    raise_stack_overflow();
  }
  return {code.instructions.data(), slots, &code, &function.get(Function::kModule).as<Module>().globals(), on_return};
}

inline void push_frame(const Frame& frame) { *++call_stack.top = frame; }

// Wherever its operands stand.
inline void discard_top_frame() {
  const Frame& frame = *call_stack.top--;
  release_range(frame.slots - (frame.on_return == OnReturn::Initialize ? 1 : 0), frame.end());
}

}  // namespace weft::lang
