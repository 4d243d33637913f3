// The pointwise functions of runtime/kernels/primitive.h, under their names there, on widened operands of one type.
#pragma once

#include "runtime/cuda/device/elements.cuh"

namespace op {

// clang-format off
// Integers wrap around, which only unsigned ones may do in C++.
template <typename T> struct UnsignedOf { using Type = uint32; };
template <> struct UnsignedOf<int64> { using Type = uint64; };
template <typename T> WEFT_DEVICE auto bits_of(T a) { return static_cast<typename UnsignedOf<T>::Type>(a); }

// These are never contracted, so a value is the same in every kernel that computes it. `multiply_add` is the way to contract.
template <typename T> WEFT_DEVICE T add(T a, T b) { return static_cast<T>(bits_of(a) + bits_of(b)); }
template <typename T> WEFT_DEVICE T sub(T a, T b) { return static_cast<T>(bits_of(a) - bits_of(b)); }
template <typename T> WEFT_DEVICE T mul(T a, T b) { return static_cast<T>(bits_of(a) * bits_of(b)); }
template <typename T> WEFT_DEVICE T neg(T a) { return sub(T{0}, a); }
WEFT_DEVICE float32 add(float32 a, float32 b) { return __fadd_rn(a, b); }
WEFT_DEVICE float64 add(float64 a, float64 b) { return __dadd_rn(a, b); }
WEFT_DEVICE float32 sub(float32 a, float32 b) { return __fsub_rn(a, b); }
WEFT_DEVICE float64 sub(float64 a, float64 b) { return __dsub_rn(a, b); }
WEFT_DEVICE float32 mul(float32 a, float32 b) { return __fmul_rn(a, b); }
WEFT_DEVICE float64 mul(float64 a, float64 b) { return __dmul_rn(a, b); }
WEFT_DEVICE float32 neg(float32 a) { return -a; }
WEFT_DEVICE float64 neg(float64 a) { return -a; }
template <typename T> WEFT_DEVICE T multiply_add(T a, T b, T c) { return ::fma(a, b, c); }
template <typename T> WEFT_DEVICE T div(T a, T b) { return a / b; }

template <typename T> WEFT_DEVICE T copy(T a) { return a; }
template <typename T> WEFT_DEVICE T abs(T a) { if constexpr (is_floating<T>) return ::fabs(a); else return a < T{0} ? neg(a) : a; }
template <typename T> WEFT_DEVICE T sign(T a) { return static_cast<T>(int{a > T{0}} - int{a < T{0}}); }
template <typename T> WEFT_DEVICE T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <typename T> WEFT_DEVICE T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <typename T> WEFT_DEVICE T where(bool condition, T a, T b) { return condition ? a : b; }
template <typename T> WEFT_DEVICE bool eq(T a, T b) { return a == b; }
template <typename T> WEFT_DEVICE bool ne(T a, T b) { return a != b; }
template <typename T> WEFT_DEVICE bool lt(T a, T b) { return a < b; }
template <typename T> WEFT_DEVICE bool le(T a, T b) { return a <= b; }

template <typename T> WEFT_DEVICE T sqrt(T a) { return ::sqrt(a); }
template <typename T> WEFT_DEVICE T rsqrt(T a) { return ::rsqrt(a); }
template <typename T> WEFT_DEVICE T exp(T a) { return ::exp(a); }
template <typename T> WEFT_DEVICE T exp2(T a) { return ::exp2(a); }
template <typename T> WEFT_DEVICE T expm1(T a) { return ::expm1(a); }
template <typename T> WEFT_DEVICE T log(T a) { return ::log(a); }
template <typename T> WEFT_DEVICE T log2(T a) { return ::log2(a); }
template <typename T> WEFT_DEVICE T log1p(T a) { return ::log1p(a); }
template <typename T> WEFT_DEVICE T sin(T a) { return ::sin(a); }
template <typename T> WEFT_DEVICE T cos(T a) { return ::cos(a); }
template <typename T> WEFT_DEVICE T tanh(T a) { return ::tanh(a); }
template <typename T> WEFT_DEVICE T erf(T a) { return ::erf(a); }
template <typename T> WEFT_DEVICE T sigmoid(T a) { return T{1} / add(T{1}, ::exp(-a)); }
template <typename T> WEFT_DEVICE T floor(T a) { return ::floor(a); }
template <typename T> WEFT_DEVICE T ceil(T a) { return ::ceil(a); }
template <typename T> WEFT_DEVICE T round(T a) { return ::rint(a); }
template <typename T> WEFT_DEVICE T trunc(T a) { return ::trunc(a); }

template <typename T> WEFT_DEVICE T bitwise_not(T a) { if constexpr (is_same<T, bool>) return !a; else return static_cast<T>(~a); }
template <typename T> WEFT_DEVICE T bitwise_and(T a, T b) { return static_cast<T>(a & b); }
template <typename T> WEFT_DEVICE T bitwise_or(T a, T b) { return static_cast<T>(a | b); }
template <typename T> WEFT_DEVICE T bitwise_xor(T a, T b) { return static_cast<T>(a ^ b); }
// clang-format on

template <typename T>
WEFT_DEVICE T bitwise_left_shift(T a, T count) {
  return bits_of(count) < 8 * sizeof(T) ? static_cast<T>(bits_of(a) << count) : T{0};
}

template <typename T>
WEFT_DEVICE T bitwise_right_shift(T a, T count) {
  return static_cast<T>(bits_of(count) < 8 * sizeof(T) ? a >> count : -int{a < T{0}});
}

template <typename T>
WEFT_DEVICE T trunc_divide(T a, T b) {
  if constexpr (is_floating<T>) {
    return ::trunc(a / b);
  } else {
    return b == 0 ? T{0} : (b == -1 ? neg(a) : static_cast<T>(a / b));
  }
}

template <typename T>
WEFT_DEVICE T fmod(T a, T b) {
  if constexpr (is_floating<T>) {
    return ::fmod(a, b);
  } else {
    return b == 0 || b == -1 ? T{0} : static_cast<T>(a % b);
  }
}

template <typename T>
WEFT_DEVICE bool has_other_sign(T rest, T b) {
  return rest != 0 && (rest < T{0}) != (b < T{0});
}

template <typename T>
WEFT_DEVICE T remainder(T a, T b) {
  const T rest = fmod(a, b);
  return has_other_sign(rest, b) ? add(rest, b) : rest;
}

// For floats, by way of the remainder, which is exact: the floor of the rounded quotient is not.
template <typename T>
WEFT_DEVICE T floor_divide(T a, T b) {
  const T rest = fmod(a, b);
  const auto overshoot = static_cast<T>(has_other_sign(rest, b));
  if constexpr (is_floating<T>) {
    if (b == 0) return a / b;
    const T quotient = sub(sub(a, rest) / b, overshoot);
    if (quotient == 0) return ::copysign(T{0}, a / b);
    const T whole = ::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  } else {
    return sub(trunc_divide(a, b), overshoot);
  }
}

template <typename T>
WEFT_DEVICE T pow(T base, T exponent) {
  if constexpr (is_floating<T>) {
    return ::pow(base, exponent);
  } else {
    if (exponent < T{0}) return static_cast<T>(base == -1 && (exponent & 1) != 0 ? -1 : base == 1 || base == -1);
    T result = 1;
    for (; exponent != 0; exponent >>= 1, base = mul(base, base)) {
      if ((exponent & 1) != 0) result = mul(result, base);
    }
    return result;
  }
}

struct PhiloxBlock {
  uint64 first;   // words 0 and 1
  uint64 second;  // words 2 and 3
};

WEFT_DEVICE PhiloxBlock philox(uint64 index, uint64 seed, uint64 stream) {
  uint32 words[4] = {uint32(index), uint32(index >> 32), uint32(stream), uint32(stream >> 32)};
#pragma unroll
  for (uint32 round = 0; round < 10; ++round) {
    const uint64 first = uint64{words[0]} * 0xD2511F53U;
    const uint64 second = uint64{words[2]} * 0xCD9E8D57U;
    words[0] = uint32(second >> 32) ^ words[1] ^ (uint32(seed) + round * 0x9E3779B9U);
    words[1] = uint32(second);
    words[2] = uint32(first >> 32) ^ words[3] ^ (uint32(seed >> 32) + round * 0xBB67AE85U);
    words[3] = uint32(first);
  }
  return {words[0] | uint64{words[1]} << 32, words[2] | uint64{words[3]} << 32};
}

template <typename T>
WEFT_DEVICE T to_unit_interval(uint64 bits) {
  return is_same<T, float64> ? mul(T(bits >> 11), T(0x1p-53)) : mul(T(uint32(bits) >> 8), T(0x1p-24));
}

// The result's type has to be named.
template <typename T>
WEFT_DEVICE T random_bits(int64 index, int64 seed, int64 stream) {
  return static_cast<T>(philox(index, seed, stream).first);
}

template <typename T>
WEFT_DEVICE T random_uniform(int64 index, int64 seed, int64 stream) {
  return to_unit_interval<T>(philox(index, seed, stream).first);
}

template <typename T>
WEFT_DEVICE T random_normal(int64 index, int64 seed, int64 stream) {
  const PhiloxBlock block = philox(index, seed, stream);
  const T radius = ::sqrt(mul(T{-2}, ::log(sub(T{1}, to_unit_interval<T>(block.first)))));
  return mul(radius, ::cos(mul(T(6.283185307179586), to_unit_interval<T>(block.second))));
}

}  // namespace op
