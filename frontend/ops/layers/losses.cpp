// Losses that compare two tensors element by element.
#include "frontend/ops/layers/losses.h"

#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

const GradientRule kMse{"MseLossBackward0", pass_gradient};
const GradientRule kSmoothL1{"SmoothL1LossBackward0", pass_gradient};
const GradientRule kHuber{"HuberLossBackward0", pass_gradient};
const GradientRule kWithLogits{"BinaryCrossEntropyWithLogitsBackward0", pass_gradient};

// The first two arguments, in the dtype in which to compute.
struct Pair {
  Pair(const OpArguments& a, DType dtype) : dtype(dtype), input(operand(a, 0)), target(operand(a, 1)) {
    require_domain(a.callee().name(), runtime::Domain::Float, dtype);
  }
  explicit Pair(const OpArguments& a) : Pair(a, result_type_of({a.tensor(0), a.tensor(1)})) {}

  Tensor operand(const OpArguments& a, size_t index) const { return convert(a.tensor(index), runtime::arithmetic_type(dtype)); }
  Tensor difference() const { return input - target; }
  Tensor reduced(const Tensor& terms, LossReduction reduction) const { return convert(reduce_loss(terms, reduction), dtype); }

  void require_one_shape() const {
    if (expect(equal_sizes(target.sizes(), input.sizes()))) return;
    raise(Error::ValueError, "Target size ({}) must be the same as input size ({})", ir::describe(target.sizes()),
          ir::describe(input.sizes()));
  }

  // `terms` times the weight that argument `index` may give.
  Tensor weighted(const Tensor& terms, const OpArguments& a, size_t index) const {
    return a.given(index) ? terms * expand(operand(a, index), terms.sizes()) : terms;
  }

  DType dtype;
  Tensor input;
  Tensor target;
};

// Quadratic within `delta` of zero, and linear beyond.
Tensor huber(const Tensor& difference, const Scalar& delta) {
  const Tensor distance = abs(difference);
  return where(lt(distance, delta), pow(difference, 2) * 0.5,
               (distance - float_apply(ScalarOp::FloatMultiply, delta, 0.5)) * delta);
}

// For `mse_loss` and `l1_loss`, whose weighted mean is over the sum of the weights.
Tensor weighted_distance(const OpArguments& a, Tensor (*distance)(const Tensor&)) {
  constexpr size_t kWeight = 5;
  const Pair pair(a);
  const LossReduction reduction = loss_reduction(a, 2, 4);
  const Tensor terms = distance(pair.difference());
  if (!a.given(kWeight)) return pair.reduced(terms, reduction);
  const Tensor weight = pair.operand(a, kWeight);
  if (!expect(equal_sizes(weight.sizes(), pair.input.sizes())))
    raise(Error::ValueError, "Weights and input must have the same size.");
  if (reduction != LossReduction::Mean) return pair.reduced(terms * weight, reduction);
  return pair.reduced(terms * weight / sum(weight, all_dims(weight)), LossReduction::Sum);
}

Value mse_loss(const OpArguments& a) {
  return reported_as(kMse, weighted_distance(a, [](const Tensor& difference) { return pow(difference, 2); })).value();
}

Value l1_loss(const OpArguments& a) { return weighted_distance(a, abs).value(); }

Value smooth_l1_loss(const OpArguments& a) {
  const Scalar beta = a.scalar(5);
  if (!expect(!float_less(beta, 0))) raise(Error::RuntimeError, "smooth_l1_loss does not support negative values for beta.");
  const Pair pair(a);
  const Tensor terms = decide(beta.as_condition()) ? huber(pair.difference(), beta) / beta : abs(pair.difference());
  return reported_as(kSmoothL1, pair.reduced(terms, loss_reduction(a, 2, 4))).value();
}

Value huber_loss(const OpArguments& a) {
  const Scalar delta = a.scalar(3);
  if (!expect(float_less(0, delta))) raise(Error::RuntimeError, "huber_loss does not support non-positive values for delta.");
  const Pair pair(a);
  return reported_as(kHuber, pair.reduced(pair.weighted(huber(pair.difference(), delta), a, 4), loss_reduction(a, 2))).value();
}

