// Finds the method that an operator stands for, and converts values to truth and to numbers.
#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"

namespace weft::lang {
namespace {

Value try_method(const Value& method, const Value& self, const Value& other) {
  return method.is_unbound() ? Value::not_implemented() : call_special(method, {self, other});
}

// The methods of a number know only other numbers, so they are not worth a call here.
Value operator_method(const Value& operand, Str* name) {
  return operand.is_number() ? Value::unbound() : find_special(operand, name);
}

bool is_proper_subclass(const Class* type, const Class* ancestor) { return type != ancestor && type->derives_from(ancestor); }

bool is_sequence(const Value& value) { return value.is<List>() || value.is<Tuple>() || value.is<Str>() || value.is<Bytes>(); }

Value binary_by_methods(BinaryOperator op, const Value& left, const Value& right) {
  const BinaryMethodNames& names = special.of(op);
  Class* left_type = type_of(left);
  Class* right_type = type_of(right);
  bool reflected_is_left = left_type != right_type;
  // A subclass that overrides the reflected method is asked first.
  if (is_proper_subclass(right_type, left_type)) {
    const Value reflected = find_special(right_type, names.reflected);
    if (!reflected.same_bits(find_special(left_type, names.reflected))) {
      if (Value result = try_method(reflected, right, left); !result.is_not_implemented()) return result;
      reflected_is_left = false;
    }
  }
  Value result = try_method(operator_method(left, names.forward), left, right);
  if (!result.is_not_implemented() || !reflected_is_left) return result;
  return try_method(operator_method(right, names.reflected), right, left);
}

Value try_binary(BinaryOperator op, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return number_binary(op, left, right);
  if (is_plain(left) && is_plain(right)) {
    if (Value result = plain_binary(op, left, right); !result.is_not_implemented()) return result;
  }
  Value result = binary_by_methods(op, left, right);
  if (!result.is_not_implemented() || op != BinaryOperator::Multiply) return result;
  // An object with `__index__` serves as a count only after it has declined to multiply.
  if (is_sequence(left) && is_index(right)) return plain_binary(op, left, to_int(right));
  if (is_sequence(right) && is_index(left)) return plain_binary(op, right, to_int(left));
  return result;
}

[[noreturn]] void raise_unsupported(BinaryOperator op, const char* suffix, const Value& left, const Value& right) {
  if (op == BinaryOperator::Add && is_sequence(left)) {
    raise(Error::TypeError, "can only concatenate {0} (not \"{1}\") to {0}", type_name(left), type_name(right));
  }
  if (op == BinaryOperator::Multiply && (is_sequence(left) || is_sequence(right))) {
    raise(Error::TypeError, "can't multiply sequence by non-int of type '{}'", type_name(is_sequence(left) ? right : left));
  }
  raise(Error::TypeError, "unsupported operand type(s) for {}{}: '{}' and '{}'", special.of(op).symbol, suffix, type_name(left),
        type_name(right));
}

Comparison mirrored(Comparison op) {
  switch (op) {
    case Comparison::Less:
      return Comparison::Greater;
    case Comparison::LessEqual:
      return Comparison::GreaterEqual;
    case Comparison::Greater:
      return Comparison::Less;
    case Comparison::GreaterEqual:
      return Comparison::LessEqual;
    default:
      return op;
  }
}

Value compare_by_method(Comparison op, const Value& self, const Value& other) {
  const Value method = operator_method(self, special.of(op).name);
  if (op != Comparison::NotEqual || !method.is_unbound()) return try_method(method, self, other);
  const Value same = compare_by_method(Comparison::Equal, self, other);
  return same.is_not_implemented() ? same : Value(!truth(same));
}

Value try_compare(Comparison op, const Value& left, const Value& right) {
  if (is_plain(left) && is_plain(right)) return plain_compare(op, left, right);
  const bool right_first = is_proper_subclass(type_of(right), type_of(left));
  Value result = right_first ? compare_by_method(mirrored(op), right, left) : compare_by_method(op, left, right);
  if (!result.is_not_implemented()) return result;
  return right_first ? compare_by_method(op, left, right) : compare_by_method(mirrored(op), right, left);
}

Value object_truth(const Value& value) {
  if (value.is<Range>()) return Progression(value.as<Range>()).count != 0;
  if (value.is<List>() && value.object()->watched()) return truth_value(length_value(value));
  if (is_plain(value)) return value.is<Slice>() || plain_length(value) != 0;
  if (const Value method = find_special(value, special.boolean); !method.is_unbound()) {
    Value result = call_special(method, {value});
    if (type_of(result) != classes.boolean)
      raise(Error::TypeError, "__bool__ should return bool, returned {}", type_name(result));
    return result;
  }
  return type_of(value)->lookup(special.len) == nullptr ? Value(true) : truth_value(length_value(value));
}

}  // namespace

Value unary(UnaryOperator op, const Value& operand) {
  if (operand.is_number()) {
    if (Value result = number_unary(op, operand); !result.is_not_implemented()) return result;
  }
  if (op == UnaryOperator::Not) return !truth(operand);
  const Value method = operator_method(operand, special.of(op).name);
  if (method.is_unbound()) raise(Error::TypeError, "bad operand type for {}: '{}'", special.of(op).symbol, type_name(operand));
  return call_special(method, {operand});
}

Value binary(BinaryOperator op, const Value& left, const Value& right) {
  Value result = try_binary(op, left, right);
  if (result.is_not_implemented()) raise_unsupported(op, op == BinaryOperator::Power ? " or pow()" : "", left, right);
  return result;
}

Value binary_in_place(BinaryOperator op, const Value& left, const Value& right) {
  Value result = is_plain(left) ? plain_binary_in_place(op, left, right)
                                : try_method(find_special(left, special.of(op).in_place), left, right);
  if (result.is_not_implemented()) result = try_binary(op, left, right);
  if (result.is_not_implemented()) raise_unsupported(op, "=", left, right);
  return result;
}

Value compare(Comparison op, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return number_compare(op, left, right);
  if (Value result = try_compare(op, left, right); !result.is_not_implemented()) return result;
  if (op == Comparison::Equal || op == Comparison::NotEqual) return left.same_bits(right) == (op == Comparison::Equal);
  raise(Error::TypeError, "'{}' not supported between instances of '{}' and '{}'", special.of(op).symbol, type_name(left),
        type_name(right));
}

bool identical(const Value& left, const Value& right) {
  if (left.same_bits(right)) return true;
  if (!left.is_symbolic() && !right.is_symbolic()) return false;
  return type_of(left) == type_of(right) && truth(number_compare(Comparison::Equal, left, right));
}

bool equal(const Value& left, const Value& right) {
  if (left.same_bits(right)) return true;
  if (left.is_int() && right.is_int()) return false;
  if (left.is<Str>() && right.is<Str>()) return left.as<Str>().text() == right.as<Str>().text();
  if (has_exact_type(left, classes.tuple) && has_exact_type(right, classes.tuple)) {
    return plain_compare(Comparison::Equal, left, right).as_bool();
  }
  return truth(compare(Comparison::Equal, left, right));
}

Value truth_value(const Value& value) {
  switch (value.tag()) {
    case Tag::Bool:
    case Tag::SymbolicBool:
      return value;
    case Tag::Int:
      return value.as_bool();
    case Tag::Float:
      return value.as_float() != 0;
    case Tag::SymbolicInt:
    case Tag::SymbolicFloat:
      return active_recorder->compare(Comparison::NotEqual, value, 0);
    case Tag::Object:
      return object_truth(value);
    default:
      return !value.is_none();
  }
}

bool truth(const Value& value) {
  if (value.is_bool() || value.is_int()) return value.as_bool();
  const Value flag = truth_value(value);
  return flag.is_bool() ? flag.as_bool() : concrete(flag, Use::Branch).as_bool();
}

bool is_callable(const Value& value) {
  if (!value.is_object()) return false;
  const Kind kind = value.object()->kind();
  if (kind == Kind::Function || kind == Kind::Native || kind == Kind::BoundMethod || kind == Kind::Class) return true;
  return value.object()->type()->lookup(special.call) != nullptr;
}

bool is_index(const Value& value) {
  return value.is_object() ? type_of(value)->lookup(special.index) != nullptr : is_integral(value);
}

int64_t to_int(const Value& value, Use use) {
  if (is_integral(value)) return value.is_symbolic() ? concrete(value, use).as_int() : value.as_int();
  const Value method = find_special(value, special.index);
  if (method.is_unbound()) raise(Error::TypeError, "'{}' object cannot be interpreted as an integer", type_name(value));
  const Value result = call_special(method, {value});
  if (!is_integral(result)) raise(Error::TypeError, "__index__ returned non-int (type {})", type_name(result));
  return to_int(result, use);
}

double to_float(const Value& value) {
  if (value.is_float()) return value.as_float();
  if (value.is_symbolic()) return to_float(concrete(value));
  if (value.is_number()) return static_cast<double>(value.as_int());
  if (const Value method = find_special(value, special.floating); !method.is_unbound()) {
    const Value result = call_special(method, {value});
    if (!result.is_number()) raise(Error::TypeError, "__float__ returned non-float (type {})", type_name(result));
    return to_float(result);
  }
  if (!is_index(value)) raise(Error::TypeError, "must be real number, not {}", type_name(value));
  return static_cast<double>(to_int(value));
}

}  // namespace weft::lang
