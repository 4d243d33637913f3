// Variances and norms.
#include <cmath>

#include "frontend/ops/reductions/reduce.h"

namespace weft::frontend {
namespace {

// Squares of float32 numbers overflow and underflow long before their standard deviation does.
DType moment_type(DType dtype) { return runtime::is_narrow_float(dtype) ? DType::Float32 : DType::Float64; }

Scalar degrees_of_freedom(const Size& count, const Scalar& correction) {
  if (!correction.is_float()) return ir::max(count - correction.as_size(), 0);
  const Scalar difference = float_apply(ScalarOp::FloatSubtract, count, correction);
  return decide(float_less(difference, 0)) ? Scalar(0) : difference;
}

// Slots: the dimensions, the input and the degrees of freedom.
Tensor deviations(const Backward& b) {
  const Tensor x = b.saved(1);
  const Tensor center = mean(convert(x, moment_type(x.dtype())), b.dims(0), true);
  return widen(x) - convert(center, runtime::arithmetic_type(x.dtype()));
}

// g / y, and zero where y is. The inner `where` keeps the next derivative finite too.
Tensor quotient_or_zero(const Tensor& g, const Tensor& y) {
  const Tensor vanishes = eq(y, 0);
  return where(vanishes, 0, widen(g) / where(vanishes, 1, y));
}

const GradientRule kVariance{
    "VarBackward0", [](Backward& b) { b.set(0, deviations(b) * with_reduced_dims(b, widen(b.grad()) * 2 / b.scalar(2))); }};

const GradientRule kDeviation{
    "StdBackward0",
    [](Backward& b) { b.set(0, deviations(b) * with_reduced_dims(b, quotient_or_zero(b.grad(), b.saved(3)) / b.scalar(2))); }};

enum class Spread : uint8_t { Variance, StandardDeviation };

Tensor spread(Spread kind, const Tensor& x, const DimensionList& dims, const Scalar& correction, bool keepdim) {
  if (!x.is_floating()) raise(Error::RuntimeError, "std and var only support floating point dtypes, got {}", name_of(x.dtype()));
  const Scalar freedom = degrees_of_freedom(reduced_count(x.sizes(), dims), correction);
  Tensor y = untaped([&] {
    const Tensor wide = convert(x, moment_type(x.dtype()));
    const Tensor centered = wide - mean(wide, dims, true);
    const Tensor variance = sum(centered * centered, dims, keepdim) / freedom;
    return convert(kind == Spread::Variance ? variance : sqrt(variance), x.dtype());
  });
  if (Recording recording{kind == Spread::Variance ? kVariance : kDeviation, {x}}) {
    recording.keep(dims).save(x).keep(freedom);
    if (kind == Spread::StandardDeviation) recording.save_output(y);
    recording.finish(y);
  }
  return y;
}

Value spread_op(const OpArguments& a, Spread kind, bool with_mean) {
  const Tensor x = a.tensor(0);
  // In `x.var(False)`, the second argument is `unbiased`.
  const bool flag_first = lang::type_of(a[1]) == lang::classes.boolean;
  const size_t unbiased = flag_first ? 1 : 2;
  if (a.given(unbiased) && a.given(4)) raise(Error::TypeError, "{}() takes either 'unbiased' or 'correction'", a.callee().name());
  const Scalar correction = a.given(4) ? a.scalar(4) : Scalar(!a.given(unbiased) || a.flag(unbiased) ? 1 : 0);
  const DimensionList dims = flag_first ? all_dims(x) : reduced_dims(a, 1, x);
  const Tensor y = spread(kind, x, dims, correction, a.flag(3));
  return with_mean ? to_tuple(Tensors{y, mean(x, dims, a.flag(3))}) : y.value();
}

// Slots: the dimensions, the input, the result and the order.
const GradientRule kNorm{"LinalgVectorNormBackward0", [](Backward& b) {
                           const Scalar order = ir::specialize(b.scalar(3), "the order of a norm");
                           if (order.is(0)) return zero_gradients(b);
                           const Tensor x = widen(b.saved(1));
                           if (order.is(2)) return b.set(0, x * with_reduced_dims(b, quotient_or_zero(b.grad(), b.saved(2))));
                           const Tensor ratio = quotient_or_zero(abs(x), with_reduced_dims(b, b.saved(2)));
                           const Tensor slope = pow(where(eq(x, 0), 1, ratio), order.as_double() - 1) * sign(x);
                           b.set(0, slope * with_reduced_dims(b, b.grad()));
                         }};

Tensor power_norm(const Tensor& x, double order, const DimensionList& dims, bool keepdim) {
  if (order == 0) return sum(ne(x, 0), dims, keepdim);
  return pow(sum(pow(order == 2 ? x : abs(x), order), dims, keepdim), 1 / order);
}

Value norm_op(const OpArguments& a) {
  const bool frobenius = !a.given(1) || (a[1].is<lang::Str>() && a.text(1) == "fro");
  if (!frobenius && a[1].is<lang::Str>()) raise(Error::NotImplementedError, "the '{}' norm is not supported", a.text(1));
  const double order = frobenius ? 2 : ir::specialize(a.scalar(1), "the order of a norm").as_double();
  const Tensor x = input_as(a, 4);
  return vector_norm(x, order, reduced_dims(a, 2, x), a.flag(3)).value();
}

}  // namespace

Tensor vector_norm(const Tensor& x, double order, const DimensionList& dims, bool keepdim) {
  if (!x.is_floating()) raise(Error::RuntimeError, "norm: Expected a floating point tensor as input. Got {}", name_of(x.dtype()));
  if ((order < 0 || order == kInfinity) && !expect(reduced_count(x.sizes(), dims) > 0)) {
    raise(Error::RuntimeError, "cannot compute the {} norm of no elements, because the operation has no identity", order);
  }
  if (std::isinf(order)) return (order > 0 ? amax : amin)(abs(x), dims, keepdim);
  if (order == 1) return sum(abs(x), dims, keepdim);
  Tensor y = untaped([&] { return convert(power_norm(widen(x), order, dims, keepdim), x.dtype()); });
  if (Recording recording{kNorm, {x}}) recording.keep(dims).save(x).save_output(y).keep(Scalar(order)).finish(y);
  return y;
}

void define_statistic_ops(const Library& library) {
  const std::string parameters = "(input, dim|axis=None, unbiased=None, keepdim|keepdims=False, *, correction=None)";
  for (const Spread kind : {Spread::Variance, Spread::StandardDeviation}) {
    const std::string name = kind == Spread::Variance ? "var" : "std";
    library.define(kCommon, name + parameters, [kind](const OpArguments& a) { return spread_op(a, kind, false); });
    library.define(kFunction, name + "_mean" + parameters, [kind](const OpArguments& a) { return spread_op(a, kind, true); });
  }
  library.define(kCommon, "norm(input, p='fro', dim=None, keepdim=False, dtype=None)", norm_op);
}

}  // namespace weft::frontend
