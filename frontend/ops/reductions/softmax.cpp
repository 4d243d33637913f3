// `softmax`, `log_softmax` and `logsumexp`.
#include "frontend/ops/reductions/reduce.h"

namespace weft::frontend {
namespace {

const GradientRule kSoftmax{"SoftmaxBackward0",
                            [](Backward& b) { b.set(0, softmax_gradient(widen(b.grad()), widen(b.saved(1)), b.dims(0))); }};

const GradientRule kLogSoftmax{"LogSoftmaxBackward0", [](Backward& b) {
                                 const Tensor g = widen(b.grad());
                                 b.set(0, g - exp(widen(b.saved(1))) * sum(g, b.dims(0), true));
                               }};

const GradientRule kLogSumExp{
    "LogsumexpBackward0",
    [](Backward& b) { b.set(0, exp(widen(b.saved(1)) - with_reduced_dims(b, b.saved(2))) * with_reduced_dims(b, b.grad())); }};

// `finish` gets `x` less its largest element, whose exponentials cannot overflow.
Tensor normalized(const char* name, const GradientRule& rule, const Tensor& x, const DimensionList& dims,
                  Tensor (*finish)(const Tensor&, const DimensionList&)) {
  require_float(name, x);
  Tensor y = untaped([&] {
    const Tensor wide = widen(x);
    return packed(finish(wide - run_reduce(Reduction::Max, wide, dims), dims), x.dtype());
  });
  if (Recording recording{rule, {x}}) recording.keep(dims).save_output(y).finish(y);
  return y;
}

Tensor logsumexp(const Tensor& x, const DimensionList& dims, bool keepdim) {
  const DType dtype = float_type(x.dtype());
  Tensor y = untaped([&] {
    const Tensor wide = convert(x, runtime::arithmetic_type(dtype));
    const Tensor largest = run_reduce(Reduction::Max, wide, dims);
    const Tensor shift = where(is_finite(largest), largest, 0);
    return drop_reduced(convert(log(sum(exp(wide - shift), dims, true)) + shift, dtype), dims, keepdim);
  });
  if (Recording recording{kLogSumExp, {x}}) recording.keep(dims).save(x).save_output(y).finish(y);
  return y;
}

// What nn.functional takes for a missing `dim`.
DimensionList implicit_dim(const Tensor& x) {
  if (x.rank() == 0) return {};
  return {x.rank() == 1 || x.rank() == 3 ? 0 : 1};
}

void define_softmax(const Library& library, const std::string& name, Tensor (*compute)(const Tensor&, const DimensionList&)) {
  library.define(kCommon, name + "(input, dim|axis, dtype=None)", [compute](const OpArguments& a) {
    const Tensor x = input_as(a, 2);
    return compute(x, single_dim(a, 1, x)).value();
  });
  library.define(kFunctional, name + "(input, dim=None, _stacklevel=3, dtype=None)", [compute](const OpArguments& a) {
    const Tensor x = input_as(a, 3);
    return compute(x, a.given(1) ? single_dim(a, 1, x) : implicit_dim(x)).value();
  });
}

}  // namespace

Tensor softmax(const Tensor& x, const DimensionList& dims) {
  return normalized("softmax", kSoftmax, x, dims, [](const Tensor& shifted, const DimensionList& along) {
    const Tensor weights = exp(shifted);
    return weights * (1 / sum(weights, along, true));
  });
}

Tensor log_softmax(const Tensor& x, const DimensionList& dims) {
  return normalized("log_softmax", kLogSoftmax, x, dims, [](const Tensor& shifted, const DimensionList& along) {
    return shifted - log(sum(exp(shifted), along, true));
  });
}

Tensor softmax_gradient(const Tensor& gradient, const Tensor& y, const DimensionList& dims) {
  return y * (gradient - sum(gradient * y, dims, true));
}

void define_softmax_ops(const Library& library) {
  define_softmax(library, "softmax", softmax);
  define_softmax(library, "log_softmax", log_softmax);
  library.define(kCommon, "logsumexp(input, dim|axis, keepdim|keepdims=False)", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return logsumexp(x, reduced_dims(a, 1, x), a.flag(2)).value();
  });
}

}  // namespace weft::frontend
