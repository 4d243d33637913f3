// The pointwise layers of nn.functional. Each saves its input alone, and works its slope out again from that.
#include <numbers>

#include "frontend/ops/layers/dropout.h"
#include "frontend/ops/math.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

// The numbers that an activation takes after its input.
struct Settings {
  Scalar first;
  Scalar second;
};

using T = const Tensor&;
using S = const Settings&;

struct Activation {
  const char* name;
  Tensor (*value)(T, S);
  GradientRule rule;
};

template <Tensor (*kSlope)(T, S)>
void times_slope(Backward& b) {
  b.set(0, b.grad() * kSlope(widen(b.saved(0)), {b.scalar(1), b.scalar(2)}));
}

// One of two numbers, in the dtype of `x`.
Tensor either(T condition, const Scalar& if_true, const Scalar& if_false, T x) {
  return run_pointwise(Function::Where, {condition, if_true, if_false}, x.dtype());
}

constexpr double kRootHalf = std::numbers::sqrt2 / 2;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi * kRootHalf;

Tensor normal_cdf(T x) { return erf(x * kRootHalf) * 0.5 + 0.5; }
Tensor gelu_value(T x, S /*none*/) { return x * normal_cdf(x); }
Tensor gelu_slope(T x, S /*none*/) { return normal_cdf(x) + x * exp(x * x * -0.5) * kNormalPeak; }

// The usual (1 + tanh(u)) / 2 is sigmoid(2 u), which costs less and does not cancel for negative u.
constexpr double kGateLinear = 4 * kNormalPeak;
constexpr double kGateCubic = 0.044715 * kGateLinear;

Tensor gelu_gate(T x) { return sigmoid(x * (x * x * kGateCubic + kGateLinear)); }
Tensor tanh_gelu_value(T x, S /*none*/) { return x * gelu_gate(x); }
Tensor tanh_gelu_slope(T x, S /*none*/) {
  const Tensor gate = gelu_gate(x);
  return gate + x * (gate * (1 - gate)) * (x * x * (3 * kGateCubic) + kGateLinear);
}

Tensor silu_value(T x, S /*none*/) { return x * sigmoid(x); }
Tensor silu_slope(T x, S /*none*/) {
  const Tensor gate = sigmoid(x);
  return gate * (x * (1 - gate) + 1);
}

Tensor leaky_relu_value(T x, S slope) { return where(gt(x, 0), x, x * slope.first); }
Tensor leaky_relu_slope(T x, S slope) { return either(gt(x, 0), 1, slope.first, x); }

// The settings are the depth of the negative side, and the rate at which it gets there.
Tensor elu_value(T x, S settings) { return where(gt(x, 0), x, expm1(scaled(x, settings.second)) * settings.first); }
Tensor elu_slope(T x, S settings) {
  return where(gt(x, 0), 1, scaled(exp(scaled(clamp(x, {}, 0), settings.second)) * settings.first, settings.second));
}

constexpr double kSeluScale = 1.0507009873554805;
const Settings kSeluShape{1.6732632423543772, 1};

Tensor selu_value(T x, S /*none*/) { return elu_value(x, kSeluShape) * kSeluScale; }
Tensor selu_slope(T x, S /*none*/) { return elu_slope(x, kSeluShape) * kSeluScale; }

Tensor hardsigmoid_value(T x, S /*none*/) { return clamp(x + 3, 0, 6) / 6; }
Tensor hardsigmoid_slope(T x, S /*none*/) { return either(lt(abs(x), 3), 1.0 / 6, 0, x); }
Tensor hardswish_value(T x, S none) { return x * hardsigmoid_value(x, none); }
Tensor hardswish_slope(T x, S /*none*/) { return where(le(x, -3), 0, where(lt(x, 3), x / 3 + 0.5, 1)); }

