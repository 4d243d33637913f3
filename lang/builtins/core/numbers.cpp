// `bool`, `int` and `float`, and the builtins `abs`, `round`, `pow` and `divmod`.
#include <cmath>
#include <cstdlib>

#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

bool is_text(const Value& value) { return value.is<Str>() || value.is<Bytes>(); }

int64_t narrow(__int128_t number) {
  if (number != static_cast<int64_t>(number)) raise_integer_overflow();
  return static_cast<int64_t>(number);
}

int64_t truncate(double number) {
  if (std::isnan(number)) raise(Error::ValueError, "cannot convert float NaN to integer");
  if (std::isinf(number)) raise(Error::OverflowError, "cannot convert float infinity to integer");
  if (number < -0x1p63 || number >= 0x1p63) raise_integer_overflow();
  return static_cast<int64_t>(number);
}

Value number_as_int(const Value& number) {
  if (number.is_int() || number.tag() == Tag::SymbolicInt) return number;
  if (Value result = apply_symbolically("int", {&number, 1}); !result.is_unbound()) return result;
  return is_integral(number) ? to_int(number) : truncate(to_float(number));
}

Value number_as_float(const Value& number) {
  if (!is_integral(number)) return number;
  if (Value result = apply_symbolically("float", {&number, 1}); !result.is_unbound()) return result;
  return to_float(number);
}

// What `__int__` or `__float__` gives, or else `__index__`. It may be symbolic.
Value convert_by_method(const Value& value, Str* name, const char* complaint) {
  Value method = find_special(value, name);
  if (method.is_unbound()) method = find_special(value, special.index);
  if (method.is_unbound()) raise(Error::TypeError, "{}, not '{}'", complaint, type_name(value));
  Value result = call_special(method, {value});
  if (!result.is_number()) raise(Error::TypeError, "{} returned a non-number (type {})", name->text(), type_name(result));
  return result;
}

Value new_int(const Arguments& a) {
  const Value& source = a[1];
  if (is_text(source)) return parse_integer_text(source, a[2].is_unbound() ? 10 : a.integer(2));
  if (!a[2].is_unbound()) raise(Error::TypeError, "int() can't convert non-string with explicit base");
  if (source.is_number()) return number_as_int(source);
  return number_as_int(
      convert_by_method(source, special.integer, "int() argument must be a string, a bytes-like object or a real number"));
}

Value new_float(const Arguments& a) {
  const Value& source = a[1];
  if (is_text(source)) return parse_float_text(source);
  if (source.is_number()) return number_as_float(source);
  return number_as_float(convert_by_method(source, special.floating, "float() argument must be a string or a real number"));
}

int64_t round_integer(int64_t number, int64_t digits) {
  if (digits >= 0) return number;
  if (digits < -19) return 0;
  __int128_t unit = 1;
  for (int64_t i = digits; i < 0; ++i) unit *= 10;
  const __int128_t remainder = (number % unit + unit) % unit;
  const __int128_t below = number - remainder;
  const bool up = 2 * remainder > unit || (2 * remainder == unit && below / unit % 2 != 0);
  return narrow(up ? below + unit : below);
}

// Goes through decimal text, because scaling by a power of ten would round twice.
double round_float(double number, int64_t digits) {
  constexpr int64_t kMostDigits = 323;
  constexpr int64_t kFewestDigits = -308;
  if (!std::isfinite(number) || digits > kMostDigits) return number;
  if (digits < kFewestDigits) return std::copysign(0.0, number);
  if (digits >= 0) return std::strtod(fmt::format("{:.{}f}", number, digits).c_str(), nullptr);

  const double size = std::fabs(number);
  const auto kept = static_cast<int64_t>(fmt::format("{:.0f}", std::floor(size)).size()) + digits;
  const double unit = std::strtod(fmt::format("1e{}", -digits).c_str(), nullptr);
  const double rounded = kept > 0          ? std::strtod(fmt::format("{:.{}e}", size, kept - 1).c_str(), nullptr)
                         : size > unit / 2 ? unit
                                           : 0;
  if (std::isinf(rounded)) raise(Error::OverflowError, "rounded value too large to represent");
  return std::copysign(rounded, number);
}

Value round_value(const Arguments& a) {
  const Value& number = a[0];
  const bool whole = a[1].is_none();
  if (!number.is_number()) {
    const Value method = find_special(number, intern("__round__"));
    if (method.is_unbound()) raise(Error::TypeError, "type {} doesn't define __round__ method", type_name(number));
    return whole ? begin_call_special(method, {number}) : begin_call_special(method, {number, a[1]});
  }
  if (whole && is_integral(number)) return number_as_int(number);
  const int64_t digits = whole ? 0 : to_int(a[1]);
  Value symbolic =
      whole ? apply_symbolically("round", {&number, 1}) : apply_symbolically("round", std::array<Value, 2>{number, digits});
  if (!symbolic.is_unbound()) return symbolic;
  if (is_integral(number)) return round_integer(to_int(number), digits);
  return whole ? Value(truncate(std::nearbyint(to_float(number)))) : Value(round_float(to_float(number), digits));
}

// By the extended Euclidean algorithm.
__int128_t modular_inverse(__int128_t number, __int128_t modulus) {
  __int128_t remainder = modulus;
  __int128_t factor = 0;
  __int128_t next_factor = 1;
  while (number != 0) {
    factor = std::exchange(next_factor, factor - remainder / number * next_factor);
    remainder = std::exchange(number, remainder % number);
  }
  if (remainder != 1) raise(Error::ValueError, "base is not invertible for the given modulus");
  return (factor + modulus) % modulus;
}

