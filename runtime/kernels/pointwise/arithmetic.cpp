// The pointwise functions that need no mathematical library, as loops that the compiler vectorizes.
#include <cstdint>
#include <type_traits>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

using Bool = uint8_t;

// The type in which T's arithmetic wraps around.
template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

// clang-format off
template <typename T> T negate(T a) { return -static_cast<Wrapping<T>>(a); }
template <typename T> T sign(T a) { return static_cast<T>((a > 0) - (a < 0)); }
template <typename T> T add(T a, T b) { return static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b); }
template <typename T> T subtract(T a, T b) { return static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b); }
template <typename T> T multiply(T a, T b) { return static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b); }
// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself
template <typename T> T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <typename T> T minimum(T a, T b) { return a < b || a != a ? a : b; }
// NOLINTEND(misc-redundant-expression)
template <typename T> Bool equal(T a, T b) { return a == b; }
template <typename T> Bool not_equal(T a, T b) { return a != b; }
template <typename T> Bool less(T a, T b) { return a < b; }
template <typename T> Bool less_equal(T a, T b) { return a <= b; }

template <typename T> T bitwise_not(T a) { return std::is_same_v<T, Bool> ? a == 0 : ~a; }
template <typename T> T bitwise_and(T a, T b) { return a & b; }
template <typename T> T bitwise_or(T a, T b) { return a | b; }
template <typename T> T bitwise_xor(T a, T b) { return a ^ b; }
template <typename T> bool is_within_width(T count) { return static_cast<Wrapping<T>>(count) < 8 * sizeof(T); }
template <typename T> T shift_left(T a, T b) { return is_within_width(b) ? static_cast<Wrapping<T>>(a) << b : 0; }
template <typename T> T shift_right(T a, T b) { return a >> (is_within_width(b) ? b : static_cast<T>(8 * sizeof(T) - 1)); }
template <typename T> T integer_absolute(T a) { return a < 0 ? negate(a) : a; }

template <typename T> T float_absolute(T a) { return __builtin_elementwise_abs(a); }
template <typename T> T square_root(T a) { return __builtin_elementwise_sqrt(a); }
template <typename T> T inverse_square_root(T a) { return 1 / square_root(a); }
template <typename T> T round_down(T a) { return __builtin_elementwise_floor(a); }
template <typename T> T round_upward(T a) { return __builtin_elementwise_ceil(a); }
template <typename T> T round_to_even(T a) { return __builtin_elementwise_roundeven(a); }
template <typename T> T truncate(T a) { return __builtin_elementwise_trunc(a); }
template <typename T> T divide(T a, T b) { return a / b; }
// clang-format on

// The lowest integer divided by -1 traps, as a division by zero does.
template <typename T>
T truncate_divide(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return truncate(a / b);
  } else {
    if (b == 0) return 0;
    return b == -1 ? negate(a) : a / b;
  }
}

template <typename T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    // The library's takes a turn for each bit of the quotient. A short one of two float32 numbers is exact in float64.
    const double quotient = truncate(static_cast<double>(a) / b);
    if (sizeof(T) == sizeof(float) && float_absolute(quotient) < 0x1p24 && __builtin_isfinite(b)) {
      return __builtin_elementwise_copysign(static_cast<T>(a - quotient * b), a);
    }
    return static_cast<T>(__builtin_fmod(a, b));
  } else {
    return b == 0 || b == -1 ? 0 : a % b;
  }
}

template <typename T>
bool has_other_sign(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0);
}

template <typename T>
T floored_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return has_other_sign(rest, b) ? rest + b : rest;
}

template <typename T>
T integer_floor_divide(T a, T b) {
  return truncate_divide(a, b) - static_cast<T>(has_other_sign(truncated_remainder(a, b), b));
}

// By way of the remainder, which is exact: the floor of the rounded quotient is not.
template <typename T>
T float_floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T rest = truncated_remainder(a, b);
  const T quotient = (a - rest) / b - static_cast<T>(has_other_sign(rest, b));
  if (quotient == 0) return __builtin_elementwise_copysign(T{0}, a / b);
  const T whole = round_down(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <typename T>
T integer_power(T base, T exponent) {
  if (exponent < 0) {
    if (base == -1) return (exponent & 1) != 0 ? -1 : 1;
    return base == 1 ? 1 : 0;
  }
  T result = 1;
  for (; exponent != 0; exponent >>= 1, base = multiply(base, base)) {
    if ((exponent & 1) != 0) result = multiply(result, base);
  }
  return result;
}

template <typename T, T (*kFunction)(T)>
void unary(void* out, const void* const* inputs, int64_t count) {
  const T* a = static_cast<const T*>(inputs[0]);
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = kFunction(a[i]);
}

template <typename T, auto kFunction>
void binary(void* out, const void* const* inputs, int64_t count) {
  const T* a = static_cast<const T*>(inputs[0]);
  const T* b = static_cast<const T*>(inputs[1]);
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) static_cast<decltype(kFunction(a[i], b[i]))*>(out)[i] = kFunction(a[i], b[i]);
}

