// `pow`, with cheap forms for the common constant exponents.
#include "frontend/ops/math.h"

namespace weft::frontend {
namespace {

const GradientRule kPowerByNumber{"PowBackward0", [](Backward& b) {
                                    const Scalar exponent = b.scalar(1);
                                    if (exponent.is(0)) return zero_gradients(b);
                                    const Tensor base = widen(b.saved(0));
                                    const Tensor lowered =
                                        exponent.is(2) ? base : pow(base, float_apply(ScalarOp::FloatSubtract, exponent, 1));
                                    const Tensor gradient = b.grad() * (lowered * exponent);
                                    b.set(0, exponent.is_constant() ? gradient : where(exponent.as_condition(), gradient, 0));
                                  }};

const GradientRule kPower{"PowBackward1", [](Backward& b) {
                            const Tensor g = widen(b.grad());
                            const Tensor base = convert(b.saved(0), g.dtype());
                            const Tensor exponent = convert(b.saved(1), g.dtype());
                            if (b.needs(0)) b.set(0, where(eq(exponent, 0), 0, g * (exponent * pow(base, exponent - 1))));
                            if (b.needs(1)) b.set(1, g * where(eq(base, 0) & ge(exponent, 0), 0, b.saved(2) * log(base)));
                          }};

// `x` has the dtype in which to compute.
Tensor raised_to_number(const Tensor& x, const Scalar& exponent) {
  if (exponent.is(1)) return run_pointwise(Function::Copy, {x}, x.dtype());
  if (exponent.is(2)) return x * x;
  if (exponent.is(3)) return x * x * x;
  if (exponent.is(4)) return raised_to_number(x * x, 2);
  if (exponent.is(0.5)) return sqrt(x);
  if (exponent.is(-0.5)) return rsqrt(x);
  if (exponent.is(-1)) return 1 / x;
  if (exponent.is(-2)) return 1 / (x * x);
  if (x.dtype() == DType::Bool) return x | !exponent.as_condition();
  return run_pointwise(Function::Power, {x, exponent}, x.dtype());
}

Tensor power_by_number(const Tensor& base, const Scalar& exponent, DType dtype) {
  require_domain("pow", runtime::Domain::Any, dtype);
  if (!runtime::is_floating(dtype) && !expect(exponent.as_size() >= 0)) {
    raise(Error::RuntimeError, "Integers to negative integer powers are not allowed.");
  }
  Tensor y = untaped([&] { return convert(raised_to_number(convert(base, runtime::arithmetic_type(dtype)), exponent), dtype); });
  if (Recording recording{kPowerByNumber, {base}}) recording.save(base).keep(exponent).finish(y);
  return y;
}

}  // namespace

Tensor pow(const Tensor& base, const Tensor& exponent) {
  const DType dtype = result_type_of({base, exponent});
  if (exponent.is_number()) return power_by_number(base, exponent.number(), dtype);
  require_domain("pow", runtime::Domain::Number, dtype);
  Tensor y = run_pointwise(Function::Power, {base, exponent}, dtype);
  if (Recording recording{kPower, {base, exponent}}) {
    recording.save(base).save(exponent);
    if (recording.needs(1)) recording.save_output(y);
    recording.finish(y);
  }
  return y;
}

}  // namespace weft::frontend
