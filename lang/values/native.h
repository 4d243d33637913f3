// Functions written in C++, and how a call's arguments reach them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lang/values/sequences.h"
#include "lang/values/text.h"

namespace weft::lang {

class Module;

// A call's arguments as they were written: the positional ones, then one for each keyword.
struct CallArguments {
  std::span<const Value> values;
  const Tuple* keywords = nullptr;  // of Str

  size_t positional_count() const { return values.size() - (keywords != nullptr ? keywords->size() : 0); }
};

class Native;

// A call's arguments, matched to a native's signature: one value for each parameter, defaults filled in.
// `*rest` is one Tuple, and `**named` one Dict.
class Arguments {
 public:
  Arguments(const Native& callee, std::span<const Value> values) : callee_(callee), values_(values) {}

  const Value& operator[](size_t index) const { return values_[index]; }
  size_t size() const { return values_.size(); }
  const Native& callee() const { return callee_; }

  // Each raises a TypeError that names the function and the parameter.
  int64_t integer(size_t index) const;
  double number(size_t index) const;
  bool flag(size_t index) const;
  const std::string& text(size_t index) const;
  [[noreturn]] void reject(size_t index, std::string_view expected) const;

 private:
  const Native& callee_;
  std::span<const Value> values_;
};

// How a native behaves in a trace.
enum class Tracing : uint8_t {
  Specializes,   // arguments that are symbolic numbers are made concrete before the call
  KeepsSymbols,  // it stores them, or handles them itself
  Breaks,        // it does input or output, so the graph ends before it
};

using NativeBody = std::function<Value(const Arguments&)>;

class Native final : public Object {
 public:
  static constexpr Kind kKind = Kind::Native;

  // `signature` reads as in Python: "sum(input, /, dim=None, *rest, keepdim=False, **named)". A default is None, True, False,
  // a number, a quoted string, (), or ? to leave the argument Unbound. `dim|axis` gives a keyword a second spelling.
  // It is parsed at the first call, to keep start-up short.
  Native(std::string signature, NativeBody body, Tracing tracing, bool is_method, const Class* receiver = nullptr);
  ~Native() override;

  std::string_view name() const;
  const std::string& signature() const { return signature_; }
  std::string_view parameter_name(size_t index) const;
  // Whether it binds to an instance when it is found on a class.
  bool is_method() const { return is_method_; }
  // The class that the first argument must be an instance of, or null.
  const Class* receiver() const { return receiver_; }
  // Matches the arguments and runs the body. The result may be a `tail_call`.
  Value invoke(const CallArguments& arguments);

 private:
  struct Parameters;

  const Parameters& parameters() const;
  Value invoke_in_trace(const CallArguments& arguments);
  Value match_and_run(const CallArguments& arguments);
  Value run(std::span<const Value> values);

  std::string signature_;
  NativeBody body_;
  Tracing tracing_;
  bool is_method_;
  const Class* receiver_;
  mutable std::unique_ptr<Parameters> parameters_;
};

Value make_native(std::string signature, NativeBody body, Tracing tracing = Tracing::Specializes);
void define_function(Module& module, std::string signature, NativeBody body, Tracing tracing = Tracing::Specializes);
// The first parameter is the instance. The call checks that it is one of `type`.
void define_method(Class& type, std::string signature, NativeBody body, Tracing tracing = Tracing::Specializes);
void define_static_method(Class& type, std::string signature, NativeBody body, Tracing tracing = Tracing::Specializes);

using Getter = std::function<Value(const Value& self)>;
using Setter = std::function<void(const Value& self, const Value& value)>;
void define_property(Class& type, std::string_view name, Getter getter, Setter setter = nullptr);

}  // namespace weft::lang
