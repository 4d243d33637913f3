#include "runtime/plan/scalar_code.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/plan/real_functions.h"

namespace weft::runtime {
namespace {

bool floor_divide(int64_t a, int64_t b, int64_t& result) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<int64_t>::min())) return false;
  result = a / b - ((a % b != 0 && (a < 0) != (b < 0)) ? 1 : 0);
  return true;
}

bool modulo(int64_t a, int64_t b, int64_t& result) {
  if (b == 0) return false;
  result = b == -1 ? 0 : a % b;
  if (result != 0 && (result < 0) != (b < 0)) result += b;
  return true;
}

bool power(int64_t base, int64_t exponent, int64_t& result) {
  if (exponent < 0) return false;
  for (result = 1; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return false;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return false;
  }
  return true;
}

bool shift_left(int64_t value, int64_t count, int64_t& result) {
  if (count < 0) return false;
  result = count > 63 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(value) << count);
  return count > 63 ? value == 0 : result >> count == value;
}

double float_modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// Not the floor of a / b, whose rounding can cross an integer.
double float_floor_divide(double a, double b) {
  const double quotient = std::nearbyint((a - float_modulo(a, b)) / b);
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

bool to_int(double value, int64_t& result) {
  if (!(value >= -0x1p63 && value < 0x1p63)) return false;
  result = static_cast<int64_t>(value);
  return true;
}

// Python raises for a NaN that no argument was, and for an infinity from finite arguments.
bool checked(double value, ScalarSlot& result, double x, double y = 0) {
  result.real = value;
  if (std::isnan(value)) return std::isnan(x) || std::isnan(y);
  return std::isfinite(value) || !std::isfinite(x) || !std::isfinite(y);
}

bool set(int64_t value, ScalarSlot& result) {
  result.integer = value;
  return true;
}

bool set_flag(bool value, ScalarSlot& result) { return set(value ? 1 : 0, result); }

bool set_real(double value, ScalarSlot& result) {
  result.real = value;
  return true;
}

}  // namespace

const char* name_of(ScalarOp op) {
#define WEFT_NAME(name) #name,
  static constexpr std::array kNames{WEFT_SCALAR_OPS(WEFT_NAME)};
#undef WEFT_NAME
  return kNames[static_cast<size_t>(op)];
}

bool evaluate(ScalarOp op, ScalarSlot a, ScalarSlot b, ScalarSlot c, ScalarSlot& result) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case Constant: return set(a.integer, result);
    case Add: return !__builtin_add_overflow(a.integer, b.integer, &result.integer);
    case Multiply: return !__builtin_mul_overflow(a.integer, b.integer, &result.integer);
    case FloorDivide: return floor_divide(a.integer, b.integer, result.integer);
    case Modulo: return modulo(a.integer, b.integer, result.integer);
    case Power: return power(a.integer, b.integer, result.integer);
    case Minimum: return set(std::min(a.integer, b.integer), result);
    case Maximum: return set(std::max(a.integer, b.integer), result);
    case And: return set(a.integer & b.integer, result);
    case Or: return set(a.integer | b.integer, result);
    case Xor: return set(a.integer ^ b.integer, result);
    case ShiftLeft: return shift_left(a.integer, b.integer, result.integer);
    case ShiftRight: return b.integer >= 0 && set(a.integer >> std::min<int64_t>(b.integer, 63), result);
    case Equal: return set_flag(a.integer == b.integer, result);
    case Less: return set_flag(a.integer < b.integer, result);
    case Not: return set_flag(a.integer == 0, result);
    case Select: return set(a.integer != 0 ? b.integer : c.integer, result);
    case ToFloat: return set_real(static_cast<double>(a.integer), result);
    case ToInt: return to_int(a.real, result.integer);
    case FloatAdd: return set_real(a.real + b.real, result);
    case FloatSubtract: return set_real(a.real - b.real, result);
    case FloatMultiply: return set_real(a.real * b.real, result);
    case FloatDivide: return b.real != 0 && set_real(a.real / b.real, result);
    case FloatFloorDivide: return b.real != 0 && set_real(float_floor_divide(a.real, b.real), result);
    case FloatModulo: return b.real != 0 && set_real(float_modulo(a.real, b.real), result);
    case FloatPower: return checked(std::pow(a.real, b.real), result, a.real, b.real);
    case FloatNegate: return set_real(-a.real, result);
    case FloatAbsolute: return set_real(std::fabs(a.real), result);
    case FloatEqual: return set_flag(a.real == b.real, result);
    case FloatLess: return set_flag(a.real < b.real, result);
    case FloatLessEqual: return set_flag(a.real <= b.real, result);
    case Floor: return set_real(std::floor(a.real), result);
    case Ceil: return set_real(std::ceil(a.real), result);
    case Round: return set_real(std::nearbyint(a.real), result);
    case Sqrt: return checked(std::sqrt(a.real), result, a.real);
    case Exp: return checked(std::exp(a.real), result, a.real);
    case Log: return checked(std::log(a.real), result, a.real);
    case Log2: return checked(std::log2(a.real), result, a.real);
    case Log10: return checked(std::log10(a.real), result, a.real);
    case Sin: return checked(std::sin(a.real), result, a.real);
    case Cos: return checked(std::cos(a.real), result, a.real);
    case Tanh: return set_real(std::tanh(a.real), result);
    case RealFunction: return checked(call_real_function(c.integer, a.real, b.real), result, a.real, b.real);
  }
  // clang-format on
  return false;
}

bool run_scalar_code(std::span<const ScalarInstruction> code, ScalarSlot* slots) {
  for (const ScalarInstruction& step : code) {
    const auto& [a, b, c] = step.operands;
    if (!evaluate(step.op, slots[a], slots[b], slots[c], slots[step.result])) return false;
  }
  return true;
}

}  // namespace weft::runtime