// For functions that have no vector form.
template <typename T, T (*kFunction)(T, T)>
void one_by_one(void* out, const void* const* inputs, int64_t count) {
  const T* a = static_cast<const T*>(inputs[0]);
  const T* b = static_cast<const T*>(inputs[1]);
#pragma clang loop vectorize(disable) unroll(disable)
  for (int64_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = kFunction(a[i], b[i]);
}

template <typename T>
void where(void* out, const void* const* inputs, int64_t count) {
  const Bool* condition = static_cast<const Bool*>(inputs[0]);
  const T* a = static_cast<const T*>(inputs[1]);
  const T* b = static_cast<const T*>(inputs[2]);
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    // Selecting by bits keeps the compiler from choosing between the two addresses, and then gathering.
    const T mask = condition[i] != 0 ? static_cast<T>(~T{0}) : T{0};
    T first, second;
    __builtin_memcpy(&first, a + i, sizeof(T));
    __builtin_memcpy(&second, b + i, sizeof(T));
    const T chosen = (first & mask) | (second & ~mask);
    __builtin_memcpy(static_cast<T*>(out) + i, &chosen, sizeof(T));
  }
}

// clang-format off
template <typename T>
RunKernel kernel_for_any(Function function) {
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint8_t>>;
  switch (function) {
    case Function::Maximum: return binary<T, maximum<T>>;
    case Function::Minimum: return binary<T, minimum<T>>;
    case Function::Equal: return binary<T, equal<T>>;
    case Function::NotEqual: return binary<T, not_equal<T>>;
    case Function::Less: return binary<T, less<T>>;
    case Function::LessEqual: return binary<T, less_equal<T>>;
    case Function::Where: return where<Word>;
    default: return nullptr;
  }
}

template <typename T>
RunKernel kernel_for_bits(Function function) {
  switch (function) {
    case Function::Not: return unary<T, bitwise_not<T>>;
    case Function::And: return binary<T, bitwise_and<T>>;
    case Function::Or: return binary<T, bitwise_or<T>>;
    case Function::Xor: return binary<T, bitwise_xor<T>>;
    default: return kernel_for_any<T>(function);
  }
}

template <typename T>
RunKernel kernel_for_number(Function function) {
  switch (function) {
    case Function::Negate: return unary<T, negate<T>>;
    case Function::Sign: return unary<T, sign<T>>;
    case Function::Add: return binary<T, add<T>>;
    case Function::Subtract: return binary<T, subtract<T>>;
    case Function::Multiply: return binary<T, multiply<T>>;
    case Function::TruncateDivide: return one_by_one<T, truncate_divide<T>>;
    case Function::Remainder: return one_by_one<T, floored_remainder<T>>;
    case Function::Fmod: return one_by_one<T, truncated_remainder<T>>;
    default:
      if constexpr (std::is_integral_v<T>) return kernel_for_bits<T>(function);
      return kernel_for_any<T>(function);
  }
}

template <typename T>
RunKernel kernel_for_integer(Function function) {
  switch (function) {
    case Function::Absolute: return unary<T, integer_absolute<T>>;
    case Function::FloorDivide: return one_by_one<T, integer_floor_divide<T>>;
    case Function::Power: return one_by_one<T, integer_power<T>>;
    case Function::ShiftLeft: return binary<T, shift_left<T>>;
    case Function::ShiftRight: return binary<T, shift_right<T>>;
    default: return kernel_for_number<T>(function);
  }
}

template <typename T>
RunKernel kernel_for_float(Function function) {
  switch (function) {
    case Function::Absolute: return unary<T, float_absolute<T>>;
    case Function::Sqrt: return unary<T, square_root<T>>;
    case Function::Rsqrt: return unary<T, inverse_square_root<T>>;
    case Function::Floor: return unary<T, round_down<T>>;
    case Function::Ceil: return unary<T, round_upward<T>>;
    case Function::Round: return unary<T, round_to_even<T>>;
    case Function::Truncate: return unary<T, truncate<T>>;
    case Function::Divide: return binary<T, divide<T>>;
    case Function::FloorDivide: return one_by_one<T, float_floor_divide<T>>;
    default: return kernel_for_number<T>(function);
  }
}

RunKernel kernel_for_bool(Function function) {
  switch (function) {
    case Function::Add: return kernel_for_bits<Bool>(Function::Or);
    case Function::Multiply: return kernel_for_bits<Bool>(Function::And);
    default: return kernel_for_bits<Bool>(function);
  }
}

}  // namespace

RunKernel arithmetic_kernel(Function function, DType dtype) {
  switch (dtype) {
    case DType::Bool: return kernel_for_bool(function);
    case DType::Int32: return kernel_for_integer<int32_t>(function);
    case DType::Int64: return kernel_for_integer<int64_t>(function);
    case DType::Float32: return kernel_for_float<float>(function);
    case DType::Float64: return kernel_for_float<double>(function);
    default: return nullptr;
  }
}
// clang-format on

}  // namespace weft::runtime
WEFT_END_TARGET
