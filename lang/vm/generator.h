// Generators: frames that rest in an object between runs.
#pragma once

#include "lang/values/native.h"
#include "lang/vm/stack.h"

namespace weft::lang {

class Generator final : public SizedRecord<Generator, Kind::Generator> {
 public:
  // From kFunction on, the fields are the frame's slots. While it runs, all but the function have moved to the stack.
  enum Field : uint32_t { kState, kPosition, kFunction };
  enum class State : uint8_t { Suspended, Running, Finished };

  using SizedRecord::SizedRecord;
  ~Generator() override;

  static Value create(Function& function, Code& code, const CallArguments& arguments);

  // Pushes its frame at `target`, and returns the top of that frame's operands. Null if it has finished.
  Value* enter(Value* target, const Value& sent, OnReturn on_return);
  // The same for `next` and `send`, where the end gives `fallback`, or StopIteration if that is Unbound.
  Value* start_next(Value* target, const Value& sent, const Value& fallback);

  // These pop the innermost frame, which is a generator's, and return the top of its caller's operands.
  static Value* yield(Value* top);
  static Value* finish(Value* top);
  // Before an exception takes the frame away.
  static void mark_finished(const Frame& frame);

  // The methods `throw` and `close`.
  Value throw_in(const Ref<Exception>& exception);
  void close();

  // Whether it rests inside `try` or `with`. Not reported to the recorder.
  bool needs_closing();

  State state();
  Code& code() { return code_of(get(kFunction).as<Function>()); }

 private:
  uint32_t position();
  void set_state(State state) { set(kState, static_cast<int>(state)); }
  // What `yield from` is drawing on, or None.
  Value delegate();
  Value resume_with(const Ref<Exception>& thrown, const Value& delegate_result);
};

// For `yield from` on anything but a generator. Unbound at the end, where `result` is set.
Value send_to_iterator(const Value& iterator, const Value& sent, Value& result);

// Runs the pending `finally` blocks of generators that have died. False if some must wait for the end of a trace.
bool close_abandoned_generators();

// The class's methods, and `next`.
void install_generators(Module& builtins);

}  // namespace weft::lang
