// Losses that compare two tensors element by element.
#include "frontend/ops/layers/losses.h"

#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

// `term` maps input - target to the loss of each element.
Value distance_loss(const OpArguments& a, LossReduction reduction, absl::FunctionRef<Tensor(const Tensor&)> term) {
  const DType dtype = result_type_of({a.tensor(0), a.tensor(1)});
  require_domain(a.callee().name(), runtime::Domain::Float, dtype);
  const Tensor input = convert(a.tensor(0), runtime::arithmetic_type(dtype));
  return convert(reduce_loss(term(input - convert(a.tensor(1), input.dtype())), reduction), dtype).value();
}

// Quadratic within `delta` of zero, and linear beyond.
Tensor huber(const Tensor& difference, const Scalar& delta) {
  const Tensor distance = abs(difference);
  return where(lt(distance, delta), pow(difference, 2) * 0.5,
               (distance - float_apply(ScalarOp::FloatMultiply, delta, 0.5)) * delta);
}

Value mse_loss(const OpArguments& a) {
  return distance_loss(a, loss_reduction(a, 2, 4), [](const Tensor& difference) { return pow(difference, 2); });
}

Value l1_loss(const OpArguments& a) {
  return distance_loss(a, loss_reduction(a, 2, 4), [](const Tensor& difference) { return abs(difference); });
}

Value smooth_l1_loss(const OpArguments& a) {
  const Scalar beta = a.scalar(5);
  if (!expect(!float_less(beta, 0))) raise(Error::RuntimeError, "smooth_l1_loss does not support negative values for beta.");
  if (!decide(beta.as_condition())) return l1_loss(a);
  return distance_loss(a, loss_reduction(a, 2, 4), [&](const Tensor& difference) { return huber(difference, beta) / beta; });
}

Value huber_loss(const OpArguments& a) {
  const Scalar delta = a.scalar(3);
  if (!expect(float_less(0, delta))) raise(Error::RuntimeError, "huber_loss does not support non-positive values for delta.");
  return distance_loss(a, loss_reduction(a, 2), [&](const Tensor& difference) { return huber(difference, delta); });
}

Value binary_cross_entropy_with_logits(const OpArguments& a) {
  const LossReduction reduction = loss_reduction(a, 3, 5);
  const Sizes sizes = a.tensor(0).sizes();
  const DType dtype = a.tensor(1).dtype();
  if (!expect(equal_sizes(a.tensor(1).sizes(), sizes))) {
    raise(Error::ValueError, "Target size ({}) must be the same as input size ({})", ir::describe(a.tensor(1).sizes()),
          ir::describe(sizes));
  }
  require_float(a.callee().name(), a.tensor(0));
  require_float(a.callee().name(), a.tensor(1));
  const auto operand = [&](size_t index) { return convert(a.tensor(index), runtime::arithmetic_type(dtype)); };
  const Tensor logits = operand(0);
  const Tensor target = operand(1);
  Tensor likelihood = logsigmoid(logits);
  if (a.given(6)) likelihood = likelihood * (expand(operand(6) - 1, sizes) * target + 1);
  Tensor terms = (1 - target) * logits - likelihood;
  if (a.given(2)) terms = terms * expand(operand(2), sizes);
  return convert(reduce_loss(terms, reduction), dtype).value();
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
  define("mse_loss(input, target, " + reduction + ")", mse_loss);
  define("l1_loss(input, target, " + reduction + ")", l1_loss);
  define("smooth_l1_loss(input, target, " + reduction + ", beta=1.0)", smooth_l1_loss);
  define("huber_loss(input, target, reduction='mean', delta=1.0)", huber_loss);
  define("binary_cross_entropy_with_logits(input, target, weight=None, " + reduction + ", pos_weight=None)",
         binary_cross_entropy_with_logits);
}

}  // namespace weft::frontend
