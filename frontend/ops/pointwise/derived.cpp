// Elementary functions that have no primitive of their own. They work in float64, which hides the rounding of their steps.
#include <numbers>

#include "frontend/ops/math.h"

namespace weft::frontend {
namespace {

using T = const Tensor&;
using std::numbers::inv_sqrtpi;
using std::numbers::ln2;
using std::numbers::pi;

Tensor precise(T x) { return convert(x, DType::Float64); }

// The smaller of two magnitudes over the larger, also where both are zero or infinite.
Tensor lesser_ratio(T a, T b) { return where(eq(a, b), ne(a, 0), minimum(a, b) / maximum(a, b)); }

// The first guess is within 0.005, and each step cubes its error.
Tensor arctangent_up_to_one(T t) {
  Tensor angle = t / (t * t * 0.28 + 1);
  for (int step = 0; step < 2; ++step) {
    const Tensor sine = sin(angle);
    const Tensor cosine = cos(angle);
    angle = angle + (t * cosine - sine) / (cosine + t * sine);
  }
  return angle;
}

Tensor atan2_value(T y, T x) {
  const Tensor rise = abs(y);
  const Tensor base = abs(x);
  Tensor angle = arctangent_up_to_one(lesser_ratio(rise, base));
  angle = where(gt(rise, base), pi / 2 - angle, angle);
  return copysign(where(sign_bit(x), pi - angle, angle), y);
}

Tensor hypot_value(T x, T y) {
  const Tensor a = abs(x);
  const Tensor b = abs(y);
  return where(eq(a, kInfinity) | eq(b, kInfinity), kInfinity, maximum(a, b) * sqrt(pow(lesser_ratio(a, b), 2) + 1));
}

Tensor other_leg(T x) { return sqrt((1 - x) * (1 + x)); }

// Beyond this, x * x + 1 is x * x.
constexpr double kLarge = 0x1p28;

Tensor asinh_value(T x) {
  const Tensor a = abs(x);
  return copysign(where(gt(a, kLarge), log(a) + ln2, log1p(a + a * a / (sqrt(a * a + 1) + 1))), x);
}

Tensor acosh_value(T x) { return where(gt(x, kLarge), log(x) + ln2, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))); }
Tensor sinh_value(T x) { return (expm1(x) - expm1(-x)) * 0.5; }
Tensor cosh_value(T x) { return (exp(x) + exp(-x)) * 0.5; }

// Winitzki's approximation, and then Halley's steps.
Tensor erfinv_value(T x) {
  constexpr double kShape = 0.147;
  const Tensor logarithm = log1p(-(x * x));
  const Tensor middle = logarithm * 0.5 + 2 / (pi * kShape);
  Tensor y = copysign(sqrt(abs(sqrt(middle * middle - logarithm / kShape) - middle)), x);
  for (int step = 0; step < 3; ++step) {
    const Tensor excess = erf(y) - x;
    y = y - excess / (exp(-(y * y)) * (2 * inv_sqrtpi) + y * excess);
  }
  return where(eq(abs(x), 1), x * kInfinity, copysign(y, x));
}

// A rule from the slope at the input `x`, whose result was `y`.
template <auto kSlope>
void times_slope(Backward& b) {
  b.set(0, b.grad() * kSlope(widen(convert(b.saved(0), b.grad().dtype())), widen(b.saved(1))));
}

struct Derived {
  const char* name;
  Tensor (*value)(T);
  GradientRule rule;
};

// clang-format off
const Derived kDerived[] = {
    {"tan", [](T x) { return sin(x) / cos(x); }, {"TanBackward0", times_slope<[](T, T y) { return y * y + 1; }>}},
    {"sinh", sinh_value, {"SinhBackward0", times_slope<[](T x, T) { return cosh_value(x); }>}},
    {"cosh", cosh_value, {"CoshBackward0", times_slope<[](T x, T) { return sinh_value(x); }>}},
    {"asin", [](T x) { return atan2_value(x, other_leg(x)); },
     {"AsinBackward0", times_slope<[](T x, T) { return 1 / other_leg(x); }>}},
    {"acos", [](T x) { return atan2_value(other_leg(x), x); },
     {"AcosBackward0", times_slope<[](T x, T) { return -1 / other_leg(x); }>}},
    {"atan", [](T x) { return atan2_value(x, precise(1)); },
     {"AtanBackward0", times_slope<[](T x, T) { return 1 / (x * x + 1); }>}},
    {"asinh", asinh_value, {"AsinhBackward0", times_slope<[](T x, T) { return rsqrt(x * x + 1); }>}},
    {"acosh", acosh_value, {"AcoshBackward0", times_slope<[](T x, T) { return rsqrt(x * x - 1); }>}},
    {"atanh", [](T x) { return (log1p(x) - log1p(-x)) * 0.5; },
     {"AtanhBackward0", times_slope<[](T x, T) { return 1 / (1 - x * x); }>}},
    {"erfinv", erfinv_value, {"ErfinvBackward0", times_slope<[](T, T y) { return exp(y * y) / (2 * inv_sqrtpi); }>}},
};
// clang-format on