// The settings are beta and the threshold.
Tensor softplus_value(T x, S settings) {
  const Tensor steep = scaled(x, settings.first);
  return where(gt(steep, settings.second), x, log1p(exp(steep)) / settings.first);
}
Tensor softplus_slope(T x, S settings) {
  const Tensor steep = scaled(x, settings.first);
  return where(gt(steep, settings.second), 1, sigmoid(steep));
}

Tensor mish_value(T x, S /*none*/) { return x * tanh(log1p(exp(x))); }
Tensor mish_slope(T x, S /*none*/) {
  const Tensor gate = tanh(log1p(exp(x)));
  return gate + x * sigmoid(x) * (1 - gate * gate);
}

Tensor logsigmoid_value(T x, S /*none*/) { return minimum(x, 0) - log1p(exp(-abs(x))); }
Tensor logsigmoid_slope(T x, S /*none*/) { return sigmoid(-x); }

Tensor hardtanh_value(T x, S bounds) { return clamp(x, bounds.first, bounds.second); }
Tensor hardtanh_slope(T x, S bounds) { return either(le(x, bounds.first) | ge(x, bounds.second), 0, 1, x); }

const Activation kGelu{"gelu", gelu_value, {"GeluBackward0", times_slope<gelu_slope>}};
const Activation kTanhGelu{"gelu", tanh_gelu_value, {"GeluBackward0", times_slope<tanh_gelu_slope>}};
const Activation kSilu{"silu", silu_value, {"SiluBackward0", times_slope<silu_slope>}};
const Activation kLeakyRelu{"leaky_relu", leaky_relu_value, {"LeakyReluBackward0", times_slope<leaky_relu_slope>}};
const Activation kElu{"elu", elu_value, {"EluBackward0", times_slope<elu_slope>}};
const Activation kSelu{"selu", selu_value, {"EluBackward0", times_slope<selu_slope>}};
const Activation kHardsigmoid{"hardsigmoid", hardsigmoid_value, {"HardsigmoidBackward0", times_slope<hardsigmoid_slope>}};
const Activation kHardswish{"hardswish", hardswish_value, {"HardswishBackward0", times_slope<hardswish_slope>}};
const Activation kSoftplus{"softplus", softplus_value, {"SoftplusBackward0", times_slope<softplus_slope>}};
const Activation kMish{"mish", mish_value, {"MishBackward0", times_slope<mish_slope>}};
const Activation kLogSigmoid{"logsigmoid", logsigmoid_value, {"LogSigmoidBackward0", times_slope<logsigmoid_slope>}};
const Activation kHardtanh{"hardtanh", hardtanh_value, {"HardtanhBackward0", times_slope<hardtanh_slope>}};

Tensor activate(const Activation& op, T x, S settings = {}) {
  require_domain(op.name, &op == &kHardtanh ? runtime::Domain::Number : runtime::Domain::Float, x.dtype());
  Tensor y = untaped([&] { return convert(op.value(widen(x), settings), x.dtype()); });
  if (Recording recording{op.rule, {x}}) recording.save(x).keep(settings.first).keep(settings.second).finish(y);
  return y;
}

Tensor gelu(T x, const std::string& approximate) {
  if (approximate != "none" && approximate != "tanh")
    raise(Error::RuntimeError, "approximate argument must be either none or tanh.");
  return activate(approximate == "none" ? kGelu : kTanhGelu, x);
}

Tensor glu(T x, int dim) {
  if (x.rank() == 0 || !expect(equal(modulo(x.size(dim), 2), 0))) {
    raise(Error::RuntimeError, "glu: dimension {} must have an even size, but the shape is {}", dim, ir::describe(x.sizes()));
  }
  require_float("glu", x);
  const Size half = floor_divide(x.size(dim), 2);
  return convert(narrow(x, dim, 0, half) * sigmoid(widen(narrow(x, dim, half, half))), x.dtype());
}

using A = const OpArguments&;

Tensor hardtanh_layer(T x, A a) {
  if (!expect(!float_less(a.scalar(2), a.scalar(1)))) raise(Error::ValueError, "min_val cannot be greater than max_val");
  return activate(kHardtanh, x, {a.scalar(1), a.scalar(2)});
}

