// What any value can be asked to do, with Python's meaning. All of these accept symbolic numbers, and may run user code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/values/native.h"

namespace weft::lang {

// Calls. Defined by the interpreter.

Value call(const Value& callable, const CallArguments& arguments);
Value call(const Value& callable, std::initializer_list<Value> arguments);
Value call_method(const Value& self, std::string_view name, std::initializer_list<Value> arguments);

// Asks for a call in place of a result. The interpreter makes it as an ordinary frame, which a graph break can suspend,
// whereas a break under `call` moves out to the native's own call. Only a native's body or a `begin_` function returns this.
Value tail_call(const Value& callable, const CallArguments& arguments);
Value tail_call(const Value& callable, std::initializer_list<Value> arguments);
inline bool is_tail_call(const Value& result) { return result.is_unbound(); }
// `result`, or the result of the tail call that it stands for.
Value complete(Value result);

// Attributes. A `begin_` function may return a tail call, for a property or a special method written in Weft.

Value begin_get_attribute(const Value& object, Str* name);
Value get_attribute(const Value& object, Str* name);
Value get_attribute(const Value& object, std::string_view name);
// Unbound where `get_attribute` would raise AttributeError.
Value find_attribute(const Value& object, Str* name);
Value begin_set_attribute(const Value& object, Str* name, const Value& value);
void set_attribute(const Value& object, Str* name, const Value& value);
void delete_attribute(const Value& object, Str* name);
// The function that `object.name(...)` would call with `object` as its first argument. Null where it is not such a method.
const Value* find_method(const Value& object, Str* name);

// Operators.

Value unary(UnaryOperator op, const Value& operand);
Value binary(BinaryOperator op, const Value& left, const Value& right);
Value binary_in_place(BinaryOperator op, const Value& left, const Value& right);
Value compare(Comparison op, const Value& left, const Value& right);
bool identical(const Value& left, const Value& right);
// Identical or equal, as containers compare their items.
bool equal(const Value& left, const Value& right);
bool truth(const Value& value);
uint64_t hash(const Value& value);
bool is_callable(const Value& value);

// Containers.

int64_t length(const Value& container);
bool contains(const Value& container, const Value& item);
Value begin_get_item(const Value& container, const Value& key);
Value get_item(const Value& container, const Value& key);
Value begin_set_item(const Value& container, const Value& key, const Value& value);
void set_item(const Value& container, const Value& key, const Value& value);
void delete_item(const Value& container, const Value& key);

// Iteration.

// The base of native iterators. Their state is in fields, so a trace can stop and resume in the middle of a loop.
class Iterator : public Record {
 public:
  static constexpr Kind kKind = Kind::Iterator;

  // Unbound at the end.
  virtual Value next() = 0;

 protected:
  using Record::Record;
};

Value iterate(const Value& iterable);
// Unbound at the end.
Value next(const Value& iterator);
std::vector<Value> collect(const Value& iterable);
// Runs a generator to its next `yield`. Unbound once it has returned. Defined by the interpreter.
Value resume_generator(const Value& generator);

// Conversions.

// A bool, an int, or an object with `__index__`.
int64_t to_int(const Value& value, Use use = Use::Argument);
// Any number, or an object with `__float__`.
double to_float(const Value& value);
std::string repr(const Value& value);
std::string str(const Value& value);
std::string format(const Value& value, std::string_view specification);
// The shortest text that reads back as `number`, as Python prints it.
std::string float_repr(double number);

}  // namespace weft::lang
