// The three-operand updates that optimizers use: `lerp`, `addcmul` and `addcdiv`.
#include <cmath>

#include "frontend/ops/math.h"

namespace weft::frontend {
namespace {

// Steps from the nearer end, so that both ends come out exactly.
Tensor interpolate(const Tensor& start, const Tensor& end, const Tensor& weight) {
  const Tensor span = end - start;
  if (weight.is_number() && weight.number().is_constant()) {
    const double fraction = weight.number().as_double();
    return std::abs(fraction) < 0.5 ? start + scaled(span, fraction) : end + scaled(span, fraction - 1);
  }
  const Tensor fraction = convert(weight, start.dtype());
  const Tensor near_start = lt(abs(fraction), 0.5);
  return where(near_start, start, end) + span * where(near_start, fraction, fraction - 1);
}

Tensor lerp(const Tensor& start, const Tensor& end, const Tensor& weight) {
  require_same_dtype("lerp", start, end);
  if (weight.rank() > 0) require_same_dtype("lerp", start, weight);
  require_float("lerp", start);
  return convert(interpolate(widen(start), widen(end), weight), start.dtype());
}

// input + combine(value * tensor1, tensor2)
Value add_combination(const OpArguments& a, Tensor (*combine)(const Tensor&, const Tensor&)) {
  const DType dtype = result_type_of({a.tensor(0), a.tensor(1), a.tensor(2)});
  require_domain(a.callee().name(), runtime::Domain::Number, dtype);
  const auto operand = [&](size_t index) { return convert(a.tensor(index), runtime::arithmetic_type(dtype)); };
  Scalar value = a.scalar(3);
  if (value.is_float() && !runtime::is_floating(dtype)) value = ir::apply(ScalarOp::ToInt, value);
  const Tensor step = combine(scaled(operand(1), value), operand(2));
  return convert(operand(0) + step, dtype).value();
}

}  // namespace

void define_blend_ops(const Library& library) {
  library.define(kAllForms, "lerp(input, end, weight)",
                 [](const OpArguments& a) { return lerp(a.tensor(0), a.tensor(1), a.operand(2)).value(); });
  library.define(kAllForms, "addcmul(input, tensor1, tensor2, *, value=1)",
                 [](const OpArguments& a) { return add_combination(a, operator*); });
  library.define(kAllForms, "addcdiv(input, tensor1, tensor2, *, value=1)", [](const OpArguments& a) {
    if (!a.tensor(1).is_floating() && !a.tensor(2).is_floating()) {
      raise(Error::RuntimeError, "Integer division with addcdiv is not supported: convert tensor1 or tensor2 to a float");
    }
    return add_combination(a, operator/);
  });
}

}  // namespace weft::frontend
