// Pointwise functions of one tensor.
#include <cmath>
#include <numbers>

#include "frontend/ops/math.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

// What becomes of a tensor that is not a float.
enum class Integers : uint8_t { Computed, Promoted, Copied };
enum class Saves : uint8_t { Nothing, Input, Output };

struct Unary {
  Function function;
  Integers integers;
  Saves saves;
  GradientRule rule;
};

// A rule from the gradient `g` and the saved tensor `v`.
template <auto kFormula>
void chain(Backward& b) {
  // Not kFormula itself: under AddressSanitizer, clang 19 gives it a symbol that clashes with those of other files.
  b.set(0, decltype(kFormula)()(widen(b.grad()), widen(b.saved(0))));
}

using T = const Tensor&;
using enum Integers;
using enum Saves;
using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;

// clang-format off
const Unary kNegate{Function::Negate, Computed, Nothing, {"NegBackward0", [](Backward& b) { b.set(0, -b.grad()); }}};
const Unary kAbs{Function::Absolute, Computed, Input, {"AbsBackward0", chain<[](T g, T x) { return g * sign(x); }>}};
const Unary kSign{Function::Sign, Computed, Nothing, {"SignBackward0", zero_gradients}};
const Unary kNot{Function::Not, Computed, Nothing, {"BitwiseNotBackward0", zero_gradients}};
const Unary kSqrt{Function::Sqrt, Promoted, Output, {"SqrtBackward0", chain<[](T g, T y) { return g / (y * 2); }>}};
const Unary kRsqrt{Function::Rsqrt, Promoted, Output, {"RsqrtBackward0", chain<[](T g, T y) { return g * -0.5 * (y * y * y); }>}};
const Unary kExp{Function::Exp, Promoted, Output, {"ExpBackward0", chain<[](T g, T y) { return g * y; }>}};
const Unary kExp2{Function::Exp2, Promoted, Output, {"Exp2Backward0", chain<[](T g, T y) { return g * y * ln2; }>}};
const Unary kExpm1{Function::Expm1, Promoted, Output, {"Expm1Backward0", chain<[](T g, T y) { return g * (y + 1); }>}};
const Unary kLog{Function::Log, Promoted, Input, {"LogBackward0", chain<[](T g, T x) { return g / x; }>}};
const Unary kLog2{Function::Log2, Promoted, Input, {"Log2Backward0", chain<[](T g, T x) { return g / (x * ln2); }>}};
const Unary kLog1p{Function::Log1p, Promoted, Input, {"Log1PBackward0", chain<[](T g, T x) { return g / (x + 1); }>}};
const Unary kSin{Function::Sin, Promoted, Input, {"SinBackward0", chain<[](T g, T x) { return g * cos(x); }>}};
const Unary kCos{Function::Cos, Promoted, Input, {"CosBackward0", chain<[](T g, T x) { return g * -sin(x); }>}};
const Unary kTanh{Function::Tanh, Promoted, Output, {"TanhBackward0", chain<[](T g, T y) { return g * (1 - y * y); }>}};
const Unary kErf{Function::Erf, Promoted, Input,
                 {"ErfBackward0", chain<[](T g, T x) { return g * (exp(-(x * x)) * (2 * inv_sqrtpi)); }>}};
const Unary kSigmoid{Function::Sigmoid, Promoted, Output, {"SigmoidBackward0", chain<[](T g, T y) { return g * (1 - y) * y; }>}};
const Unary kFloor{Function::Floor, Copied, Nothing, {"FloorBackward0", zero_gradients}};
const Unary kCeil{Function::Ceil, Copied, Nothing, {"CeilBackward0", zero_gradients}};
const Unary kRound{Function::Round, Copied, Nothing, {"RoundBackward0", zero_gradients}};
const Unary kTruncate{Function::Truncate, Copied, Nothing, {"TruncBackward0", zero_gradients}};

const GradientRule kReciprocal{"ReciprocalBackward0", chain<[](T g, T y) { return -g * (y * y); }>};
const GradientRule kRelu{"ReluBackward0", [](Backward& b) { b.set(0, where(le(b.saved(0), 0), 0, b.grad())); }};
// clang-format on

Tensor evaluate(const Unary& op, const Tensor& x) {
  const runtime::FunctionTraits& traits = traits_of(op.function);
  const DType given = result_type_of({x});
  if (op.integers == Copied && runtime::is_integer(given)) return clone(x);
  const DType dtype = op.integers == Promoted ? float_type(given) : given;
  require_domain(traits.name, traits.domain, dtype);
  Tensor y = run_pointwise(op.function, {x}, dtype);
  if (Recording recording{op.rule, {x}}) {
    if (op.saves == Input) recording.save(x);
    if (op.saves == Output) recording.save_output(y);
    recording.finish(y);
  }
  return y;
}

Tensor reciprocal(const Tensor& x) {
  Tensor y = run_pointwise(Function::Divide, {1, x}, float_type(x.dtype()));
  if (Recording recording{kReciprocal, {x}}) recording.save_output(y).finish(y);
  return y;
}

Tensor positive(const Tensor& x) {
  if (x.dtype() == DType::Bool) raise(Error::RuntimeError, "The `+` operator, on a bool tensor is not supported.");
  return x;
}

Tensor inverted(const Tensor& x) {
  if (x.is_floating()) raise(Error::TypeError, "~ (operator.invert) is only implemented on integer and Boolean-type tensors");
  return ~x;
}

