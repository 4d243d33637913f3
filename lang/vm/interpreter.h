// The loop that runs frames.
#pragma once

#include "lang/vm/stack.h"

namespace weft::lang {

// For a run that may stop part of the way.
struct Steps {
  uint64_t limit;
  uint64_t& taken;
  // It does not suspend while a frame above this one is running. Null for no such bound.
  const Frame* deepest = nullptr;
  bool has_started = false;
  // The top of the operands, once the limit is reached. The frames are then still on the stack.
  Value* suspended_top = nullptr;
};

// Runs the frames from `entry` up until `entry` is left. `top` is the top of the innermost frame's operands. With `thrown`, that
// frame starts by raising it.
void run(Frame* entry, Value* top, Steps* steps = nullptr, Ref<Exception> thrown = nullptr);

// Finishes a call from native code, which may have pushed `entry`, and takes its result from `target`.
inline Value run_to_result(Value* target, Frame* entry, Value* top) {
  if (call_stack.top >= entry) run(entry, top);
  return take(target);
}

}  // namespace weft::lang
