// cvt.
#include <cmath>
#include <limits>

#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/formats.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

// A term and the type of its value.
struct Value {
  Term term;
  Type type;
};

template <typename Visit>
void with_any_integer(const Statement& s, Type type, Visit visit) {
  if (type.bytes > 1) return with_integer(s, type, visit);
  type.kind == Type::Signed ? visit(int8_t{}) : visit(uint8_t{});
}

template <typename Visit>
void with_word(Type type, Visit visit) {
  with_bits(type, [&]<typename T>(T) { type.kind == Type::Signed ? visit(std::make_signed_t<T>{}) : visit(T{}); });
}

// Keeps the low bits that the type has, and extends them to a whole register.
void wrap(Statement& s, const Term& to, const Term& from, Type type) {
  with_any_integer(s, type, [&]<typename T>(T) { map(s, [](T a) { return a; }, {to, from}); });
}

// To at least 32 bits, which cuts down the pairs of types.
Value promote(Statement& s, Value value) {
  if (value.type.bytes >= 4) return value;
  if (value.type.is_narrow_float()) return {widen_narrow(s, value.term, value.type.kind), type_of<float>()};
  const Term wide = s.temporary();
  wrap(s, wide, value.term, value.type);
  return {wide, {value.type.kind, 4}};
}

void integer_to_integer(Statement& s, Type to, Value from) {
  if (s.take("sat")) {
    const Term clamped = s.temporary(8);
    const uint64_t greatest = ~uint64_t{0} >> (64 - 8 * to.bytes + int{to.kind == Type::Signed});
    with_word(from.type, [&]<typename T>(T) {
      const auto clamp = [](T a, int64_t low, uint64_t high) {
        return static_cast<uint64_t>(std::max<__int128>(low, std::min<__int128>(high, a)));
      };
      map(s, clamp, {clamped, from.term, Term::number(to.kind == Type::Signed ? ~greatest : 0), Term::number(greatest)});
    });
    return wrap(s, s.term(0), clamped, to);
  }
  if (to.bytes == 8 && from.type == type_of<int32_t>())
    return map(s, [](int32_t a) { return int64_t{a}; }, {s.term(0), from.term});
  if (to.bytes == 8 && from.type.bytes == 4) return map(s, [](uint32_t a) { return uint64_t{a}; }, {s.term(0), from.term});
  if (to.bytes == 4 && from.term.is_wide && !s.term(0).is_wide) {
    return map(s, [](uint64_t a) { return static_cast<uint32_t>(a); }, {s.term(0), from.term});
  }
  wrap(s, s.term(0), from.term, to);
}

Value round_to_whole(Statement& s, Value from) {
  const std::optional<int> mode = s.take_one_of({"rni", "rmi", "rpi", "rzi"});
  if (!mode) return from;
  const Term whole = s.temporary(from.type.bytes);
  with_float(s, from.type, [&]<typename T>(T) {
    if (mode == 0) map(s, [](T a) { return std::rint(a); }, {whole, from.term});
    if (mode == 1) map(s, [](T a) { return std::floor(a); }, {whole, from.term});
    if (mode == 2) map(s, [](T a) { return std::ceil(a); }, {whole, from.term});
    if (mode == 3) map(s, [](T a) { return std::trunc(a); }, {whole, from.term});
  });
  return {whole, from.type};
}

template <typename To, typename From>
To clamp_to_integer(From a) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(a)) return sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1)) : 0;
  if (a >= static_cast<From>(Limits::max())) return Limits::max();
  return a <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(a);
}

void float_to_integer(Statement& s, Type to, Value from) {
  s.take("sat");
  with_float(s, from.type, [&]<typename From>(From) {
    with_any_integer(s, to,
                     [&]<typename To>(To) { map(s, [](From a) { return clamp_to_integer<To>(a); }, {s.term(0), from.term}); });
  });
}

template <typename From>
void to_float(Statement& s, const Term& result, Type to, const Term& from, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    if (to == type_of<float>()) return map(s, [](From a) { return static_cast<float>(a); }, {result, from});
    if (to == type_of<double>()) return map(s, [](From a) { return static_cast<double>(a); }, {result, from});
    if (std::is_same_v<From, float> && to.kind == Type::Half) return map(s, [](float a) { return to_half(a); }, {result, from});
    if (std::is_same_v<From, float> && to.kind == Type::BFloat)
      return map(s, [](float a) { return to_bfloat(a); }, {result, from});
  }
  if (std::is_same_v<From, float> && to.kind == Type::TensorFloat && rounding == Rounding::NearestAway) {
    return map(s, [](float a) { return a != a ? 0x7fffe000 : (to_bits(a) + 0x1000) & 0xffffe000; }, {result, from});
  }
  const std::initializer_list<Term> terms{result, from, Term::number(to.kind), Term::number(static_cast<int>(rounding))};
  if (to.is_narrow_float()) return map(s, [](From a, Type::Kind kind, Rounding how) { return to_narrow(a, kind, how); }, terms);
  if (to.bytes == 8) return map(s, [](From a, Type::Kind kind, Rounding how) { return round_to(a, {kind, 8}, how); }, terms);
  map(s, [](From a, Type::Kind kind, Rounding how) { return static_cast<float>(round_to(a, {kind, 4}, how)); }, terms);
}

void to_float(Statement& s, const Term& result, Type to, Value from, Rounding rounding) {
  if (from.type.is_integer())
    return with_word(from.type, [&]<typename T>(T) { to_float<T>(s, result, to, from.term, rounding); });
  with_float(s, from.type, [&]<typename T>(T) {
    if (s.has("sat") || s.has("relu") || s.float_mode != 0) {
      // Multiplying by one flushes a subnormal number where that is asked for.
      const Term limited = s.temporary(sizeof(T));
      if (s.has("sat")) {
        map(s, [](T a) { return saturate(a); }, {limited, from.term});
      } else {
        const auto rectify = [](T a, T one, bool rectifies) { return rectifies && a < 0 ? 0 : a * one; };
        map(s, rectify, {limited, from.term, Term::number(1), Term::number(s.has("relu"))});
      }
      from.term = limited;
    }
    to_float<T>(s, result, to, from.term, rounding);
  });
}

}  // namespace

void decode_conversion(Statement& s) {
  const Type to = s.take_type();
  const Type source_type = s.take_type();
  if (s.take("ftz")) s.float_mode = kFlushSubnormals;
  const Value from = round_to_whole(s, promote(s, {s.term(1), source_type}));
  if (to.is_integer()) return from.type.is_integer() ? integer_to_integer(s, to, from) : float_to_integer(s, to, from);

  const Rounding rounding = take_rounding(s);
  if (to.is_narrow_float() && to.bytes == 4) {
    const Term high = s.temporary();
    const Term low = s.temporary();
    to_float(s, high, to, from, rounding);
    to_float(s, low, to, {s.term(2), from.type}, rounding);
    map(s, [](uint32_t a, uint16_t b) { return a << 16 | b; }, {s.term(0), high, low});
  } else {
    to_float(s, s.term(0), to, from, rounding);
  }
  if (!from.type.is_integer()) s.ignore({"sat", "relu"});
}

}  // namespace weft::ptx
