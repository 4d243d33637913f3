// Loads the prelude, and tells which values need it.
#include "lang/vm/prelude.h"

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/vm/calls.h"
#include "lang/vm/generator.h"
#include "lang/vm/modules.h"

namespace weft::lang {
namespace {

Module* prelude = nullptr;

Value weft_method(const Value& value, Str* name) {
  const Value* method = is_plain(value) ? nullptr : type_of(value)->lookup(name);
  return method != nullptr && method->is<Function>() ? *method : Value();
}

Value& iterable_operand(Value* top, const Instruction& instruction) {
  return top[instruction.opcode == Opcode::CallUnpacked ? -2 : -1];
}

Adapter* as_adapter(const Value& value) { return dynamic_cast<Adapter*>(value.as_if<Iterator>()); }

}  // namespace

void load_prelude() { prelude = &import_module("_prelude"); }

const Value& prelude_member(std::string_view name) {
  const Value* member = prelude->globals().raw_find(intern(name));
  if (member == nullptr) raise(Error::SystemError, "the prelude has lost '{}'", name);
  return *member;
}

bool advances_by_weft_code(const Value& iterator) {
  if (Adapter* adapter = as_adapter(iterator)) {
    const RecursionGuard guard;
    return adapter->runs_weft_code();
  }
  return iterator.is<Generator>() || !weft_method(iterator, special.next).is_none();
}

Value weft_iter_method(const Value& iterable) { return weft_method(iterable, special.iter); }

Value begin_iterate(const Value& iterable) {
  const Value method = call_stack.counts_steps ? weft_iter_method(iterable) : Value();
  return method.is_none() ? iterate(iterable) : tail_call_prelude("iterate_by_method", {method, iterable});
}

Value begin_next(const Value& iterator, const Value& fallback) {
  if (iterator.is<Generator>()) return tail_resume(iterator, Value(), fallback);
  if (Adapter* adapter = as_adapter(iterator)) {
    return fallback.is_unbound() ? tail_call_prelude("next_or_stop", {iterator}) : adapter->begin_next(fallback);
  }
  const Value method = weft_method(iterator, special.next);
  return fallback.is_unbound() ? tail_call(method, {iterator})
                               : tail_call_prelude("next_by_method", {method, iterator, fallback});
}

Value* start_next_item(Value* top) {
  begin_next(top[-1], prelude_member("End"));
  return start_tail_call(top, OnReturn::NextItem);
}

Value* start_draining(Value* top, const Instruction& instruction) {
  const Value& iterable = iterable_operand(top, instruction);
  // One more than is needed shows a surplus, even of an endless iterator.
  instruction.opcode == Opcode::Unpack ? tail_call_prelude("take", {iterable, instruction.operand + 1})
                                       : tail_call_prelude("to_list", {iterable});
  return start_tail_call(top, OnReturn::Retry);
}

Value* resume_instruction(Value* top, OnReturn on_return, Value result) {
  Frame& frame = *call_stack.top;
  const Instruction& instruction = frame.next[-1];
  if (on_return == OnReturn::Retry) {
    iterable_operand(top, instruction) = std::move(result);
    --frame.next;
  } else if (result.same_bits(prelude_member("End"))) {
    release(--top);
    frame.next = frame.code->instructions.data() + instruction.operand;
  } else {
    put(top++, std::move(result));
  }
  return top;
}

}  // namespace weft::lang
