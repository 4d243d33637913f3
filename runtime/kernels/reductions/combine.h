// How reductions and scans join two values.
#pragma once

#include <limits>
#include <type_traits>

#include "runtime/kernels/primitive.h"

namespace weft::runtime {

constexpr bool seeks_largest(Reduction reduction) { return reduction == Reduction::Max || reduction == Reduction::ArgMax; }
constexpr bool seeks_position(Reduction reduction) { return reduction >= Reduction::ArgMax; }

template <Reduction kReduction, typename T>
constexpr T identity_of() {
  using Limits = std::numeric_limits<T>;
  if (kReduction == Reduction::Sum) return 0;
  if (kReduction == Reduction::Product) return 1;
  if (seeks_largest(kReduction)) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  return Limits::has_infinity ? Limits::infinity() : Limits::max();
}

// NaN beats every number, and nothing beats NaN.
template <Reduction kReduction, typename T>
bool beats(T challenger, T best) {
  // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
  return !(seeks_largest(kReduction) ? challenger <= best : challenger >= best) && best == best;
}

template <Reduction kReduction, typename T>
T combine(T total, T value) {
  using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;
  if (kReduction == Reduction::Sum) return static_cast<Wrapping>(total) + static_cast<Wrapping>(value);
  if (kReduction == Reduction::Product) return static_cast<Wrapping>(total) * static_cast<Wrapping>(value);
  return beats<kReduction>(value, total) ? value : total;
}

}  // namespace weft::runtime
