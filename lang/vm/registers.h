// What the handlers of instructions work on. They are all inlined into the loop, which keeps this in machine registers.
#pragma once

#include "lang/vm/stack.h"

namespace weft::lang {

// An exception that an instruction raises without the cost of a C++ throw.
struct PendingRaise {
  Ref<Exception> exception;
  // It has passed through this frame before, so the traceback has the frame already.
  bool is_repeat = false;
};

#define WEFT_INLINE [[gnu::always_inline]] inline
#define WEFT_HANDLER(name) WEFT_INLINE void execute_##name([[maybe_unused]] Registers& vm, [[maybe_unused]] const Instruction& it)

struct Registers {
  WEFT_INLINE void push(Value value) { put(top++, std::move(value)); }
  WEFT_INLINE Value pop() { return take(--top); }
  WEFT_INLINE void drop(size_t count = 1) {
    for (; count > 0; --count) release(--top);
  }
  WEFT_INLINE void replace(size_t count, Value result) {
    drop(count);
    push(std::move(result));
  }
  WEFT_INLINE const Value& constant(const Instruction& it) const { return frame->code->constants[it.operand]; }
  WEFT_INLINE Str* name(const Instruction& it) const { return &constant(it).as<Str>(); }
  WEFT_INLINE NameCache& cache(const Instruction& it) const { return frame->code->name_caches[it.operand]; }
  WEFT_INLINE void jump(const Instruction& it) { next = frame->code->instructions.data() + it.operand; }

  // Goes on in whichever frame is now the innermost.
  WEFT_INLINE void resume(Value* new_top) {
    frame = call_stack.top;
    next = frame->next;
    slots = frame->slots;
    top = new_top;
  }

  // After the innermost frame was popped. False where that ends the run.
  WEFT_INLINE bool resume_caller(Value* new_top) {
    if (frame == entry) [[unlikely]] {
      halt();
      return false;
    }
    resume(new_top);
    return true;
  }

  // Dispatch notes each instruction in `frame`, so that must not be a real one.
  WEFT_INLINE void halt() {
    static constexpr Instruction kHalt{Opcode::Halt};
    static Frame nowhere;
    frame = &nowhere;
    next = &kHalt;
  }

  const Instruction* next;
  Value* top;
  Value* slots;
  Frame* frame;
  Frame* entry;
  PendingRaise* pending;
};

}  // namespace weft::lang
