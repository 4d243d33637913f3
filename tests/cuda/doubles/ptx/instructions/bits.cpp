// Moves, logic, shifts and bit fields.
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

template <typename T>
constexpr uint32_t kWidth = 8 * sizeof(T);

template <typename T>
T low_ones(uint32_t count) {
  return count >= kWidth<T> ? ~T{0} : (T{1} << count) - 1;
}

// A literal of another type must keep the value that it has in this one.
void settle_literals(Statement& s, Type type, size_t count) {
  for (size_t i = 1; i <= count; ++i) s.terms.at(i).literal = {s.term(i).literal.bits_as(type)};
}

void unpack(Statement& s, Type type) {
  const size_t parts = s.leading_terms;
  for (size_t part = 0; part < parts; ++part) {
    if (s.term(part).kind == Term::Sink) continue;
    const Term shift = Term::number(part * 8 * type.bytes / parts);
    with_bits(type, [&]<typename T>(T) {
      map(s, [](T a, T count) { return static_cast<uint32_t>(a >> count); }, {s.term(part), s.term(parts), shift});
    });
  }
}

void pack(Statement& s, Type type) {
  const size_t parts = s.terms.size() - 1;
  if (parts == 2 && type.bytes == 8) return map(s, [](uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; });
  if (parts == 2 && type.bytes == 4) return map(s, [](uint16_t low, uint16_t high) { return low | uint32_t{high} << 16; });
  if (parts == 2) return map(s, [](uint8_t low, uint8_t high) { return low | uint32_t{high} << 8; });
  if (type.bytes == 4) return map(s, [](uint8_t a, uint8_t b, uint8_t c, uint32_t d) { return a | b << 8 | c << 16 | d << 24; });
  map(s, [](uint16_t a, uint16_t b, uint16_t c, uint16_t d) {
    return a | uint64_t{b} << 16 | uint64_t{c} << 32 | uint64_t{d} << 48;
  });
}

