#include "tests/cuda/doubles/ptx/instructions/formats.h"

#include <cmath>

#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

struct Format {
  int fraction_bits;
  int greatest_exponent;
};

Format format_of(Type type) {
  if (type.kind == Type::Half) return {10, 15};
  if (type.kind == Type::BFloat) return {7, 127};
  if (type.kind == Type::TensorFloat) return {10, 127};
  return type.bytes == 4 ? Format{23, 127} : Format{52, 1023};
}

long double round_to_whole(long double value, Rounding rounding) {
  if (rounding == Rounding::Down) return std::floor(value);
  if (rounding == Rounding::Up) return std::ceil(value);
  if (rounding == Rounding::TowardZero) return std::trunc(value);
  return rounding == Rounding::Nearest ? std::rint(value) : std::round(value);
}

}  // namespace

Rounding take_rounding(Statement& statement) {
  return static_cast<Rounding>(statement.take_one_of({"rn", "rm", "rp", "rz", "rna"}).value_or(0));
}

double round_to(long double value, Type type, Rounding rounding) {
  if (value == 0 || !std::isfinite(value)) return static_cast<double>(value);
  const auto [fraction_bits, greatest_exponent] = format_of(type);
  const int unit = std::max(std::ilogb(value), 1 - greatest_exponent) - fraction_bits;
  const long double rounded = std::ldexp(round_to_whole(std::ldexp(value, -unit), rounding), unit);
  const double greatest = std::ldexp(2 - std::ldexp(1.0, -fraction_bits), greatest_exponent);
  if (std::fabs(rounded) <= greatest) return static_cast<double>(rounded);
  const bool stays_finite = rounding == Rounding::TowardZero || rounding == (value > 0 ? Rounding::Down : Rounding::Up);
  return std::copysign(stays_finite ? greatest : INFINITY, value > 0 ? 1.0 : -1.0);
}

uint16_t to_narrow(long double value, Type::Kind kind, Rounding rounding) {
  const auto rounded = static_cast<float>(round_to(value, {kind, 2}, rounding));
  return kind == Type::Half ? to_half(rounded) : to_bfloat(rounded);
}

Term widen_narrow(Statement& statement, const Term& term, Type::Kind kind) {
  const Term wide = statement.temporary();
  if (kind == Type::Half) {
    map(statement, [](uint16_t a) { return from_half(a); }, {wide, term});
  } else {
    map(statement, [](uint16_t a) { return from_bfloat(a); }, {wide, term});
  }
  return wide;
}

}  // namespace weft::ptx
