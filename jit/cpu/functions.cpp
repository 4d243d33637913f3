// One case for each function. Those that are rare, or have no vector form, call the eager kernel on one vector.
#include "jit/cpu/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "jit/cpu/math.h"
#include "runtime/plan/callbacks.h"

namespace weft::jit {
namespace {

using runtime::Function;
using runtime::Reduction;

Term call_eager(Function function, DType dtype, std::span<const Term> operands) {
  Code& code = *operands[0].code;
  Type type = operands[0].type;
  int level = 0;
  for (const Term& operand : operands) {
    type.lanes = std::max(type.lanes, operand.type.lanes);
    level = std::max(level, operand.level);
  }
  const Term room = code.variable(type, static_cast<int>(operands.size()));
  for (int64_t i = 0; i < std::ssize(operands); ++i) {
    const Term place = advance(room, code.integer(i * type.lanes), dtype);
    code.effect(fmt::format("store {}, {}", widen(operands[i], type.lanes).typed(), place.typed()), level);
  }
  code.effect(fmt::format("call void @{}(i32 {}, i32 {}, {}, i64 {})", runtime::plan::kApplyFunctionName,
                          static_cast<int>(function), static_cast<int>(dtype), room.typed(), type.lanes),
              level);
  return code.pinned(type, fmt::format("load {}, {}", type.text(), room.typed()), level);
}

Term less(const Term& a, const Term& b, DType dtype) {
  if (is_floating(dtype)) return compare("fcmp olt", a, b);
  return compare(is_signed(dtype) ? "icmp slt" : "icmp ult", a, b);
}

Term sign(const Term& a, DType dtype) {
  return select(less(a.like(0), a, dtype), a.like(1), select(less(a, a.like(0), dtype), a.like(-1), a.like(0)));
}

// The inner selection is one instruction. It yields `b` where either is NaN, so only a NaN in `a` is left to handle.
Term float_extreme(std::string_view predicate, const Term& a, const Term& b) {
  return select(compare("fcmp uno", a, a), a, select(compare(predicate, a, b), a, b));
}

Term apply_to_floats(Function function, DType dtype, std::span<const Term> operands) {
  const Term& a = operands.front();
  const Term& b = operands.back();
  // clang-format off
  switch (function) {
    case Function::Negate: return a.code->pure(a.type, "fneg " + a.typed(), a.level);
    case Function::Absolute: return intrinsic("fabs", {a});
    case Function::Sqrt: return intrinsic("sqrt", {a});
    case Function::Rsqrt: return binary("fdiv", a.like(1), intrinsic("sqrt", {a}));
    case Function::Floor: return intrinsic("floor", {a});
    case Function::Ceil: return intrinsic("ceil", {a});
    case Function::Round: return intrinsic("roundeven", {a});
    case Function::Truncate: return intrinsic("trunc", {a});
    case Function::Divide: return binary("fdiv", a, b);
    case Function::TruncateDivide: return intrinsic("trunc", {binary("fdiv", a, b)});
    case Function::Maximum: return float_extreme("fcmp ogt", a, b);
    case Function::Minimum: return float_extreme("fcmp olt", a, b);
    case Function::Equal: return compare("fcmp oeq", a, b);
    case Function::NotEqual: return compare("fcmp une", a, b);
    case Function::LessEqual: return compare("fcmp ole", a, b);
    default: break;
  }
  if (dtype != DType::Float32) return call_eager(function, dtype, operands);
  switch (function) {
    case Function::Exp: return math::exp(a);
    case Function::Log: return math::log(a);
    case Function::Log1p: return math::log1p(a);
    case Function::Tanh: return math::tanh(a);
    case Function::Erf: return math::erf(a);
    case Function::Sigmoid: return math::sigmoid(a);
    default: return call_eager(function, dtype, operands);
  }
  // clang-format on
}

// The divisors 0 and -1 could trap, so they never reach the instruction.
Term divide_integers(Function function, DType dtype, const Term& a, const Term& b) {
  const Term by_zero = compare("icmp eq", b, b.like(0));
  const Term by_minus_one = is_signed(dtype) ? compare("icmp eq", b, b.like(-1)) : a.code->integer(0, Element::I1);
  const Term divisor = b.integer > 0 ? b : select(by_zero | by_minus_one, b.like(1), b);
  const Term exact = binary(is_signed(dtype) ? "sdiv" : "udiv", a, divisor);
  const Term rest = a - exact * divisor;
  const Term quotient = select(by_zero, a.like(0), select(by_minus_one, a.like(0) - a, exact));
  if (function == Function::Fmod) return rest;
  if (function == Function::TruncateDivide) return quotient;
  const Term overshoots = compare("icmp ne", rest, a.like(0)) & less(rest ^ b, a.like(0), dtype);
  if (function == Function::Remainder) return select(overshoots, rest + b, rest);
  return select(overshoots, quotient - a.like(1), quotient);
}

Term shift(Function function, DType dtype, const Term& a, const Term& count) {
  const Term last = a.like(a.type.bits() - 1);
  const Term is_within = compare("icmp ule", count, last);
  if (function == Function::ShiftRight && is_signed(dtype)) return binary("ashr", a, select(is_within, count, last));
  return select(is_within, binary(function == Function::ShiftLeft ? "shl" : "lshr", a, count), a.like(0));
}

Term integer_power(DType dtype, const Term& base, const Term& exponent) {
  const DType wide = dtype == DType::Int64 ? dtype : DType::Int32;
  const std::array operands{convert(base, dtype, wide), convert(exponent, dtype, wide)};
  return convert(call_eager(Function::Power, wide, operands), wide, dtype);
}

Term apply_to_integers(Function function, DType dtype, const Term& a, const Term& b) {
  // clang-format off
  switch (function) {
    case Function::Negate: return a.like(0) - a;
    case Function::Absolute: return select(less(a, a.like(0), dtype), a.like(0) - a, a);
    case Function::Not: return a ^ a.like(-1);
    case Function::And: return a & b;
    case Function::Or: return a | b;
    case Function::Xor: return a ^ b;
    case Function::Maximum: return dtype == DType::Bool ? a | b : select(less(b, a, dtype), a, b);
    case Function::Minimum: return dtype == DType::Bool ? a & b : select(less(a, b, dtype), a, b);
    case Function::Equal: return compare("icmp eq", a, b);
    case Function::NotEqual: return compare("icmp ne", a, b);
    case Function::LessEqual: return compare(is_signed(dtype) ? "icmp sle" : "icmp ule", a, b);
    case Function::ShiftLeft: case Function::ShiftRight: return shift(function, dtype, a, b);
    case Function::Power: return integer_power(dtype, a, b);
    default: return divide_integers(function, dtype, a, b);
  }
  // clang-format on
}

// Words w0 and w1 of the block, and words w2 and w3. Each word lives in the low half of 64 bits, where the multiplier reads it.
std::array<Term, 2> philox(const Term& index, const Term& seed, const Term& stream) {
  const auto low = [](const Term& x) { return x & x.like(0xffffffff); };
  const auto high = [](const Term& x) { return binary("lshr", x, x.like(32)); };
  std::array words{index, high(index), stream, high(stream)};
  std::array key{seed, high(seed)};
  for (int round = 0; round < 10; ++round) {
    const Term first = low(words[0]) * seed.like(0xD2511F53);
    const Term second = low(words[2]) * seed.like(0xCD9E8D57);
    words = {high(second) ^ words[1] ^ key[0], second, high(first) ^ words[3] ^ key[1], first};
    key = {key[0] + seed.like(0x9E3779B9), key[1] + seed.like(0xBB67AE85)};
  }
  const auto join = [&](const Term& a, const Term& b) { return low(a) | binary("shl", b, b.like(32)); };
  return {join(words[0], words[1]), join(words[2], words[3])};
}

Term to_unit_interval(const Term& bits, DType dtype) {
  const bool is_double = dtype == DType::Float64;
  const Term word = is_double ? bits : cast("trunc", bits, Element::I32);
  const Term whole = cast("sitofp", binary("lshr", word, word.like(is_double ? 11 : 8)), register_element(dtype));
  return whole * whole.like(is_double ? 0x1p-53 : 0x1p-24);
}

Term draw(Function function, DType dtype, std::span<const Term> operands) {
  const auto [first, second] = philox(operands[0], operands[1], operands[2]);
  if (function == Function::RandomBits) return first;
  const Term u = to_unit_interval(first, dtype);
  if (function == Function::RandomUniform) return u;
  // Through the eager kernels, so that a seed gives the same bits compiled or not.
  const Term logarithm = call_eager(Function::Log, dtype, std::array{u.like(1) - u});
  const Term cosine =
      call_eager(Function::Cos, dtype, std::array{u.like(2 * std::numbers::pi) * to_unit_interval(second, dtype)});
  return intrinsic("sqrt", {u.like(-2) * logarithm}) * cosine;
}

}  // namespace

Term apply_function(Function function, DType dtype, std::span<const Term> operands) {
  const Term& a = operands.front();
  const Term& b = operands.back();
  // clang-format off
  switch (function) {
    case Function::Add: return dtype == DType::Bool ? a | b : a + b;
    case Function::Subtract: return a - b;
    case Function::Multiply: return dtype == DType::Bool ? a & b : a * b;
    case Function::Sign: return dtype == DType::Bool ? a : sign(a, dtype);
    case Function::Less: return less(a, b, dtype);
    case Function::Where: return select(operands[0], operands[1], operands[2]);
    case Function::RandomBits: case Function::RandomUniform: case Function::RandomNormal: return draw(function, dtype, operands);
    default: return is_floating(dtype) ? apply_to_floats(function, dtype, operands) : apply_to_integers(function, dtype, a, b);
  }
  // clang-format on
}

Term identity_of(Reduction reduction, DType dtype, Code& code) {
  const Element element = register_element(dtype);
  const Term zero = is_floating(dtype) ? code.real(0, element) : code.integer(0, element);
  if (reduction == Reduction::Sum || reduction == Reduction::Product) return zero.like(reduction == Reduction::Sum ? 0 : 1);
  const bool is_max = reduction == Reduction::Max;
  if (is_floating(dtype)) return zero.like((is_max ? -1 : 1) * std::numeric_limits<double>::infinity());
  if (!is_signed(dtype)) return zero.like(is_max ? 0 : -1);
  const int64_t highest = std::numeric_limits<int64_t>::max() >> (64 - zero.type.bits());
  return code.integer(is_max ? -highest - 1 : highest, element);
}

}  // namespace weft::jit
