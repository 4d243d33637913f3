// Makes instructions out of functions of one lane. The function's signature gives the operands' types.
#pragma once

#include <type_traits>
#include <utility>

#include "tests/cuda/doubles/ptx/decoding/statement.h"
#include "tests/cuda/doubles/ptx/execution/warp.h"

namespace weft::ptx {

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
[[gnu::always_inline]] inline T from_bits(Bits<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_bit_cast(T, bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <typename T>
[[gnu::always_inline]] inline Bits<T> to_bits(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_bit_cast(Bits<T>, value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? ~0U : 0U;
  } else {
    return static_cast<Bits<T>>(value);
  }
}

template <typename T>
constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return {Type::Predicate, 4};
  return {std::is_floating_point_v<T> ? Type::Float : (std::is_signed_v<T> ? Type::Signed : Type::Unsigned), sizeof(T)};
}

template <typename F, typename Method = decltype(&F::operator())>
struct Lanewise;

// The function also runs on the stale values of inactive lanes, so no value may make it trap.
template <typename F, typename Result, typename... Arguments>
struct Lanewise<F, Result (F::*)(Arguments...) const> {
  static constexpr Type kTypes[] = {type_of<Result>(), type_of<Arguments>()...};

  template <size_t... kIndex>
  [[gnu::always_inline]] static void apply(Warp& warp, const Instruction& instruction, std::index_sequence<kIndex...>) {
    const void* const sources[] = {warp.lanes<Bits<Arguments>>(instruction.operands[kIndex + 1])...};
    alignas(32) Bits<Result> results[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      results[lane] = to_bits<Result>(F{}(from_bits<Arguments>(static_cast<const Bits<Arguments>*>(sources[kIndex])[lane])...));
    }
    warp.write(instruction.operands[0], results);
  }
  static void run(Warp& warp, const Instruction& instruction) {
    apply(warp, instruction, std::index_sequence_for<Arguments...>{});
  }
};

template <typename F>
constexpr Handler handler_of(F) {
  return Lanewise<F>::run;
}

// The first of the terms is the destination.
void emit_lanewise(Statement& statement, Handler run, std::span<const Type> types, std::span<const Term> terms);

template <typename F>
void map(Statement& statement, F, std::initializer_list<Term> terms) {
  emit_lanewise(statement, Lanewise<F>::run, Lanewise<F>::kTypes, terms);
}

// On the statement's own terms.
template <typename F>
void map(Statement& statement, F) {
  emit_lanewise(statement, Lanewise<F>::run, Lanewise<F>::kTypes, statement.terms);
}

// These call `visit` with a value of the C++ type.
template <typename Visit>
void with_unsigned(const Statement& statement, Type type, Visit visit) {
  if (type.bytes == 2) return visit(uint16_t{});
  if (type.bytes == 4) return visit(uint32_t{});
  return type.bytes == 8 ? visit(uint64_t{}) : statement.reject();
}

template <typename Visit>
void with_integer(const Statement& statement, Type type, Visit visit) {
  if (!type.is_integer()) statement.reject();
  with_unsigned(statement, type, [&]<typename T>(T) { type.kind == Type::Signed ? visit(std::make_signed_t<T>{}) : visit(T{}); });
}

template <typename Visit>
void with_float(const Statement& statement, Type type, Visit visit) {
  if (type.kind != Type::Float) statement.reject();
  type.bytes == 4 ? visit(float{}) : visit(double{});
}

// For what does not mind the bits above a narrow value.
template <typename Visit>
void with_bits(Type type, Visit visit) {
  type.bytes == 8 ? visit(uint64_t{}) : visit(uint32_t{});
}

}  // namespace weft::ptx