Tensor celu_layer(T x, A a) {
  if (!expect(a.scalar(1).as_condition())) raise(Error::RuntimeError, "ZeroDivisionError: alpha cannot be 0 for CELU");
  return activate(kElu, x, {a.scalar(1), float_apply(ScalarOp::FloatDivide, 1, a.scalar(1))});
}

Tensor threshold_layer(T x, A a) { return convert(where(le(x, a.scalar(1)), a.scalar(2), x), x.dtype()); }

Tensor dropout_layer(T x, A a) {
  if (!expect(is_probability(a.scalar(1)))) raise(Error::ValueError, "dropout probability has to be between 0 and 1");
  return a.flag(2) ? dropout(x, a.scalar(1)) : x;
}

struct Layer {
  const char* signature;
  Tensor (*compute)(T, A);
};

const Layer kLayers[] = {
    {"gelu(input, approximate='none')", [](T x, A a) { return gelu(x, a.text(1)); }},
    {"softplus(input, beta=1.0, threshold=20.0)", [](T x, A a) { return activate(kSoftplus, x, {a.scalar(1), a.scalar(2)}); }},
    {"logsigmoid(input)", [](T x, A) { return logsigmoid(x); }},
    {"softsign(input)", [](T x, A) { return x / (abs(x) + 1); }},
    {"tanhshrink(input)", [](T x, A) { return x - tanh(x); }},
    {"glu(input, dim=-1)", [](T x, A a) { return glu(x, a.dim(1, x.rank())); }},
};

// Each ends in an `inplace` parameter.
const Layer kInPlaceLayers[] = {
    {"relu(input, inplace=False)", [](T x, A) { return relu(x); }},
    {"relu6(input, inplace=False)", [](T x, A) { return activate(kHardtanh, x, {0, 6}); }},
    {"silu(input, inplace=False)", [](T x, A) { return activate(kSilu, x); }},
    {"mish(input, inplace=False)", [](T x, A) { return activate(kMish, x); }},
    {"leaky_relu(input, negative_slope=0.01, inplace=False)",
     [](T x, A a) { return activate(kLeakyRelu, x, {a.scalar(1), {}}); }},
    {"elu(input, alpha=1.0, inplace=False)", [](T x, A a) { return activate(kElu, x, {a.scalar(1), 1}); }},
    {"celu(input, alpha=1.0, inplace=False)", celu_layer},
    {"selu(input, inplace=False)", [](T x, A) { return activate(kSelu, x); }},
    {"hardsigmoid(input, inplace=False)", [](T x, A) { return activate(kHardsigmoid, x); }},
    {"hardswish(input, inplace=False)", [](T x, A) { return activate(kHardswish, x); }},
    {"threshold(input, threshold, value, inplace=False)", threshold_layer},
    {"hardtanh(input, min_val=-1.0, max_val=1.0, inplace=False)", hardtanh_layer},
    {"dropout(input, p=0.5, training=True, inplace=False)", dropout_layer},
};

}  // namespace

Tensor logsigmoid(const Tensor& x) { return activate(kLogSigmoid, x); }

void define_activations(const Library& library) {
  for (const Layer& layer : kLayers) {
    library.define(kFunctional, layer.signature, [&layer](A a) { return layer.compute(a.tensor(0), a).value(); });
  }
  for (const Layer& layer : kInPlaceLayers) {
    library.define(kFunctional, layer.signature, [&layer](A a) {
      const Tensor x = a.tensor(0);
      // Dropout that is switched off writes nothing.
      const bool idle =
          layer.compute == dropout_layer && !(a.flag(2) && decide(a.scalar(1).as_condition(), "a dropout probability"));
      if (idle || !a.flag(a.size() - 1)) return layer.compute(x, a).value();
      update_in_place(x, {}, [&](T old) { return layer.compute(old, a); });
      return x.value();
    });
  }
}

}  // namespace weft::frontend
