// The loop that runs frames. Its handlers are in the handlers_*.h files.
#include "lang/vm/interpreter.h"

#include "lang/vm/handlers_control.h"
#include "lang/vm/handlers_data.h"
#include "lang/vm/handlers_operators.h"
#include "lang/vm/handlers_variables.h"

namespace weft::lang {
namespace {

// Counting steps swaps the dispatch table for one that sends every opcode through `count_step`, so other runs pay nothing.
[[gnu::noinline]] void dispatch(Frame* entry, Value* top, Steps* steps, PendingRaise& pending) {
#define WEFT_ADDRESS(name, effect, role, flow) &&label_##name,
#define WEFT_COUNTING_ADDRESS(name, effect, role, flow) &&count_step,
  static const void* const kHandlers[] = {WEFT_OPCODES(WEFT_ADDRESS)};
  static const void* const kCounting[] = {WEFT_OPCODES(WEFT_COUNTING_ADDRESS)};
  const void* const* const table = steps != nullptr ? kCounting : kHandlers;
  Registers vm{.entry = entry, .pending = &pending};
  vm.resume(top);

#define WEFT_DISPATCH()       \
  vm.frame->next = ++vm.next; \
  goto* table[static_cast<int>(vm.next[-1].opcode)];

  WEFT_DISPATCH()

#define WEFT_CASE(name, effect, role, flow)                \
  label_##name : if (Opcode::name == Opcode::Halt) return; \
  execute_##name(vm, vm.next[-1]);                         \
  WEFT_DISPATCH()

  WEFT_OPCODES(WEFT_CASE)

count_step:
  if (vm.next[-1].opcode == Opcode::Halt) return;
  if (std::exchange(steps->has_started, true)) ++steps->taken;
  if (steps->taken < steps->limit || (steps->deepest != nullptr && vm.frame > steps->deepest))
    goto* kHandlers[static_cast<int>(vm.next[-1].opcode)];
  --vm.frame->next;
  steps->suspended_top = vm.top;
}

}  // namespace

void run(Frame* entry, Value* top, Steps* steps, Ref<Exception> thrown) {
  PendingRaise pending{std::move(thrown)};
  const bool caller_counts_steps = std::exchange(call_stack.counts_steps, steps != nullptr);
  try {
    do {
      if (pending.exception) {
        top = unwind(pending.exception, entry, pending.is_repeat);
        if (top == nullptr) break;
        pending = {};
      }
      try {
        dispatch(entry, top, steps, pending);
      } catch (const Raised& raised) {
        pending.exception = raised.exception;
      } catch (const std::exception& error) {
        pending.exception = translate_exception(error);
      }
    } while (pending.exception);
  } catch (...) {
    while (call_stack.top >= entry) discard_top_frame();
    call_stack.counts_steps = caller_counts_steps;
    throw;
  }
  call_stack.counts_steps = caller_counts_steps;
  if (pending.exception) throw Raised{std::move(pending.exception)};
}

}  // namespace weft::lang
