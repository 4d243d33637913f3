// Whether two tensors agree: `equal`, `isclose` and `allclose`.
#include "frontend/ops/math.h"
#include "frontend/ops/reductions.h"

namespace weft::frontend {
namespace {

Value all_true(const Tensor& flags) { return to_value(read_item(all(flags, all_dims(flags)))); }

Scalar tolerance_at(const OpArguments& a, size_t index) {
  const Scalar tolerance = a.scalar(index);
  if (!expect(!float_less(tolerance, 0))) {
    raise(Error::RuntimeError, "{} must be greater than or equal to zero", a.callee().parameter_name(index));
  }
  return tolerance;
}

Tensor is_close(const OpArguments& a) {
  const WithoutGradients off;
  const Tensor x = a.tensor(0);
  const Tensor y = a.tensor(1);
  require_same_dtype(a.callee().name(), x, y);
  const DType dtype = float_type(x.dtype());
  const Tensor error = abs(convert(x, dtype) - convert(y, dtype));
  const Tensor allowed = abs(convert(y, dtype) * tolerance_at(a, 2)) + tolerance_at(a, 3);
  const Tensor close = eq(x, y) | (is_finite(error) & le(error, allowed));
  return a.flag(4) ? close | (ne(x, x) & ne(y, y)) : close;
}

}  // namespace

void define_closeness_ops(const Library& library) {
  library.define(kCommon, "equal(input, other)", [](const OpArguments& a) {
    if (!decide(equal_sizes(a.tensor(0).sizes(), a.tensor(1).sizes()))) return Value(false);
    return all_true(eq(a.tensor(0), a.tensor(1)));
  });
  const std::string parameters = "(input, other, rtol=1e-05, atol=1e-08, equal_nan=False)";
  library.define(kCommon, "isclose" + parameters, [](const OpArguments& a) { return is_close(a).value(); });
  library.define(kCommon, "allclose" + parameters, [](const OpArguments& a) { return all_true(is_close(a)); });
}

}  // namespace weft::frontend
