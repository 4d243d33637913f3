// Dropout.
#include "frontend/ops/layers/dropout.h"

#include "frontend/ops/creation.h"
#include "frontend/ops/math.h"

namespace weft::frontend {
namespace {

Tensor thinned(const Tensor& x, const Tensor& kept, const Scalar& scale) { return x * kept * scale; }

const GradientRule kDropout{"NativeDropoutBackward0", [](Backward& b) { b.set(0, thinned(b.grad(), b.saved(0), b.scalar(1))); }};

}  // namespace

Condition is_probability(const Scalar& p) {
  return float_apply(ScalarOp::FloatLessEqual, 0, p).as_condition() && float_apply(ScalarOp::FloatLessEqual, p, 1).as_condition();
}

Tensor dropout(const Tensor& x, const Scalar& p) {
  if (!decide(p.as_condition(), "a dropout probability")) return x;
  require_float("dropout", x);
  if (!decide(float_less(p, 1), "a dropout probability")) return x * 0;
  const Tensor kept = ge(random_uniform(x.sizes(), DType::Float32, x.device()), p);
  const Scalar scale = float_apply(ScalarOp::FloatDivide, 1, float_apply(ScalarOp::FloatSubtract, 1, p));
  Tensor y = untaped([&] { return thinned(x, kept, scale); });
  if (Recording recording{kDropout, {x}}) recording.save(kept).keep(scale).finish(y);
  return y;
}

}  // namespace weft::frontend