Tensor rounded(const Tensor& x, int64_t decimals) {
  if (decimals == 0) return evaluate(kRound, x);
  require_float("round", x);
  const double power = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const Tensor wide = widen(x);
  return convert(decimals > 0 ? evaluate(kRound, wide * power) / power : evaluate(kRound, wide / power) * power, x.dtype());
}

Tensor negated(T x) { return -x; }
Tensor complement(T x) { return ~x; }

Tensor fraction(T x) {
  require_float("frac", x);
  return x - evaluate(kTruncate, x);
}

struct NamedUnary {
  const char* name;
  Tensor (*compute)(const Tensor&);
  unsigned forms = kAllForms;
};

const NamedUnary kNamed[] = {
    {"neg", negated},
    {"negative", negated},
    {"__neg__", negated, kMethod},
    {"positive", positive, kCommon},
    {"__pos__", positive, kMethod},
    {"abs", abs},
    {"absolute", abs},
    {"__abs__", abs, kMethod},
    {"bitwise_not", complement},
    {"__invert__", inverted, kMethod},
    {"logical_not", [](T x) { return eq(x, 0); }},
    {"sign", sign},
    {"sgn", sign},
    {"reciprocal", reciprocal},
    {"square", [](T x) { return pow(x, 2); }},
    {"sqrt", sqrt},
    {"rsqrt", rsqrt},
    {"exp", exp},
    {"exp2", [](T x) { return evaluate(kExp2, x); }},
    {"expm1", expm1},
    {"log", log},
    {"log2", [](T x) { return evaluate(kLog2, x); }},
    {"log10",
     [](T x) { return convert(scaled(evaluate(kLog2, convert(x, DType::Float64)), ln2 / ln10), float_type(x.dtype())); }},
    {"log1p", log1p},
    {"sin", sin},
    {"cos", cos},
    {"tanh", tanh, kAllForms | kFunctional},
    {"erf", erf},
    {"sigmoid", sigmoid, kAllForms | kFunctional},
    {"relu", relu},
    {"floor", floor},
    {"ceil", [](T x) { return evaluate(kCeil, x); }},
    {"trunc", [](T x) { return evaluate(kTruncate, x); }},
    {"frac", fraction},
    {"isnan", [](T x) { return ne(x, x); }, kCommon},
    {"isinf", [](T x) { return ~is_finite(x) & eq(x, x); }, kCommon},
    {"isposinf", [](T x) { return eq(x, kInfinity); }, kCommon},
    {"isneginf", [](T x) { return eq(x, -kInfinity); }, kCommon},
    {"signbit", sign_bit, kCommon},
    {"isfinite", is_finite, kCommon},
};

}  // namespace

Tensor operator-(const Tensor& x) {
  if (result_type_of({x}) == DType::Bool) {
    raise(Error::RuntimeError, "Negation, the `-` operator, on a bool tensor is not supported. To invert a mask, use `~`.");
  }
  return evaluate(kNegate, x);
}

Tensor operator~(const Tensor& x) { return evaluate(kNot, x); }
Tensor abs(const Tensor& x) { return evaluate(kAbs, x); }
Tensor sign(const Tensor& x) { return result_type_of({x}) == DType::Bool ? ne(x, false) : evaluate(kSign, x); }
Tensor sqrt(const Tensor& x) { return evaluate(kSqrt, x); }
Tensor rsqrt(const Tensor& x) { return evaluate(kRsqrt, x); }
Tensor exp(const Tensor& x) { return evaluate(kExp, x); }
Tensor expm1(const Tensor& x) { return evaluate(kExpm1, x); }
Tensor log(const Tensor& x) { return evaluate(kLog, x); }
Tensor log1p(const Tensor& x) { return evaluate(kLog1p, x); }
Tensor sin(const Tensor& x) { return evaluate(kSin, x); }
Tensor cos(const Tensor& x) { return evaluate(kCos, x); }
Tensor tanh(const Tensor& x) { return evaluate(kTanh, x); }
Tensor erf(const Tensor& x) { return evaluate(kErf, x); }
Tensor sigmoid(const Tensor& x) { return evaluate(kSigmoid, x); }
Tensor floor(const Tensor& x) { return evaluate(kFloor, x); }

Tensor relu(const Tensor& x) {
  if (x.dtype() == DType::Bool) raise(Error::RuntimeError, "Boolean inputs not supported for relu");
  require_domain("relu", runtime::Domain::Number, x.dtype());
  Tensor y = run_pointwise(Function::Maximum, {x, 0}, x.dtype());
  if (Recording recording{kRelu, {x}}) recording.save_output(y).finish(y);
  return y;
}

// A NaN's sign is not told.
Tensor sign_bit(const Tensor& x) {
  const WithoutGradients off;
  return lt(x, 0) | lt(1 / x, 0);
}

Tensor is_finite(const Tensor& x) {
  return x.is_floating() ? lt(run_pointwise(Function::Absolute, {x}, x.dtype()), kInfinity) : eq(x, x);
}

void define_unary_ops(const Library& library) {
  for (const NamedUnary& op : kNamed) {
    library.define(op.forms, std::string(op.name) + "(input)",
                   [&op](const OpArguments& a) { return op.compute(a.tensor(0)).value(); });
  }
  library.define(kAllForms, "round(input, *, decimals=0)",
                 [](const OpArguments& a) { return rounded(a.tensor(0), a.integer(1)).value(); });
}

}  // namespace weft::frontend
