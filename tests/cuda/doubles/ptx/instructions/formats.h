// The float formats, and rounding to them.
#pragma once

#include "tests/cuda/doubles/ptx/decoding/statement.h"

namespace weft::ptx {

// The first four are in the order of the host's MXCSR.
enum class Rounding : uint8_t { Nearest, Down, Up, TowardZero, NearestAway };
Rounding take_rounding(Statement& statement);
inline constexpr int kRoundingShift = 13;
inline constexpr uint16_t kFlushSubnormals = 0x8040;

// To a value that the type holds exactly. Slow.
double round_to(long double value, Type type, Rounding rounding);

// Every NaN becomes the one that a GPU gives.
inline uint16_t to_half(float value) {
  return value != value ? 0x7fff : __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
}
inline float from_half(uint16_t bits) { return static_cast<float>(__builtin_bit_cast(_Float16, bits)); }
inline uint16_t to_bfloat(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  return value != value ? 0x7fff : static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
inline float from_bfloat(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

inline float from_narrow(uint16_t bits, Type::Kind kind) { return kind == Type::Half ? from_half(bits) : from_bfloat(bits); }
uint16_t to_narrow(long double value, Type::Kind kind, Rounding rounding = Rounding::Nearest);

// A register with the value of a .f16 or .bf16 term as a .f32.
Term widen_narrow(Statement& statement, const Term& term, Type::Kind kind);

// A NaN loses, and minus zero is the lesser zero.
template <typename T>
T lesser(T a, T b) {
  return __builtin_isnan(b) || a < b || (a == b && __builtin_signbit(a)) ? a : b;
}
template <typename T>
T greater(T a, T b) {
  return __builtin_isnan(b) || a > b || (a == b && __builtin_signbit(b)) ? a : b;
}
template <typename T>
T saturate(T a) {
  return a > 0 ? (a < 1 ? a : 1) : 0;
}

}  // namespace weft::ptx
