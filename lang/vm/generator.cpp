// Generators: moving their frames on and off the stack, throwing into them, and closing those that die unfinished.
#include "lang/vm/generator.h"

#include <cstdio>
#include <deque>

#include "lang/values/protocols.h"
#include "lang/vm/arguments.h"
#include "lang/vm/calls.h"
#include "lang/vm/interpreter.h"
#include "lang/vm/prelude.h"
#include "lang/vm/safe_points.h"
#include "lang/vm/traceback.h"
#include "lang/vm/unwinding.h"

namespace weft::lang {
namespace {

// A destructor cannot run Weft code, so it leaves its fields here until the next safe point.
struct Abandoned {
  uint64_t birth;
  std::vector<Value> fields;
};

std::deque<Abandoned>& abandoned() {
  static auto* queue = new std::deque<Abandoned>();
  return *queue;
}

int64_t field_number(const Value& value) { return value.is_int() ? value.as_int() : to_int(value, Use::Branch); }

// A Yield knows how many operands lie beneath the value that it yields.
uint32_t saved_slot_count(const Code& code, uint32_t position) {
  return code.variable_end + (position == 0 ? 0 : code.instructions[position - 1].operand);
}

Generator& generator_of(const Frame& frame) { return frame.slots[frame.code->generator_slot].as<Generator>(); }

[[noreturn]] void raise_stop_iteration(const Value& result) {
  throw Raised{make_exception(error_class(Error::StopIteration), std::span(&result, result.is_none() ? 0 : 1))};
}

Value result_of(const Raised& stop_iteration) { return get_attribute(stop_iteration.exception, "value"); }

Value advance(const Arguments& arguments) {
  const Value& iterator = arguments[0];
  const Value& fallback = arguments[1];
  if (iterator.is<Generator>() || next_needs_frames(iterator)) return begin_next(iterator, fallback);
  if (fallback.is_unbound() && !iterator.is<Iterator>()) {
    static Str* const next_name = intern("__next__");
    const Value* method = type_of(iterator)->lookup(next_name);
    if (method != nullptr && method->is<Function>()) return tail_call(*method, {iterator});
  }
  Value item = next(iterator);
  if (item.is_unbound() && fallback.is_unbound()) raise_stop_iteration(Value());
  return item.is_unbound() ? fallback : item;
}

Value throw_method(const Arguments& arguments) {
  const bool has_value = !arguments[2].is_none();
  const Value thrown = !has_value                     ? arguments[1]
                       : arguments[2].is<Exception>() ? arguments[2]
                                                      : call(arguments[1], {arguments[2]});
  return arguments[0].as<Generator>().throw_in(as_exception(thrown));
}

}  // namespace

Value Generator::create(Function& function, Code& code, const CallArguments& arguments) {
  const Ref<Generator> generator = make<Generator>(classes.generator, kFunction + code.frame_size);
  bind_arguments(function, code, arguments, &generator->raw_fields()[kFunction]);
  generator->set_state(State::Suspended);
  generator->set(kPosition, 0);
  return generator;
}

Generator::~Generator() {
  if (!needs_closing()) return;
  const std::span<Value> fields = raw_fields();
  abandoned().push_back({birth(), {std::make_move_iterator(fields.begin()), std::make_move_iterator(fields.end())}});
  request_attention();
}

bool Generator::needs_closing() {
  const std::span<Value> fields = raw_fields();
  const bool has_yielded = fields[kPosition].is_int() && fields[kPosition].as_int() != 0;
  if (!has_yielded || !fields[kState].same_bits(static_cast<int>(State::Suspended)) || !fields[kFunction].is<Function>())
    return false;
  // The collector may have emptied the function already.
  const Code* code = fields[kFunction].as<Function>().raw_fields()[Function::kCode].as_if<Code>();
  return code != nullptr && code->region_at(fields[kPosition].as_int() - 1).handler != Region::kNone;
}

Generator::State Generator::state() { return static_cast<State>(field_number(get(kState))); }
uint32_t Generator::position() { return field_number(get(kPosition)); }

Value* Generator::enter(Value* target, const Value& sent, OnReturn on_return) {
  if (const State now = state(); now != State::Suspended) {
    if (now == State::Running) raise(Error::ValueError, "generator already executing");
    return nullptr;
  }
  const uint32_t start = position();
  if (start == 0 && !sent.is_none()) raise(Error::TypeError, "can't send non-None value to a just-started generator");
  auto& function = get(kFunction).as<Function>();
  Frame frame = prepare_frame(target, function, code_of(function), on_return);
  frame.next += start;
  const uint32_t count = saved_slot_count(*frame.code, start);
  if (watched()) [[unlikely]] {
    // Reported first, since the recorder may end the trace, and nothing may be left above the top then.
    for (uint32_t field = kFunction + 1; field < kFunction + count; ++field) set(field, get(field));
  }
  set_state(State::Running);

  Value* const saved = &raw_fields()[kFunction];
  put(target, saved[0]);
  for (uint32_t slot = 1; slot < count; ++slot) put(target + slot, take(saved + slot));
  put(target + frame.code->generator_slot, this);
  push_frame(frame);
  if (start == 0) return target + count;
  put(target + count, sent);
  return target + count + 1;
}

Value* Generator::start_next(Value* target, const Value& sent, const Value& fallback) {
  if (Value* top = enter(target, sent, OnReturn::StopIteration)) {
    put(target + call_stack.top->code->generator_slot + 1, fallback);
    return top;
  }
  if (fallback.is_unbound()) raise_stop_iteration(Value());
  put(target, fallback);
  return target + 1;
}

Value* Generator::yield(Value* top) {
  const Frame& frame = *call_stack.top;
  Value* const slots = frame.slots;
  const Ref<Generator> generator = &generator_of(frame);
  generator->set_state(State::Suspended);
  generator->set(kPosition, frame.position() + 1);
  Value* const own_slots = slots + frame.code->generator_slot;
  own_slots[0] = own_slots[1] = Value::unbound();
  const auto count = static_cast<uint32_t>(top - 1 - slots);
  for (uint32_t slot = 1; slot < count; ++slot) generator->set(kFunction + slot, take(slots + slot));
  --call_stack.top;
  *slots = take(top - 1);
  return slots + 1;
}

void Generator::mark_finished(const Frame& frame) { generator_of(frame).set_state(State::Finished); }

Value* Generator::finish(Value* top) {
  const Frame frame = *call_stack.top;
  mark_finished(frame);
  Value result = take(top - 1);
  Value fallback = take(frame.slots + frame.code->generator_slot + 1);
  release_range(frame.slots, top);
  Frame& caller = *--call_stack.top;
  if (frame.on_return == OnReturn::EndLoop || frame.on_return == OnReturn::EndDelegation) {
    caller.next = caller.code->instructions.data() + caller.next[-1].operand;
    Value* const iterator = frame.slots - 1;
    lang::release(iterator);
    if (frame.on_return == OnReturn::EndLoop) return iterator;
    put(iterator, std::move(result));
    return iterator + 1;
  }
  if (frame.on_return == OnReturn::StopIteration && fallback.is_unbound()) raise_stop_iteration(result);
  put(frame.slots, frame.on_return == OnReturn::StopIteration ? std::move(fallback) : Value::unbound());
  return frame.slots + 1;
}

Value Generator::delegate() {
  const uint32_t start = position();
  if (start == 0 || code().instructions[start - 1].variant == 0) return {};
  return get(kFunction + saved_slot_count(code(), start) - 1);
}

// Raises `thrown` at the `yield`. If it is null, the `yield from` there ends with `delegate_result` instead.
Value Generator::resume_with(const Ref<Exception>& thrown, const Value& delegate_result) {
  Value* const target = call_stack.top->end();
  Value* top = enter(target, Value(), OnReturn::StopIteration);
  if (top == nullptr) {
    if (thrown) throw Raised{thrown};
    raise_stop_iteration(Value());
  }
  Frame& frame = *call_stack.top;
  if (!thrown) {
    top = replace_operands(top - 2, top, delegate_result);
    frame.next = frame.code->instructions.data() + frame.next[-2].operand;
  }
  run(&frame, top, nullptr, thrown);
  return take(target);
}

Value Generator::throw_in(const Ref<Exception>& exception) {
  const RecursionGuard guard;
  if (state() == State::Suspended && position() == 0) set_state(State::Finished);
  const Value inner = state() == State::Suspended ? delegate() : Value();
  const bool is_closing = Raised{exception}.is(Error::GeneratorExit);
  const Value method = inner.is_none() ? Value::unbound() : find_attribute(inner, intern(is_closing ? "close" : "throw"));
  Ref<Exception> thrown = exception;
  Value result;
  try {
    if (!method.is_unbound() && !is_closing) return call(method, {exception});
    if (!method.is_unbound()) call(method, {});
  } catch (const Raised& raised) {
    const bool has_returned = !is_closing && raised.is(Error::StopIteration);
    thrown = has_returned ? nullptr : raised.exception;
    if (has_returned) result = result_of(raised);
  }
  return resume_with(thrown, result);
}

void Generator::close() {
  if (state() == State::Finished) return;
  try {
    throw_in(make_exception(error_class(Error::GeneratorExit), {}));
  } catch (const Raised& raised) {
    if (raised.is(Error::GeneratorExit) || raised.is(Error::StopIteration)) return;
    throw;
  }
  raise(Error::RuntimeError, "generator ignored GeneratorExit");
}

Value resume_generator(const Value& generator) {
  Value* const target = call_stack.top->end();
  Value* top = generator.as<Generator>().enter(target, Value(), OnReturn::PushUnbound);
  return top == nullptr ? Value::unbound() : run_to_result(target, call_stack.top, top);
}

Value send_to_iterator(const Value& iterator, const Value& sent, Value& result) {
  if (sent.is_none() && iterator.is<Iterator>()) return next(iterator);
  try {
    return sent.is_none() ? call_method(iterator, "__next__", {}) : call_method(iterator, "send", {sent});
  } catch (const Raised& raised) {
    if (!raised.is(Error::StopIteration)) throw;
    result = result_of(raised);
    return Value::unbound();
  }
}

bool close_abandoned_generators() {
  bool all_closed = true;
  for (size_t left = abandoned().size(); left > 0 && !abandoned().empty(); --left) {
    Abandoned next = std::move(abandoned().front());
    abandoned().pop_front();
    // What a finished trace made was only a stand-in.
    if ((next.birth & 1) != 0 && next.birth != current_epoch) continue;
    if (active_recorder != nullptr && next.birth != current_epoch) {
      abandoned().push_back(std::move(next));
      all_closed = false;
      continue;
    }
    const Ref<Generator> generator = make<Generator>(classes.generator, next.fields.size());
    std::move(next.fields.begin(), next.fields.end(), generator->raw_fields().begin());
    try {
      generator->close();
    } catch (const Raised& raised) {
      std::fputs(("Exception ignored while closing a generator:\n" + format_traceback(*raised.exception)).c_str(), stderr);
    }
    // Else one that refuses to close would come back for ever.
    generator->set(Generator::kState, static_cast<int>(Generator::State::Finished));
  }
  return all_closed;
}

void install_generators(Module& builtins) {
  constexpr Tracing kKeeps = Tracing::KeepsSymbols;
  define_function(builtins, "next(iterator, default=?, /)", advance, kKeeps);
  Class& type = *classes.generator;
  define_method(type, "__iter__(self, /)", [](const Arguments& given) { return given[0]; });
  define_method(type, "__next__(self, /)",
                [](const Arguments& given) { return tail_resume(given[0], Value(), Value::unbound()); });
  define_method(
      type, "send(self, value, /)", [](const Arguments& given) { return tail_resume(given[0], given[1], Value::unbound()); },
      kKeeps);
  define_method(type, "throw(self, exception, value=None, traceback=None, /)", throw_method);
  define_method(type, "close(self, /)", [](const Arguments& given) { return given[0].as<Generator>().close(), Value(); });
  define_method(type, "__repr__(self, /)", [](const Arguments& given) {
    const std::string& name = given[0].as<Generator>().code().qualified_name.as<Str>().text();
    return make_str(fmt::format("<generator object {} at {:#x}>", name, given[0].bits()));
  });
  define_property(type, "__name__", [](const Value& self) -> Value { return self.as<Generator>().code().name; });
  define_property(type, "__qualname__", [](const Value& self) { return self.as<Generator>().code().qualified_name; });
  define_property(type, "gi_running",
                  [](const Value& self) -> Value { return self.as<Generator>().state() == Generator::State::Running; });
}

}  // namespace weft::lang
