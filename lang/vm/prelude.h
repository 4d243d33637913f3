// The builtins' twins in Weft (stdlib/_prelude.dsl). A native that runs Weft code, as `list` does to drain a generator, cannot be
// suspended. So a run that counts its steps calls the twin instead, traced or not, and takes the same steps either way.
#pragma once

#include "lang/values/protocols.h"
#include "lang/vm/stack.h"

namespace weft::lang {

void load_prelude();
const Value& prelude_member(std::string_view name);

inline Value tail_call_prelude(std::string_view name, std::initializer_list<Value> arguments) {
  return tail_call(prelude_member(name), arguments);
}

// An iterator that draws on other iterators, or calls a function.
class Adapter : public Iterator {
 public:
  virtual bool runs_weft_code() = 0;
  // A tail call that gives the next item, or `fallback` at the end.
  virtual Value begin_next(const Value& fallback) = 0;

 protected:
  using Iterator::Iterator;
};

bool advances_by_weft_code(const Value& iterator);
// The `__iter__` of a value, if that is written in Weft. Otherwise None.
Value weft_iter_method(const Value& iterable);

// Whether a native that would advance or drain this must leave it to its twin.
inline bool next_needs_frames(const Value& iterator) { return call_stack.counts_steps && advances_by_weft_code(iterator); }
inline bool draining_needs_frames(const Value& iterable) {
  return call_stack.counts_steps && (advances_by_weft_code(iterable) || !weft_iter_method(iterable).is_none());
}

// As `iterate`, but it may be a tail call.
Value begin_iterate(const Value& iterable);
// For an iterator that `next_needs_frames`. At the end the result is `fallback`, or StopIteration if that is Unbound.
Value begin_next(const Value& iterator, const Value& fallback);

// These push a frame for a part of the instruction under way, and return the top of its operands.
Value* start_next_item(Value* top);
Value* start_draining(Value* top, const Instruction& instruction);
// Hands that frame's result back to the instruction.
Value* resume_instruction(Value* top, OnReturn on_return, Value result);

}  // namespace weft::lang
