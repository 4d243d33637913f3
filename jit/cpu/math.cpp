// Range reductions and approximations. The coefficients are minimax fits of the relative error, lowest power first.
#include "jit/cpu/math.h"

#include <fmt/core.h>

#include <initializer_list>
#include <limits>
#include <numbers>

namespace weft::jit::math {
namespace {

using Coefficients = std::initializer_list<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Two parts of log 2, of which the first has so few bits that its multiples are exact.
constexpr double kLog2High = 0x1.62e4p-1;
constexpr double kLog2Low = std::numbers::ln2 - kLog2High;
// Adding this rounds to an integer, which is then in the low bits.
constexpr double kRounder = 0x1.8p23;

Term polynomial(const Term& x, Coefficients coefficients) {
  auto next = std::rbegin(coefficients);
  Term sum = x.like(*next);
  while (++next != std::rend(coefficients)) sum = multiply_add(sum, x, x.like(*next));
  return sum;
}

// Each is one instruction, and lets NaN through.
Term at_most(const Term& x, double limit) { return select(compare("fcmp olt", x.like(limit), x), x.like(limit), x); }
Term at_least(const Term& x, double limit) { return select(compare("fcmp ogt", x.like(limit), x), x.like(limit), x); }

// x times 2 to the n, where `biased` is n + kRounder.
Term scale(const Term& x, const Term& n, const Term& biased) {
  if (x.code->vector_level == runtime::VectorLevel::Avx512 && x.type.lanes == 16) {
    const std::string text = fmt::format("call {0} @llvm.x86.avx512.mask.scalef.ps.512({1}, {2}, {0} poison, i16 -1, i32 4)",
                                         x.type.text(), x.typed(), n.typed());
    return x.code->pure(x.type, text, x.level);
  }
  // In two steps, so that results near either end of the range come out right.
  const Term exponent = cast("bitcast", biased, Element::I32) - cast("bitcast", x.like(kRounder), Element::I32);
  const Term half = binary("ashr", exponent, exponent.like(1));
  const auto power = [](const Term& e) { return cast("bitcast", binary("shl", e + e.like(127), e.like(23)), Element::Float); };
  return x * power(half) * power(exponent - half);
}

// x P(x²) / Q(x²), for an odd function that tends to 1. The quotient has passed 1 at `limit`.
Term saturating(const Term& x, double limit, Coefficients numerator, Coefficients denominator) {
  const Term bounded = at_least(at_most(x, limit), -limit);
  const Term square = bounded * bounded;
  return at_least(at_most(binary("fdiv", bounded * polynomial(square, numerator), polynomial(square, denominator)), 1), -1);
}

}  // namespace

Term exp(const Term& x) {
  // An underflow costs a hundred cycles, and masked scores would have one in every other vector.
  const Term vanishes = compare("fcmp olt", x, x.like(-104));
  const Term bounded = select(vanishes, x.like(0), at_most(x, 89));
  const Term biased = multiply_add(bounded, x.like(std::numbers::log2e), x.like(kRounder));
  const Term n = biased - x.like(kRounder);
  const Term rest = multiply_add(n, x.like(-kLog2Low), multiply_add(n, x.like(-kLog2High), bounded));
  const Term near_one = polynomial(rest, {1, 1, 0.49999994, 0.166665196, 0.041668389, 0.00836881064, 0.0013815097});
  return select(vanishes, x.like(0), scale(near_one, n, biased));
}

Term log(const Term& x) {
  const Term is_subnormal = compare("fcmp olt", x, x.like(std::numeric_limits<float>::min()));
  const Term bits = cast("bitcast", select(is_subnormal, x * x.like(0x1p23), x), Element::I32);
  // The exponent that leaves a factor between the square roots of a half and of two.
  const Term exponent = binary("ashr", bits - cast("bitcast", x.like(std::numbers::sqrt2 / 2), Element::I32), bits.like(23));
  const Term f = cast("bitcast", bits - binary("shl", exponent, bits.like(23)), Element::Float) - x.like(1);
  const Term n = cast("sitofp", exponent, Element::Float) - select(is_subnormal, x.like(23), x.like(0));
  const Term tail = polynomial(f, {-0.499999881, 0.333333254, -0.250015855, 0.200019866, -0.166089982, 0.141815051, -0.132434011,
                                   0.129067957, -0.0762371495});
  const Term result = multiply_add(n, x.like(kLog2High), f + multiply_add(f * f, tail, n * x.like(kLog2Low)));
  const Term edge =
      select(compare("fcmp oeq", x, x.like(0)), x.like(-kInfinity), x.like(std::numeric_limits<double>::quiet_NaN()));
  return select(compare("fcmp ogt", x, x.like(0)), select(compare("fcmp olt", x, x.like(kInfinity)), result, x), edge);
}

// The second term makes up for the rounding of 1 + x.
Term log1p(const Term& x) {
  const Term sum = x + x.like(1);
  const Term is_ordinary = compare("fcmp ogt", sum, x.like(0)) & compare("fcmp olt", sum, x.like(0x1p24));
  const Term lost = select(is_ordinary, binary("fdiv", x - (sum - x.like(1)), sum), x.like(0));
  return select(compare("fcmp oeq", x, x.like(0)), x, log(sum) + lost);
}

Term tanh(const Term& x) {
  return saturating(x, 10, {1, 0.133810252, 0.0034955882, 2.06090808e-05, 1.33546543e-08},
                    {1, 0.467143416, 0.0258769821, 0.000328563474, 7.77655657e-07});
}

Term erf(const Term& x) {
  return saturating(x, 4.5, {1.12837911, 0.190407217, 0.0527488217, 0.0037656487, 0.000284883368, 2.05008041e-06},
                    {1, 0.502076745, 0.114109419, 0.01496928, 0.00116254308, 3.8091679e-05});
}

Term sigmoid(const Term& x) { return binary("fdiv", x.like(1), x.like(1) + exp(x.like(-0.0) - x)); }

}  // namespace weft::jit::math
