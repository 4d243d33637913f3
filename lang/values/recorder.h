// What the interpreter tells a trace. Tracing is the ordinary interpreter with a recorder attached.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "lang/values/operators.h"
#include "lang/values/value.h"

namespace weft::lang {

class Dict;
class List;
class Record;
class Str;

// Why a concrete number is needed. It is the reason for the break where the number depends on tensor data.
enum class Use : uint8_t { Branch, Format, Range, Index, Argument };

// Makes a text from numbers and texts, and has no effect.
using TextMaker = Value (*)(std::span<const Value> operands);

// The access functions of Record, List and Dict call these just before they touch a watched object. A read becomes a guard,
// and may swap what the slot holds for a symbolic stand-in. A write is undone when the trace ends, and becomes an effect.
// Any of these may end the trace by a C++ exception that does not derive from std::exception, which must pass through.
class Recorder {
 public:
  virtual void read_field(Record& record, uint32_t index) = 0;
  virtual void write_field(Record& record, uint32_t index) = 0;

  virtual void read_size(List& list) = 0;
  virtual void read_item(List& list, size_t index) = 0;
  virtual void read_all(List& list) = 0;
  virtual void append_item(List& list) = 0;
  virtual void write_all(List& list) = 0;

  virtual void read_size(Dict& dict) = 0;
  virtual void read_key(Dict& dict, const Value& key) = 0;
  virtual void read_all(Dict& dict) = 0;
  virtual void write_key(Dict& dict, const Value& key) = 0;
  virtual void erase_key(Dict& dict, const Value& key) = 0;
  virtual void write_all(Dict& dict) = 0;

  // For a loop that goes on after a break: the item of a watched list, or the key or value of a watched table, at a symbolic
  // position that is in range. The trace does not depend on that position. Unbound where it would have to.
  virtual Value read_at(Object& container, const Value& position, bool wants_key) = 0;

  // A provisional text that a graph's exit will make again, so that the trace does not depend on its operands unless it reads
  // the text. Unbound where they are all constant, or are not all numbers and texts.
  virtual Value defer_text(TextMaker maker, std::span<const Value> operands) = 0;
  virtual void read_text(const Str& text) = 0;

  // Arithmetic where every operand is a number and at least one is symbolic.
  virtual Value unary(UnaryOperator op, const Value& operand) = 0;
  virtual Value binary(BinaryOperator op, const Value& left, const Value& right) = 0;
  virtual Value compare(Comparison op, const Value& left, const Value& right) = 0;
  // The same for a builtin or a function of `math`, by name ("float", "min", "cos"). Unbound where it has no symbolic form.
  virtual Value apply(std::string_view function, std::span<const Value> arguments) = 0;
  // The number that a symbolic one stands for in this call. The trace is guarded on it.
  virtual Value specialize(const Value& symbolic, Use use) = 0;

  // Ends the trace before a native function that does input or output.
  [[noreturn]] virtual void break_for_effect(std::string_view function) = 0;
  // Drops the trace, runs `action` with no recorder, and traces again. For the first import of a module.
  [[noreturn]] virtual void restart_after(std::function<void()> action) = 0;

 protected:
  ~Recorder() = default;
};

// `value` itself, unless it is symbolic.
inline Value concrete(const Value& value, Use use = Use::Argument) {
  return value.is_symbolic() ? active_recorder->specialize(value, use) : value;
}

inline Value make_text(TextMaker maker, std::span<const Value> operands) {
  if (active_recorder != nullptr) [[unlikely]] {
    if (Value deferred = active_recorder->defer_text(maker, operands); !deferred.is_unbound()) return deferred;
  }
  return maker(operands);
}

}  // namespace weft::lang