int64_t modular_power(int64_t base, int64_t exponent, int64_t signed_modulus) {
  if (signed_modulus == 0) raise(Error::ValueError, "pow() 3rd argument cannot be 0");
  const auto size_of = [](__int128_t number) { return number < 0 ? -number : number; };
  const __int128_t modulus = size_of(signed_modulus);
  __int128_t square = (base % modulus + modulus) % modulus;
  if (exponent < 0) square = modular_inverse(square, modulus);
  __int128_t result = 1 % modulus;
  for (__int128_t bits = size_of(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) result = result * square % modulus;
    square = square * square % modulus;
  }
  return narrow(signed_modulus < 0 && result != 0 ? result - modulus : result);
}

Value power(const Arguments& a) {
  if (a[2].is_none()) return binary(BinaryOperator::Power, a[0], a[1]);
  if (!is_integral(a[0]) || !is_integral(a[1]) || !is_integral(a[2])) {
    raise(Error::TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
  }
  return modular_power(to_int(a[0]), to_int(a[1]), to_int(a[2]));
}

Value divide_with_remainder(const Arguments& a) {
  if (a[0].is_number() && a[1].is_number()) {
    return tuple_of({binary(BinaryOperator::FloorDivide, a[0], a[1]), binary(BinaryOperator::Modulo, a[0], a[1])});
  }
  for (const size_t side : {0U, 1U}) {
    const Value method = find_special(a[side], intern(side == 0 ? "__divmod__" : "__rdivmod__"));
    if (method.is_unbound()) continue;
    if (Value result = call_special(method, {a[side], a[1 - side]}); !result.is_not_implemented()) return result;
  }
  raise(Error::TypeError, "unsupported operand type(s) for divmod(): '{}' and '{}'", type_name(a[0]), type_name(a[1]));
}

Value integer_ratio(const Arguments& a) {
  if (is_integral(a[0])) return tuple_of({number_as_int(a[0]), 1});
  double numerator = to_float(a[0]);
  double denominator = 1;
  while (std::isfinite(numerator) && numerator != std::floor(numerator)) {
    numerator *= 2;
    denominator *= 2;
  }
  return tuple_of({truncate(numerator), truncate(denominator)});
}

Value float_to_hex(const Arguments& a) {
  const double number = to_float(a[0]);
  if (!std::isfinite(number)) return make_str(float_repr(number));
  return make_str(fmt::format("{:.{}a}", number, number == 0 ? 1 : 13));
}

Value float_from_hex(const Arguments& a) {
  const std::string digits = call_method(make_str(a.text(1)), "strip", {}).as<Str>().text();
  const size_t start = digits.find_first_not_of("+-");
  const bool is_bare = start <= 1 && digits.find_first_of("xXnN") == std::string::npos;
  const std::string text = is_bare ? std::string(digits).insert(start, "0x") : digits;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size()) raise(Error::ValueError, "invalid hexadecimal floating-point string");
  if (std::isinf(number) && text.find_first_of("xX") != std::string::npos) {
    raise(Error::OverflowError, "hexadecimal value too large to represent as a float");
  }
  return number;
}

uint64_t magnitude_of(const Value& integer) {
  const int64_t number = to_int(integer);
  return number < 0 ? 0 - static_cast<uint64_t>(number) : static_cast<uint64_t>(number);
}

void add_real_number_members(Class* type, const Value& zero) {
  const auto real_part = [](const Value& self) { return number_unary(UnaryOperator::Plus, self); };
  define_property(*type, "real", real_part);
  define_property(*type, "imag", [zero](const Value&) { return zero; });
  add_method(type, "conjugate(self, /)", [real_part](const Arguments& a) { return real_part(a[0]); });
  add_method(type, "as_integer_ratio(self, /)", integer_ratio);
  add_method(type, "is_integer(self, /)",
             [](const Arguments& a) { return Value(is_integral(a[0]) || std::fmod(to_float(a[0]), 1) == 0); });
  add_method(type, "__int__(self, /)", [](const Arguments& a) { return number_as_int(a[0]); });
  add_method(type, "__trunc__(self, /)", [](const Arguments& a) { return number_as_int(a[0]); });
  add_method(type, "__float__(self, /)", [](const Arguments& a) { return number_as_float(a[0]); });
  add_method(type, "__round__(self, ndigits=None, /)", round_value);
}

}  // namespace

void install_numbers(Module& builtins) {
  add_constructor(classes.boolean, "bool(cls, x=False, /)", [](const Arguments& a) { return truth_value(a[1]); });
  add_constructor(classes.integer, "int(cls, x=0, /, base=?)", new_int);
  add_constructor(classes.floating, "float(cls, x=0.0, /)", new_float);
  add_real_number_members(classes.integer, 0);
  add_real_number_members(classes.floating, 0.0);

  add_method(classes.floating, "hex(self, /)", float_to_hex);
  add_class_method(classes.floating, "fromhex(cls, string, /)", float_from_hex);
  Class* integer = classes.integer;
  define_property(*integer, "numerator", number_as_int);
  define_property(*integer, "denominator", [](const Value&) { return Value(1); });
  add_method(integer, "__index__(self, /)", [](const Arguments& a) { return number_as_int(a[0]); });
  add_method(integer, "bit_length(self, /)", [](const Arguments& a) { return Value(std::bit_width(magnitude_of(a[0]))); });
  add_method(integer, "bit_count(self, /)", [](const Arguments& a) { return Value(std::popcount(magnitude_of(a[0]))); });

  add_function(builtins, "abs(x, /)", [](const Arguments& a) { return unary(UnaryOperator::Absolute, a[0]); });
  add_function(builtins, "round(number, ndigits=None)", round_value);
  add_function(builtins, "pow(base, exp, mod=None)", power);
  add_function(builtins, "divmod(x, y, /)", divide_with_remainder);
}

}  // namespace weft::lang::core
