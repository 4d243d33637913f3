// The C++ type of each dtype, and the conversions of `Function::Copy` between them.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/core/dtype.h"

namespace weft::runtime {

// Not `bool`, for which a byte other than 0 or 1, as a file may hold, is undefined behaviour.
enum class Boolean : uint8_t {};
enum class BFloat16 : uint16_t {};
using Float16 = _Float16;

// Calls `visitor` with a zero of the dtype's type.
template <typename Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::Bool: return visitor(Boolean{});
    case DType::UInt8: return visitor(uint8_t{});
    case DType::Int8: return visitor(int8_t{});
    case DType::UInt16: return visitor(uint16_t{});
    case DType::Int32: return visitor(int32_t{});
    case DType::Int64: return visitor(int64_t{});
    case DType::Float16: return visitor(Float16{});
    case DType::BFloat16: return visitor(BFloat16{});
    case DType::Float32: return visitor(float{});
    case DType::Float64: return visitor(double{});
  }
  // clang-format on
  __builtin_unreachable();
}

inline BFloat16 round_to_bfloat16(float value) {
  constexpr uint32_t kQuietNan = 0x7fc0;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return static_cast<BFloat16>(__builtin_isnan(value) ? kQuietNan : rounded);
}

// What does not fit becomes the lowest integer, as the x86 instruction has it.
template <typename Float>
int64_t truncate_to_int64(Float value) {
  constexpr Float kLimit = 0x1p63;
  return value >= -kLimit && value < kLimit ? static_cast<int64_t>(value) : std::numeric_limits<int64_t>::min();
}

// A 16-bit float is reached through float32, as in PyTorch.
template <typename To, typename From>
To convert_element(From value) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return convert_element<To>(static_cast<uint8_t>(value != Boolean{}));
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    return convert_element<To>(std::bit_cast<float>(static_cast<uint32_t>(value) << 16));
  } else if constexpr (std::is_same_v<From, Float16>) {
    return convert_element<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return static_cast<Boolean>(value != 0);
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return round_to_bfloat16(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Float16>) {
    return static_cast<Float16>(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return static_cast<To>(truncate_to_int64(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace weft::runtime
