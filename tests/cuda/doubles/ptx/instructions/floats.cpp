// Float arithmetic. The approximate forms are at least as exact here as on a GPU, and nothing is contracted.
#include <cmath>
#include <limits>

#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/formats.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

// Within two units in the last place, like the instruction. The C library's does not vectorize, and softmax is made of these.
[[gnu::always_inline]] inline float power_of_two(float x) {
  const float bounded = x > -160.0F ? (x < 160.0F ? x : 160.0F) : -160.0F;
  const float whole = std::rint(bounded);
  const float y = (bounded - whole) * 0.6931471805599453F;
  float series = 1.0F / 5040;
  for (const float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = std::fma(series, y, coefficient);
  const auto exponent = static_cast<int32_t>(whole);
  const int32_t half = exponent >> 1;
  const float result = series * from_bits<float>((half + 127) << 23) * from_bits<float>((exponent - half + 127) << 23);
  return x != x ? x : result;
}

// The coarse .f64 approximations see and give only the upper word.
double upper_word(double a) { return from_bits<double>(to_bits(a) >> 32 << 32); }

bool decode_approximation(Statement& s, Type type) {
  const std::string_view name = s.name();
  if (type.bytes == 8) {
    if (s.float_mode == 0) return false;
    name == "rcp" ? map(s, [](double a) { return upper_word(1 / upper_word(a)); })
                  : map(s, [](double a) { return upper_word(1 / std::sqrt(upper_word(a))); });
  } else if (name == "ex2") {
    map(s, [](float a) { return power_of_two(a); });
  } else if (name == "lg2") {
    map(s, [](float a) { return static_cast<float>(std::log2(double{a})); });
  } else if (name == "sin") {
    map(s, [](float a) { return std::sin(a); });
  } else if (name == "cos") {
    map(s, [](float a) { return std::cos(a); });
  } else if (name == "tanh") {
    map(s, [](float a) { return std::tanh(a); });
  } else if (name == "div") {
    map(s, [](float a, float b) { return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; });
  } else {
    return false;
  }
  return true;
}

template <typename T>
void decode_test(Statement& s) {
  const std::optional<int> test = s.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (!test) s.reject();
  const auto passes = [](T a, uint32_t which) {
    const bool is_subnormal = a != 0 && std::fabs(a) < std::numeric_limits<T>::min();
    const bool is_nan = std::isnan(a);
    const bool answers[] = {std::isfinite(a), std::isinf(a), !is_nan, is_nan, std::isfinite(a) && !is_subnormal, is_subnormal};
    return answers[which];
  };
  map(s, passes, {s.term(0), s.term(1), Term::number(*test)});
}

template <typename T>
void decode_exact(Statement& s) {
  const std::string_view name = s.name();
  if (name == "add") return map(s, [](T a, T b) { return a + b; });
  if (name == "sub") return map(s, [](T a, T b) { return a - b; });
  if (name == "mul") return map(s, [](T a, T b) { return a * b; });
  if (name == "fma" || name == "mad") return map(s, [](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "div") return map(s, [](T a, T b) { return a / b; });
  if (name == "rcp") return map(s, [](T a) { return 1 / a; });
  if (name == "sqrt") return map(s, [](T a) { return std::sqrt(a); });
  if (name == "rsqrt") return map(s, [](T a) { return static_cast<T>(1 / std::sqrt(double{a})); });
  if (name == "copysign") return map(s, [](T sign, T size) { return std::copysign(size, sign); });
  if (name == "testp") return decode_test<T>(s);

  // The rest only move bits, so the host flushes nothing for them.
  for (size_t i = 1; i < s.terms.size() && s.float_mode != 0; ++i) {
    const Term flushed = s.temporary(sizeof(T));
    map(s, [](T a, T one) { return a * one; }, {flushed, s.terms[i], Term::number(1)});
    s.terms[i] = flushed;
  }
  if (name == "neg") return map(s, [](T a) { return -a; });
  if (name == "abs") return map(s, [](T a) { return std::fabs(a); });
  if (name == "min" && s.take("NaN")) return map(s, [](T a, T b) { return std::isunordered(a, b) ? a + b : lesser(a, b); });
  if (name == "max" && s.take("NaN")) return map(s, [](T a, T b) { return std::isunordered(a, b) ? a + b : greater(a, b); });
  if (name == "min") return map(s, [](T a, T b) { return lesser(a, b); });
  if (name == "max") return map(s, [](T a, T b) { return greater(a, b); });
  s.reject();
}

void decode_plain(Statement& s, Type type) {
  s.take("full");
  if (s.take("approx") && decode_approximation(s, type)) return;
  with_float(s, type, [&]<typename T>(T) { decode_exact<T>(s); });
}

}  // namespace

void decode_float_arithmetic(Statement& s, Type type) {
  s.float_mode = static_cast<int>(take_rounding(s)) << kRoundingShift | (s.take("ftz") ? kFlushSubnormals : 0);
  decode_plain(s, type);
  s.float_mode = 0;
  if (s.take("sat")) map(s, [](float a) { return saturate(a); }, {s.term(0), s.term(0)});
}

// Each half is widened, goes through the instruction for a wider type, and is rounded back.
void decode_narrow_arithmetic(Statement& s, Type type) {
  s.take("rn");
  if (s.name() == "ex2" && type.kind == Type::BFloat) s.take("ftz");
  const bool is_approximate = s.has("approx");
  const Type wide{Type::Float, is_approximate ? 4 : 8};
  const Term kind = Term::number(type.kind);
  const Term saturates = Term::number(s.take("sat"));
  const Term rectifies = Term::number(s.take("relu"));
  const std::array halves{s.temporary(), s.temporary()};
  for (int half = 0; half < type.bytes / 2; ++half) {
    Statement part = s;
    for (Term& term : part.terms) term = s.temporary(wide.bytes);
    with_float(s, wide, [&]<typename T>(T) {
      const auto widen = [](uint32_t a, uint32_t shift, Type::Kind from) { return T{from_narrow(a >> shift, from)}; };
      for (size_t i = 1; i < s.terms.size(); ++i) map(s, widen, {part.terms[i], s.terms[i], Term::number(16 * half), kind});
      decode_plain(part, wide);
      const auto narrow = [](T a, Type::Kind to, bool saturated, bool rectified) {
        return to_narrow(saturated ? saturate(a) : (rectified && a < 0 ? 0 : a), to);
      };
      map(s, narrow, {type.bytes == 2 ? s.term(0) : halves[half], part.terms[0], kind, saturates, rectifies});
    });
    part.finish();
  }
  s.ignore({"approx", "NaN"});
  if (type.bytes == 4) map(s, [](uint16_t low, uint32_t high) { return low | high << 16; }, {s.term(0), halves[0], halves[1]});
}

}  // namespace weft::ptx
