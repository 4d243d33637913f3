// Raising exceptions, and finding their handlers.
#include "lang/vm/unwinding.h"

#include "lang/values/protocols.h"
#include "lang/vm/generator.h"

namespace weft::lang {
namespace {

bool is_exception_class(const Value& value) {
  return value.is<Class>() && value.as<Class>().derives_from(error_class(Error::BaseException));
}

Exception* handled_in(const Frame& frame) {
  const uint32_t slot = frame.code->region_at(frame.position()).handled_slot;
  return slot == Region::kNone ? nullptr : frame.slots[slot].as_if<Exception>();
}

void set_context(Exception& exception, Exception* context) {
  if (context == nullptr || context == &exception) return;
  // Cuts the link that would close a cycle. The bound is for a cycle that a script has made by hand.
  Exception* link = context;
  for (size_t length = 0; link != nullptr && length < CallStack::kDepthLimit; ++length) {
    Exception* next = link->get(Exception::kContext).as_if<Exception>();
    if (next == &exception) link->set(Exception::kContext, Value());
    link = next == &exception ? nullptr : next;
  }
  exception.set(Exception::kContext, context);
}

// Else it would end the loop over the generator without a word.
Ref<Exception> replace_stop_iteration(const Ref<Exception>& exception) {
  const Value message = make_str("generator raised StopIteration");
  Ref<Exception> replacement = make_exception(error_class(Error::RuntimeError), {&message, 1});
  replacement->set(Exception::kCause, exception);
  replacement->set(Exception::kContext, exception);
  replacement->set(Exception::kSuppressContext, true);
  return replacement;
}

}  // namespace

Ref<Exception> as_exception(const Value& value) {
  const Value instance = is_exception_class(value) ? call(value, {}) : value;
  if (!instance.is<Exception>()) raise(Error::TypeError, "exceptions must derive from BaseException");
  return &instance.as<Exception>();
}

Ref<Exception> exception_to_raise(Value* top, size_t count) {
  Exception* handled = handled_exception();
  if (count == 0) {
    if (handled == nullptr) raise(Error::RuntimeError, "No active exception to reraise");
    return handled;
  }
  Ref<Exception> exception = as_exception(*(top - count));
  if (count == 2) {
    if (!top[-1].is_none() && !top[-1].is<Exception>() && !is_exception_class(top[-1])) {
      raise(Error::TypeError, "exception causes must derive from BaseException");
    }
    exception->set(Exception::kCause, top[-1].is_none() ? Value() : Value(as_exception(top[-1])));
    exception->set(Exception::kSuppressContext, true);
  }
  set_context(*exception, handled);
  return exception;
}

bool matches_handler(const Value& exception, const Value& wanted) {
  bool matches = false;
  for (const Value& type : wanted.is<Tuple>() ? wanted.as<Tuple>().items() : std::span(&wanted, 1)) {
    if (!is_exception_class(type))
      raise(Error::TypeError, "catching classes that do not inherit from BaseException is not allowed");
    matches |= is_instance(exception, &type.as<Class>());
  }
  return matches;
}

Exception* handled_exception() {
  const bool in_trace = active_recorder != nullptr && call_stack.trace_bottom != nullptr;
  const Frame* const outermost = in_trace ? call_stack.trace_bottom : call_stack.bottom + 1;
  for (const Frame* frame = call_stack.top; frame >= outermost; --frame) {
    if (Exception* exception = handled_in(*frame)) return exception;
  }
  return nullptr;
}

Value* unwind(Ref<Exception>& exception, Frame* entry, bool is_repeat) {
  // One that comes from native code has not been given its context yet. One from a graph gets it from the frames it passes.
  bool is_new = exception->raw_fields()[Exception::kTraceback].is_none();
  for (; call_stack.top >= entry; is_new = is_repeat = false) {
    Frame& frame = *call_stack.top;
    const Code& code = *frame.code;
    if (!is_repeat) {
      Exception* handled = is_new ? handled_exception() : handled_in(frame);
      if (handled != nullptr && exception->get(Exception::kContext).is_none()) set_context(*exception, handled);
      extend_traceback(*exception, code.places[frame.position()], code.name);
    }
    if (const Region& region = code.region_at(frame.position()); region.handler != Region::kNone) {
      frame.next = code.instructions.data() + region.handler;
      return replace_operands(frame.operands() + region.handler_depth, frame.end(), exception);
    }
    if (code.generator_slot != 0) {
      Generator::mark_finished(frame);
      if (Raised{exception}.is(Error::StopIteration)) exception = replace_stop_iteration(exception);
    }
    discard_top_frame();
  }
  return nullptr;
}

}  // namespace weft::lang