Value binary_cross_entropy_with_logits(const OpArguments& a) {
  const Pair pair(a, a.tensor(1).dtype());
  pair.require_one_shape();
  require_float(a.callee().name(), a.tensor(0));
  Tensor likelihood = logsigmoid(pair.input);
  if (a.given(6)) likelihood = likelihood * (expand(pair.operand(a, 6) - 1, pair.input.sizes()) * pair.target + 1);
  const Tensor terms = pair.weighted((1 - pair.target) * pair.input - likelihood, a, 2);
  return reported_as(kWithLogits, pair.reduced(terms, loss_reduction(a, 3, 5))).value();
}

// PyTorch bounds the logarithms and the slope, so that a certain prediction gives neither an infinity nor a NaN.
const GradientRule kBinaryTerms{"BinaryCrossEntropyBackward0", [](Backward& b) {
                                  const Tensor p = b.saved(0);
                                  if (b.needs(0)) b.set(0, b.grad() * (p - b.saved(1)) / clamp((1 - p) * p, 1e-12, {}));
                                  if (b.needs(1)) b.set(1, b.grad() * (log1p(-p) - log(p)));
                                }};

Value binary_cross_entropy(const OpArguments& a) {
  const Pair pair(a);
  pair.require_one_shape();
  require_same_dtype(a.callee().name(), a.tensor(0), a.tensor(1));
  const Tensor& p = pair.input;
  const Tensor& target = pair.target;
  if (!check_all(ge(minimum(p, target), 0) & le(maximum(p, target), 1))) {
    raise(Error::RuntimeError, "all elements of input and target should be between 0 and 1");
  }
  const Tensor terms = untaped([&] { return (target - 1) * maximum(log1p(-p), -100) - target * maximum(log(p), -100); });
  if (Recording recording{kBinaryTerms, {p, target}}) recording.save(p).save(target).finish(terms);
  return pair.reduced(pair.weighted(terms, a, 2), loss_reduction(a, 3, 5)).value();
}

Value kl_div(const OpArguments& a) {
  const Pair pair(a);
  const auto& [dtype, input, target] = pair;
  const Tensor terms = a.flag(5) ? exp(target) * (target - input) : xlogy(target, target) - target * input;
  if (a.given(2) || a.given(3) || a.text(4) != "batchmean") return pair.reduced(terms, loss_reduction(a, 2, 4)).value();
  return convert(sum(terms, all_dims(terms)) / (input.rank() > 0 ? input.size(0) : Size(1)), dtype).value();
}

}  // namespace

LossReduction loss_reduction(const OpArguments& a, size_t reduction) {
  const std::string& name = a.text(reduction);
  if (name == "none") return LossReduction::None;
  if (name == "sum") return LossReduction::Sum;
  if (name == "mean") return LossReduction::Mean;
  raise(Error::ValueError, "{} is not a valid value for reduction", name);
}

LossReduction loss_reduction(const OpArguments& a, size_t size_average, size_t reduction) {
  const size_t reduce = reduction - 1;
  if (!a.given(size_average) && !a.given(reduce)) return loss_reduction(a, reduction);
  if (a.given(reduce) && !a.flag(reduce)) return LossReduction::None;
  return a.given(size_average) && !a.flag(size_average) ? LossReduction::Sum : LossReduction::Mean;
}

Tensor reduce_loss(const Tensor& terms, LossReduction reduction) {
  if (reduction == LossReduction::None) return terms;
  return reduction == LossReduction::Sum ? sum(terms, all_dims(terms)) : mean(terms, all_dims(terms));
}

void define_losses(const Library& library) {
  const auto define = [&](const std::string& signature, const OpBody& body) {
    library.define(kFunctional, signature, body, Autocast::Float32);
  };
  const std::string reduction = "size_average=None, reduce=None, reduction='mean'";
  define("mse_loss(input, target, " + reduction + ", weight=None)", mse_loss);
  define("l1_loss(input, target, " + reduction + ", weight=None)", l1_loss);
  define("smooth_l1_loss(input, target, " + reduction + ", beta=1.0)", smooth_l1_loss);
  define("huber_loss(input, target, reduction='mean', delta=1.0, weight=None)", huber_loss);
  define("kl_div(input, target, " + reduction + ", log_target=False)", kl_div);
  define("binary_cross_entropy(input, target, weight=None, " + reduction + ")", binary_cross_entropy);
  define("binary_cross_entropy_with_logits(input, target, weight=None, " + reduction + ", pos_weight=None)",
         binary_cross_entropy_with_logits);
}

}  // namespace weft::frontend
