// Starts calls. Each function here either finishes the call or pushes a frame for it, and returns the top of the operands of
// the frame that is then innermost. Either way the result ends up in the slot where the call began.
#pragma once

#include "lang/values/native.h"
#include "lang/vm/stack.h"

namespace weft::lang {

// The function and all its parameters are in the frame's slots, up to `top`.
inline Value* enter_in_place(const Frame& frame, Value* top) {
  for (Value* const end = frame.operands(); top != end; ++top) put(top, Value::unbound());
  push_frame(frame);
  return top;
}

// The callee is at `base`, and its arguments lie above it.
Value* call_on_stack(Value* base, Value* top, const Tuple* keywords);
// The callee is at `base`, with an iterable and a mapping above it.
Value* call_unpacked(Value* base, bool has_mapping);
// Makes the call that `tail_call` or `tail_resume` asked for.
Value* start_tail_call(Value* target, OnReturn on_return);

// As `tail_call`, for a native that advances a generator. At its end the result is `fallback`, or StopIteration if that is
// Unbound.
Value tail_resume(const Value& generator, const Value& sent, const Value& fallback);

[[noreturn]] void reject_initializer_result(Value* instance, const Value& result);

}  // namespace weft::lang