uint32_t look_up_logic(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (int row = 0; row < 8; ++row) {
    result |= (0 - (table >> row & 1)) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const uint32_t byte = ((selectors & 4) != 0 ? b : a) >> 8 * (selectors & 3) & 0xff;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

template <typename T>
Bits<T> extract_field(T value, uint32_t position, uint32_t length) {
  using U = Bits<T>;
  if (length == 0) return 0;
  const U bits = to_bits(value);
  const U field = position < kWidth<T> ? low_ones<U>(std::min(length, kWidth<T> - position)) : 0;
  const bool is_negative = std::is_signed_v<T> && (bits >> std::min(position + length - 1, kWidth<T> - 1) & 1) != 0;
  return (bits >> position % kWidth<T> & field) | (is_negative ? ~field : 0);
}

template <typename T>
T reverse_bits(T value) {
  T result = 0;
  for (uint32_t bit = 0; bit < kWidth<T>; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

// Clamps or wraps the counts of bits in the terms from `first` on.
void limit_counts(Statement& s, size_t first) {
  const bool wraps = s.take_one_of({"clamp", "wrap"}) == 1;
  for (size_t i = first; i < s.terms.size(); ++i) {
    const Term count = s.temporary();
    map(s, [](uint32_t n, uint32_t kept) { return std::min(n & kept, 32U); },
        {count, s.terms[i], Term::number(wraps ? 31 : ~0U)});
    s.terms[i] = count;
  }
}

void decode_mask(Statement& s) {
  limit_counts(s, 1);
  map(s, [](uint32_t at, uint32_t length) { return low_ones<uint32_t>(at + length) & ~low_ones<uint32_t>(at); });
}

void decode_extension(Statement& s, bool is_signed) {
  limit_counts(s, 2);
  if (is_signed) return map(s, [](int32_t a, uint32_t length) { return extract_field(a, 0, length); });
  map(s, [](uint32_t a, uint32_t length) { return a & low_ones<uint32_t>(length); });
}

void decode_funnel_shift(Statement& s) {
  limit_counts(s, 3);
  if (s.take("l"))
    return map(s, [](uint32_t a, uint32_t b, uint32_t n) { return uint32_t((uint64_t{b} << 32 | a) << n % 64 >> 32); });
  if (s.take("r")) return map(s, [](uint32_t a, uint32_t b, uint32_t n) { return uint32_t((uint64_t{b} << 32 | a) >> n % 64); });
  s.reject();
}

template <typename T>
void decode_field(Statement& s, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  const std::string_view name = s.name();
  if (name == "popc") return map(s, [](T a) { return std::popcount(a); });
  if (name == "clz") return map(s, [](T a) { return std::countl_zero(a); });
  if (name == "brev") return map(s, [](T a) { return reverse_bits(a); });
  if (name == "bfe" && is_signed)
    return map(s, [](Signed a, uint8_t at, uint8_t length) { return extract_field(a, at, length); });
  if (name == "bfe") return map(s, [](T a, uint8_t at, uint8_t length) { return extract_field(a, at, length); });
  if (name == "bfi") {
    return map(s, [](T field, T base, uint8_t at, uint8_t length) {
      const T mask = at < kWidth<T> ? low_ones<T>(length) << at : 0;
      return (base & ~mask) | (field << at % kWidth<T> & mask);
    });
  }
  const auto find_leading_bit = [](T a, bool skips_sign, bool gives_shift) {
    const T bits = skips_sign && static_cast<Signed>(a) < 0 ? ~a : a;
    const uint32_t zeros = std::countl_zero(bits);
    return bits == 0 ? ~0U : (gives_shift ? zeros : kWidth<T> - 1 - zeros);
  };
  map(s, find_leading_bit, {s.term(0), s.term(1), Term::number(is_signed), Term::number(s.take("shiftamt"))});
}

}  // namespace

void decode_move(Statement& s) {
  const Type type = s.take_type();
  if (s.name() == "selp") {
    settle_literals(s, type, 2);
    return with_bits(type, [&]<typename T>(T) { map(s, [](T a, T b, int32_t chooses_a) { return chooses_a < 0 ? a : b; }); });
  }
  if (s.leading_terms > 1) return unpack(s, type);
  if (s.terms.size() > 2) return pack(s, type);
  settle_literals(s, type, 1);
  with_bits(type, [&]<typename T>(T) { map(s, [](T a) { return a; }); });
}

void decode_logic(Statement& s) {
  const Type type = s.take_type();
  const std::string_view name = s.name();
  if (type.kind == Type::Predicate) settle_literals(s, type, s.terms.size() - 1);
  if (name == "lop3")
    return map(s, [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) { return look_up_logic(a, b, c, table); });
  if (name == "cnot") return with_unsigned(s, type, [&]<typename T>(T) { map(s, [](T a) { return T{a == 0}; }); });
  if (name == "shr") {
    return with_integer(s, type, [&]<typename T>(T) {
      map(s, [](T a, uint32_t n) {
        return static_cast<T>(std::is_signed_v<T> || n < kWidth<T> ? a >> (n < kWidth<T> ? n : kWidth<T> - 1) : 0);
      });
    });
  }
  with_bits(type, [&]<typename T>(T) {
    if (name == "and") return map(s, [](T a, T b) { return a & b; });
    if (name == "or") return map(s, [](T a, T b) { return a | b; });
    if (name == "xor") return map(s, [](T a, T b) { return a ^ b; });
    if (name == "not") return map(s, [](T a) { return ~a; });
    map(s, [](T a, uint32_t n) { return n < kWidth<T> ? a << n : 0; });
  });
}

void decode_bit_field(Statement& s) {
  const Type type = s.take_type();
  if (s.name() == "shf") return decode_funnel_shift(s);
  if (s.name() == "bmsk") return decode_mask(s);
  if (s.name() == "szext") return decode_extension(s, type.kind == Type::Signed);
  if (s.name() == "prmt")
    return map(s, [](uint32_t a, uint32_t b, uint32_t selectors) { return permute_bytes(a, b, selectors); });
  with_bits(type, [&]<typename T>(T) { decode_field<T>(s, type.kind == Type::Signed); });
}

}  // namespace weft::ptx