Tensor evaluate(const Derived& op, T x) {
  Tensor y = untaped([&] { return convert(op.value(precise(x)), float_type(x.dtype())); });
  if (Recording recording{op.rule, {x}}) recording.save(x).save_output(y).finish(y);
  return y;
}

// The rules of two operands have them in their first slots, and then the result.

void atan2_gradients(Backward& b) {
  const Tensor y = precise(b.saved(0));
  const Tensor x = precise(b.saved(1));
  const Tensor squared = x * x + y * y;
  const Tensor share = b.grad() * where(eq(squared, 0), 0, 1 / squared);
  if (b.needs(0)) b.set(0, share * x);
  if (b.needs(1)) b.set(1, share * -y);
}

void hypot_gradients(Backward& b) {
  for (const int i : {0, 1}) {
    if (b.needs(i)) b.set(i, b.grad() * (b.saved(i) / b.saved(2)));
  }
}

void copysign_gradients(Backward& b) {
  zero_gradients(b);
  if (b.needs(0)) b.set(0, b.grad() * sign(b.saved(0)) * sign(b.saved(2)));
}

void xlogy_gradients(Backward& b) {
  const Tensor x = convert(b.saved(0), b.grad().dtype());
  const Tensor y = convert(b.saved(1), x.dtype());
  if (b.needs(0)) b.set(0, where(eq(x, 0) & le(y, 0), 0, b.grad() * log(y)));
  if (b.needs(1)) b.set(1, b.grad() * x / y);
}

const GradientRule kAtan2{"Atan2Backward0", atan2_gradients};
const GradientRule kHypot{"HypotBackward0", hypot_gradients};
const GradientRule kCopysign{"CopysignBackward0", copysign_gradients};
const GradientRule kXlogy{"XlogyBackward0", xlogy_gradients};

Tensor combine(const GradientRule& rule, T a, T b, Tensor (*value)(T, T)) {
  Tensor y = untaped([&] { return convert(value(precise(a), precise(b)), float_type(result_type_of({a, b}))); });
  if (Recording recording{rule, {a, b}}) recording.save(a).save(b).save_output(y).finish(y);
  return y;
}

Value logit(const OpArguments& a) {
  const Tensor x = precise(a.tensor(0));
  const Tensor p = a.given(1) ? clamp(x, a.scalar(1), float_apply(ScalarOp::FloatSubtract, 1, a.scalar(1))) : x;
  return convert(log(p) - log1p(-p), float_type(a.tensor(0).dtype())).value();
}

}  // namespace

Tensor copysign(const Tensor& magnitude, const Tensor& sign) {
  return combine(kCopysign, magnitude, sign, [](T a, T b) { return where(sign_bit(b), -abs(a), abs(a)); });
}

Tensor xlogy(const Tensor& x, const Tensor& y) {
  return combine(kXlogy, x, y, [](T a, T b) { return where(eq(a, 0) & eq(b, b), 0, a * log(b)); });
}

void define_derived_ops(const Library& library) {
  for (const Derived& op : kDerived) {
    library.define(kAllForms, std::string(op.name) + "(input)",
                   [&op](const OpArguments& a) { return evaluate(op, a.tensor(0)).value(); });
  }
  library.define(kAllForms, "logit(input, eps=None)", logit);
  library.define(kAllForms, "atan2(input, other)",
                 [](const OpArguments& a) { return combine(kAtan2, a.tensor(0), a.tensor(1), atan2_value).value(); });
  library.define(kAllForms, "hypot(input, other)", [](const OpArguments& a) {
    require_domain("hypot", runtime::Domain::Float, result_type_of({a.tensor(0), a.tensor(1)}));
    return combine(kHypot, a.tensor(0), a.tensor(1), hypot_value).value();
  });
}

}  // namespace weft::frontend
