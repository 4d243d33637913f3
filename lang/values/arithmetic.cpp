// Arithmetic on bool, int and float, with Python's rounding and errors. An int has 64 bits.
#include <algorithm>
#include <cmath>
#include <limits>

#include "lang/values/errors.h"
#include "lang/values/plain.h"

namespace weft::lang {
namespace {

constexpr int64_t kSmallest = std::numeric_limits<int64_t>::min();

double as_double(const Value& number) { return number.is_float() ? number.as_float() : static_cast<double>(number.as_int()); }

uint64_t magnitude(int64_t number) { return number < 0 ? 0 - static_cast<uint64_t>(number) : static_cast<uint64_t>(number); }

int64_t multiply(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) raise_integer_overflow();
  return product;
}

// Rounds once. Converting large operands to double first would round three times.
double true_divide(int64_t left, int64_t right) {
  if (right == 0) raise(Error::ZeroDivisionError, "division by zero");
  if (left == 0 || (magnitude(left) | magnitude(right)) >> 53 == 0) return static_cast<double>(left) / static_cast<double>(right);
  const int shift = 64 + std::countl_zero(magnitude(left));
  const __uint128_t scaled = static_cast<__uint128_t>(magnitude(left)) << shift;
  const __uint128_t quotient = (scaled / magnitude(right)) | (scaled % magnitude(right) != 0 ? 1 : 0);
  const double result = std::ldexp(static_cast<double>(quotient), -shift);
  return (left < 0) != (right < 0) ? -result : result;
}

int64_t floor_divide(int64_t left, int64_t right) {
  if (right == 0) raise(Error::ZeroDivisionError, "integer division or modulo by zero");
  if (right == -1) return multiply(left, -1);
  return left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
}

int64_t modulo(int64_t left, int64_t right) {
  if (right == 0) raise(Error::ZeroDivisionError, "integer modulo by zero");
  const int64_t remainder = right == -1 ? 0 : left % right;
  return remainder != 0 && (remainder < 0) != (right < 0) ? remainder + right : remainder;
}

double floor_divide(double left, double right) {
  if (right == 0) raise(Error::ZeroDivisionError, "float floor division by zero");
  const double remainder = std::fmod(left, right);
  const double quotient = (left - remainder) / right - (remainder != 0 && (remainder < 0) != (right < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, left / right);
  const double floor = std::floor(quotient);
  return quotient - floor > 0.5 ? floor + 1 : floor;
}

double modulo(double left, double right) {
  if (right == 0) raise(Error::ZeroDivisionError, "float modulo");
  const double remainder = std::fmod(left, right);
  if (remainder == 0) return std::copysign(0.0, right);
  return (remainder < 0) != (right < 0) ? remainder + right : remainder;
}

double float_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  if (base == 0) raise(Error::ZeroDivisionError, "0.0 cannot be raised to a negative power");
  if (std::isnan(result)) {
    raise(Error::NotImplementedError,
          "a negative number to a fractional power is complex, and complex numbers are not supported");
  }
  raise(Error::OverflowError, "the power is too large for a float");
}

Value integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return float_power(static_cast<double>(base), static_cast<double>(exponent));
  int64_t result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

int64_t shift(BinaryOperator op, int64_t number, int64_t count) {
  if (count < 0) raise(Error::ValueError, "negative shift count");
  const int64_t places = std::min<int64_t>(count, 63);
  if (op == BinaryOperator::ShiftRight || number == 0) return number >> places;
  const auto shifted = static_cast<int64_t>(static_cast<uint64_t>(number) << places);
  if (count > 63 || shifted >> places != number) raise_integer_overflow();
  return shifted;
}

Value integer_binary(BinaryOperator op, int64_t left, int64_t right, bool both_bool) {
  const auto bitwise = [both_bool](int64_t bits) { return both_bool ? Value(bits != 0) : Value(bits); };
  int64_t result = 0;
  switch (op) {
    case BinaryOperator::Add:
      if (__builtin_add_overflow(left, right, &result)) raise_integer_overflow();
      return result;
    case BinaryOperator::Subtract:
      if (__builtin_sub_overflow(left, right, &result)) raise_integer_overflow();
      return result;
    case BinaryOperator::Multiply:
      return multiply(left, right);
    case BinaryOperator::Divide:
      return true_divide(left, right);
    case BinaryOperator::FloorDivide:
      return floor_divide(left, right);
    case BinaryOperator::Modulo:
      return modulo(left, right);
    case BinaryOperator::Power:
      return integer_power(left, right);
    case BinaryOperator::ShiftLeft:
    case BinaryOperator::ShiftRight:
      return shift(op, left, right);
    case BinaryOperator::And:
      return bitwise(left & right);
    case BinaryOperator::Or:
      return bitwise(left | right);
    default:
      return bitwise(left ^ right);
  }
}

double float_binary(BinaryOperator op, double left, double right) {
  switch (op) {
    case BinaryOperator::Add:
      return left + right;
    case BinaryOperator::Subtract:
      return left - right;
    case BinaryOperator::Multiply:
      return left * right;
    case BinaryOperator::Divide:
      if (right == 0) raise(Error::ZeroDivisionError, "float division by zero");
      return left / right;
    case BinaryOperator::FloorDivide:
      return floor_divide(left, right);
    case BinaryOperator::Modulo:
      return modulo(left, right);
    default:
      return float_power(left, right);
  }
}

}  // namespace

