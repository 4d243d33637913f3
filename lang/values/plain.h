// What the language's own values do, whatever a subclass overrides. The protocols come straight here for a plain value, and
// the special methods of the builtin classes come here for the rest.
#pragma once

#include "lang/values/class.h"
#include "lang/values/protocols.h"

namespace weft::lang {

// A number, a singleton, or a builtin container that is not of a subclass.
inline bool is_plain(const Value& value) {
  if (!value.is_object()) return true;
  const Object& object = *value.object();
  if (object.kind() == Kind::Tuple) return object.type() == classes.tuple;
  if (object.kind() == Kind::Dict) return object.type() == classes.dict;
  return object.kind() <= Kind::Set || object.kind() == Kind::Range || object.kind() == Kind::Slice;
}

// A bool or an int, symbolic or not.
inline bool is_integral(const Value& value) {
  return value.is_number() && !value.is_float() && value.tag() != Tag::SymbolicFloat;
}

template <class T>
bool compare_ordered(Comparison op, const T& left, const T& right) {
  switch (op) {
    case Comparison::Equal:
      return left == right;
    case Comparison::NotEqual:
      return left != right;
    case Comparison::Less:
      return left < right;
    case Comparison::LessEqual:
      return left <= right;
    case Comparison::Greater:
      return left > right;
    default:
      return left >= right;
  }
}

// Each of these gives NotImplemented for operands that it does not know.
Value number_unary(UnaryOperator op, const Value& operand);
Value number_binary(BinaryOperator op, const Value& left, const Value& right);
Value number_compare(Comparison op, const Value& left, const Value& right);
Value plain_binary(BinaryOperator op, const Value& left, const Value& right);
Value plain_binary_in_place(BinaryOperator op, const Value& left, const Value& right);
Value plain_compare(Comparison op, const Value& left, const Value& right);

// The recorder's form of a builtin or a function of `math`. Unbound where it has none, or unless the operands are numbers of
// which one is symbolic.
Value apply_symbolically(std::string_view function, std::span<const Value> operands);

uint64_t plain_hash(const Value& value);
uint64_t identity_hash(const Value& value);

// Each of these raises TypeError for a value that does not support it.
int64_t plain_length(const Value& container);
bool plain_contains(const Value& container, const Value& item);
Value begin_plain_get_item(const Value& container, const Value& key);
void plain_set_item(const Value& container, const Value& key, const Value& value);
void plain_delete_item(const Value& container, const Value& key);

// As `truth` and `length`, but a symbolic answer stays symbolic.
Value truth_value(const Value& value);
Value length_value(const Value& container);

// Whether iterating gives the item.
bool contains_by_iteration(const Value& iterable, const Value& item);

[[noreturn]] void raise_integer_overflow();

// A range's numbers, made concrete.
struct Progression {
  explicit Progression(Range& range);

  // Raises OverflowError past the largest int.
  int64_t length() const;
  int64_t at(uint64_t position) const;

  int64_t start;
  int64_t stop;
  int64_t step;
  uint64_t count;
};

Value make_range(int64_t start, int64_t stop, int64_t step);

void extend_list(List& list, const Value& iterable);
// From a mapping, or from pairs.
void update_dict(Dict& dict, const Value& source);
// Copies entries into an empty table that no one else has seen.
void copy_entries(Dict& target, Dict& source);
Ref<Set> make_set(const Value& iterable, Class* type = nullptr);
// `op` is Or, And, Subtract or Xor.
void update_set(BinaryOperator op, Set& target, const Value& iterable);
bool is_subset(Set& small, Set& large);

}  // namespace weft::lang
