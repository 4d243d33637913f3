// The instructions for loops, calls, generators and exceptions.
#pragma once

#include "lang/values/protocols.h"
#include "lang/vm/calls.h"
#include "lang/vm/generator.h"
#include "lang/vm/operations.h"
#include "lang/vm/prelude.h"
#include "lang/vm/registers.h"
#include "lang/vm/safe_points.h"
#include "lang/vm/unwinding.h"

namespace weft::lang {

WEFT_HANDLER(Jump) { vm.jump(it); }

WEFT_HANDLER(Loop) {
  safe_point();
  vm.jump(it);
}

WEFT_HANDLER(Iterate) {
  if (vm.top[-1].is<Generator>()) return;
  Value result = begin_iterate(vm.top[-1]);
  vm.drop();
  is_tail_call(result) ? vm.resume(start_tail_call(vm.top, OnReturn::Push)) : vm.push(std::move(result));
}

WEFT_HANDLER(Advance) {
  const Value& iterator = vm.top[-1];
  if (iterator.is<Generator>()) {
    if (Value* top = iterator.as<Generator>().enter(vm.top, Value(), OnReturn::EndLoop)) return vm.resume(top);
  } else if (next_needs_frames(iterator)) [[unlikely]] {
    return vm.resume(start_next_item(vm.top));
  } else {
    Value item = iterator.is<Iterator>() ? iterator.as<Iterator>().next() : next(iterator);
    if (!item.is_unbound()) return vm.push(std::move(item));
  }
  vm.drop();
  vm.jump(it);
  after_release();
}

WEFT_HANDLER(Send) {
  const Value sent = vm.pop();
  const Value& iterator = vm.top[-1];
  Value result;
  if (iterator.is<Generator>()) {
    if (Value* top = iterator.as<Generator>().enter(vm.top, sent, OnReturn::EndDelegation)) return vm.resume(top);
  } else if (Value item = send_to_iterator(iterator, sent, result); !item.is_unbound()) {
    return vm.push(std::move(item));
  }
  vm.replace(1, std::move(result));
  vm.jump(it);
}

WEFT_HANDLER(Yield) { vm.resume_caller(Generator::yield(vm.top)); }
WEFT_HANDLER(FinishGenerator) { vm.resume_caller(Generator::finish(vm.top)); }

// The callee is at `base`, with its arguments above it.
WEFT_INLINE void call_at(Registers& vm, const Instruction& it, Value* base) {
  if (it.operand == 0 && base->is<Function>()) {
    auto& function = base->as<Function>();
    Code& code = code_of(function);
    if (code.binds_in_place && base + 1 + code.positional_count == vm.top) [[likely]] {
      return vm.resume(enter_in_place(prepare_frame(base, function, code, OnReturn::Push), vm.top));
    }
  }
  vm.resume(call_on_stack(base, vm.top, it.operand == 0 ? nullptr : &vm.constant(it).as<Tuple>()));
}

WEFT_HANDLER(Call) {
  if (it.variant == 0) safe_point();  // see Compiler::kWithoutSafePoint
  call_at(vm, it, vm.top - it.count - 1);
}

WEFT_HANDLER(CallMethod) {
  safe_point();
  Value* base = vm.top - it.count - 2;
  if (base->is_unbound()) {
    --vm.top;
    for (Value* slot = base; slot != vm.top; ++slot) put(slot, take(slot + 1));
  }
  call_at(vm, it, base);
}

WEFT_HANDLER(CallUnpacked) {
  safe_point();
  if (draining_needs_frames(vm.top[-2])) return vm.resume(start_draining(vm.top, it));
  vm.resume(call_unpacked(vm.top - 3, it.variant != 0));
}

WEFT_HANDLER(Return) {
  Value result = vm.pop();
  Value* top = vm.slots;
  release_range(top, vm.top);
  const OnReturn on_return = (call_stack.top--)->on_return;
  if (on_return == OnReturn::Push) [[likely]] {
    put(top++, std::move(result));
  } else if (on_return == OnReturn::Initialize) {
    if (!result.is_none()) reject_initializer_result(top - 1, result);
  } else if (on_return != OnReturn::Drop) {
    top = resume_instruction(top, on_return, std::move(result));
  }
  if (vm.resume_caller(top)) after_release();
}

WEFT_HANDLER(Raise) {
  *vm.pending = {exception_to_raise(vm.top, it.operand), it.operand == 0};
  vm.halt();
}

WEFT_HANDLER(Reraise) {
  *vm.pending = {&vm.top[-1].as<Exception>(), true};
  vm.halt();
}

WEFT_HANDLER(RaiseOverflow) { raise_message(error_class(Error::OverflowError), "this integer does not fit in 64 bits"); }
WEFT_HANDLER(MatchException) { vm.replace(2, matches_handler(vm.top[-2], vm.top[-1])); }
WEFT_HANDLER(BindContext) { vm.top = bind_context(vm.top); }

WEFT_HANDLER(DescribeException) {
  const Value& exception = vm.slots[it.operand];
  vm.push(exception.object()->type());
  vm.push(exception);
  vm.push(Value());
}

}  // namespace weft::lang