void raise_integer_overflow() { raise(Error::OverflowError, "the result does not fit in an int, which has 64 bits"); }

Value apply_symbolically(std::string_view function, std::span<const Value> operands) {
  const bool applies = std::ranges::any_of(operands, &Value::is_symbolic) && std::ranges::all_of(operands, &Value::is_number);
  return applies ? active_recorder->apply(function, operands) : Value::unbound();
}

Value number_unary(UnaryOperator op, const Value& operand) {
  if (op == UnaryOperator::Invert && !is_integral(operand)) return Value::not_implemented();
  if (operand.is_symbolic()) return active_recorder->unary(op, operand);
  if (op == UnaryOperator::Not) return as_double(operand) == 0;
  if (operand.is_float()) {
    const double number = operand.as_float();
    if (op == UnaryOperator::Absolute) return std::fabs(number);
    return op == UnaryOperator::Negate ? -number : number;
  }
  const int64_t number = operand.as_int();
  if (op == UnaryOperator::Invert) return ~number;
  if (op == UnaryOperator::Plus || (op == UnaryOperator::Absolute && number >= 0)) return number;
  if (number == kSmallest) raise_integer_overflow();
  return -number;
}

Value number_binary(BinaryOperator op, const Value& left, const Value& right) {
  const bool integral = is_integral(left) && is_integral(right);
  if (op == BinaryOperator::MatrixMultiply || (op >= BinaryOperator::ShiftLeft && !integral)) return Value::not_implemented();
  if (left.is_symbolic() || right.is_symbolic()) return active_recorder->binary(op, left, right);
  if (integral) return integer_binary(op, left.as_int(), right.as_int(), left.is_bool() && right.is_bool());
  return float_binary(op, as_double(left), as_double(right));
}

Value number_compare(Comparison op, const Value& left, const Value& right) {
  if (left.is_symbolic() || right.is_symbolic()) return active_recorder->compare(op, left, right);
  if (!left.is_float() && !right.is_float()) return compare_ordered(op, left.as_int(), right.as_int());
  if (left.is_float() && right.is_float()) return compare_ordered(op, left.as_float(), right.as_float());
  // A long double holds every int and every float exactly.
  static_assert(std::numeric_limits<long double>::digits >= 64);
  const auto widen = [](const Value& number) {
    return number.is_float() ? static_cast<long double>(number.as_float()) : static_cast<long double>(number.as_int());
  };
  return compare_ordered(op, widen(left), widen(right));
}

}  // namespace weft::lang
