// Integer arithmetic, with its carry chains.
#include <limits>

#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

template <typename T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>, std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, __int128>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, unsigned __int128>>>;

// PTX leaves the quotient of a division by zero open.
template <typename T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    // Exact in doubles, which the host divides in vectors.
    const bool overflows = std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1);
    const auto result = static_cast<T>(static_cast<double>(a) / static_cast<double>(b == 0 || overflows ? T{1} : b));
    return b == 0 ? T(-1) : result;
  } else {
    if (std::is_signed_v<T> && b == T(-1)) return static_cast<T>(0 - to_bits(a));
    return b == 0 ? T(-1) : a / b;
  }
}

void add_with_carry(Statement& s, Type type, bool subtracts, const Term& a, const Term& b) {
  const Term carry_in = s.name().ends_with('c') ? s.builder.carry : Term::number(0);
  const Term carry_out = s.temporary();
  with_bits(type, [&]<typename T>(T) {
    if (subtracts) {
      map(s, [](T x, T y, uint32_t c) { return uint32_t{x < y || T(x - y) < c}; }, {carry_out, a, b, carry_in});
      map(s, [](T x, T y, uint32_t c) { return T(x - y - c); }, {s.term(0), a, b, carry_in});
    } else {
      map(s, [](T x, T y, uint32_t c) { return uint32_t{T(x + y) < x || T(x + y + c) < c}; }, {carry_out, a, b, carry_in});
      map(s, [](T x, T y, uint32_t c) { return T(x + y + c); }, {s.term(0), a, b, carry_in});
    }
  });
  if (s.take("cc")) map(s, [](uint32_t c) { return c; }, {s.builder.carry, carry_out});
}

void add(Statement& s, Type type, bool subtracts, const Term& a, const Term& b) {
  if (s.name().ends_with('c') || s.has("cc")) return add_with_carry(s, type, subtracts, a, b);
  if (s.take("sat")) {
    const auto saturated = [](int32_t x, int32_t y, bool minus) {
      return static_cast<int32_t>(
          std::max<int64_t>(INT32_MIN, std::min<int64_t>(INT32_MAX, minus ? int64_t{x} - y : int64_t{x} + y)));
    };
    return map(s, saturated, {s.term(0), a, b, Term::number(subtracts)});
  }
  with_bits(type, [&]<typename T>(T) {
    subtracts ? map(s, [](T x, T y) { return x - y; }, {s.term(0), a, b})
              : map(s, [](T x, T y) { return x + y; }, {s.term(0), a, b});
  });
}

void multiply(Statement& s, Type type, const Term& product) {
  const std::initializer_list<Term> terms{product, s.term(1), s.term(2)};
  if (s.take("lo")) return with_bits(type, [&]<typename T>(T) { map(s, [](T a, T b) { return a * b; }, terms); });
  with_integer(s, type, [&]<typename T>(T) {
    if (s.take("hi")) return map(s, [](T a, T b) { return static_cast<T>(Doubled<T>{a} * b >> 8 * sizeof(T)); }, terms);
    if constexpr (sizeof(T) < 8) {
      if (s.take("wide")) return map(s, [](T a, T b) { return Doubled<T>{a} * b; }, terms);
    }
    s.reject();
  });
}

void multiply_and_add(Statement& s, Type type) {
  if (s.name() == "mad" && !s.has("cc") && s.take("lo")) {
    return with_bits(type, [&]<typename T>(T) { map(s, [](T a, T b, T c) { return a * b + c; }); });
  }
  const Type sum{type.kind, s.has("wide") ? 2 * type.bytes : type.bytes};
  const Term product = s.temporary(sum.bytes);
  multiply(s, type, product);
  add(s, sum, false, product, s.term(3));
}

uint32_t extended_field(uint32_t bits, uint32_t position, uint32_t width, bool is_signed) {
  const uint32_t top = bits << (32 - position - width);
  return is_signed ? static_cast<int32_t>(top) >> (32 - width) : top >> (32 - width);
}

// Parts of `a`, each times a byte of `b`.
template <uint32_t kParts>
void dot_product(Statement& s) {
  const Term is_a_signed = Term::number(s.take_type().kind == Type::Signed);
  const Term is_b_signed = Term::number(s.take_type().kind == Type::Signed);
  const Term first_bit = Term::number(s.take_one_of({"lo", "hi"}) == 1 ? 16 : 0);
  const auto dot = [](uint32_t a, uint32_t b, uint32_t sum, bool signed_a, bool signed_b, uint32_t start) {
    for (uint32_t i = 0; i < kParts; ++i)
      sum += extended_field(a, i * 32 / kParts, 32 / kParts, signed_a) * extended_field(b, start + 8 * i, 8, signed_b);
    return sum;
  };
  map(s, dot, {s.term(0), s.term(1), s.term(2), s.term(3), is_a_signed, is_b_signed, first_bit});
}

}  // namespace

void decode_dot_product(Statement& s) { s.name() == "dp2a" ? dot_product<2>(s) : dot_product<4>(s); }

void decode_integer_arithmetic(Statement& s, Type type) {
  const std::string_view name = s.name();
  if (name.starts_with("add") || name.starts_with("sub")) return add(s, type, name.starts_with("sub"), s.term(1), s.term(2));
  if (name == "neg") return add(s, type, true, Term::number(0), s.term(1));
  if (name == "mul") return multiply(s, type, s.term(0));
  if (name == "mad" || name == "madc") return multiply_and_add(s, type);
  with_integer(s, type, [&]<typename T>(T) {
    if (name == "div") return map(s, [](T a, T b) { return quotient(a, b); });
    if (name == "rem") return map(s, [](T a, T b) { return static_cast<T>(to_bits(a) - to_bits(quotient(a, b)) * to_bits(b)); });
    if (name == "min") return map(s, [](T a, T b) { return a < b ? a : b; });
    if (name == "max") return map(s, [](T a, T b) { return a > b ? a : b; });
    if constexpr (std::is_signed_v<T>) {
      if (name == "abs") return map(s, [](T a) { return a < 0 ? 0 - to_bits(a) : to_bits(a); });
    }
    if constexpr (sizeof(T) == 4) {
      if (name == "sad") return map(s, [](T a, T b, uint32_t c) { return c + to_bits(a < b ? b : a) - to_bits(a < b ? a : b); });
      if (name == "mul24" || name == "mad24") {
        const auto product = [](T a, T b, uint32_t c, uint32_t shift) {
          return c + uint32_t(int64_t{T(a << 8) >> 8} * (T(b << 8) >> 8) >> shift);
        };
        const Term shift = Term::number(s.take_one_of({"lo", "hi"}) == 1 ? 16 : 0);
        return map(s, product, {s.term(0), s.term(1), s.term(2), name == "mad24" ? s.term(3) : Term::number(0), shift});
      }
    }
    s.reject();
  });
}

}  // namespace weft::ptx
