// The largest and smallest elements, and where they are.
#include "frontend/ops/reductions/reduce.h"

namespace weft::frontend {
namespace {

// Elements that tie share the gradient evenly.
void share_among(Backward& b, const Tensor& winners) {
  b.set(0, with_reduced_dims(b, b.grad()) / sum(winners, b.dims(0), true) * winners);
}

Tensor matches(const Backward& b) { return eq(b.saved(1), with_reduced_dims(b, b.saved(2))); }
void tie_gradient(Backward& b) { share_among(b, matches(b)); }
void tie_or_nan_gradient(Backward& b) { share_among(b, matches(b) | ne(b.saved(1), b.saved(1))); }

void position_gradient(Backward& b) {
  const Sizes sizes = b.input_sizes(0);
  if (sizes.empty()) return b.set(0, b.grad());
  const int dim = b.dims(0)[0];
  const Tensor position = with_reduced_dims(b, b.saved(1));
  const Tensor chosen = eq(positions_along(sizes[dim], dim, position.rank(), position.device()), position);
  b.set(0, where(chosen, with_reduced_dims(b, b.grad()), 0));
}

struct Extreme {
  const char* name;
  Reduction value;
  Reduction position;
  Tensor (*of_two)(const Tensor&, const Tensor&);
  GradientRule shared;     // amax(x, dims)
  GradientRule overall;    // max(x)
  GradientRule along_dim;  // max(x, dim)
};

// clang-format off
const Extreme kLargest{"max", Reduction::Max, Reduction::ArgMax, maximum, {"AmaxBackward0", tie_gradient},
                       {"MaxBackward1", tie_or_nan_gradient}, {"MaxBackward0", position_gradient}};
const Extreme kSmallest{"min", Reduction::Min, Reduction::ArgMin, minimum, {"AminBackward0", tie_gradient},
                        {"MinBackward1", tie_or_nan_gradient}, {"MinBackward0", position_gradient}};
// clang-format on

Tensor run_extreme(const Extreme& op, Reduction reduction, const Tensor& x, const DimensionList& dims, bool keepdim) {
  require_domain(op.name, runtime::Domain::Any, x.dtype());
  for (const int dim : dims) {
    if (!expect(x.size(dim) > 0))
      raise(Error::IndexError, "{}(): Expected reduction dim {} to have non-zero size.", op.name, dim);
  }
  return drop_reduced(run_reduce(reduction, x, dims), dims, keepdim);
}

Tensor extreme_values(const Extreme& op, const GradientRule& rule, const Tensor& x, const DimensionList& dims, bool keepdim) {
  Tensor y = run_extreme(op, op.value, x, dims, keepdim);
  if (Recording recording{rule, {x}}) recording.keep(dims).save(x).save_output(y).finish(y);
  return y;
}

void require_elements(const OpArguments& a) {
  if (expect(a.tensor(0).element_count() > 0)) return;
  raise(Error::RuntimeError, "{}(): Expected reduction dim to be specified for input.numel() == 0.", a.callee().name());
}

// max(x), max(x, other) or max(x, dim, keepdim).
Value overloaded_extreme(const Extreme& op, const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (!a.given(1) || is_tensor(a[1])) {
    if (!a[2].is_unbound()) raise(Error::TypeError, "{}() takes 'keepdim' only together with 'dim'", op.name);
    if (a.given(1) != a.given(3)) return op.of_two(x, a.tensor(a.given(1) ? 1 : 3)).value();
  }
  if (a.given(3)) raise(Error::TypeError, "{}() takes either 'dim' or 'other'", op.name);
  if (!a.given(1)) {
    require_elements(a);
    return extreme_values(op, op.overall, x, all_dims(x), false).value();
  }
  const DimensionList dims = single_dim(a, 1, x);
  const bool keepdim = !a[2].is_unbound() && a.flag(2);
  const Tensor values = run_extreme(op, op.value, x, dims, keepdim);
  const Tensor indices = run_extreme(op, op.position, x, dims, keepdim);
  if (Recording recording{op.along_dim, {x}}) recording.keep(dims).save(indices).finish(values);
  return values_and_indices(op.name, values, indices);
}

void define_extreme(const Library& library, const Extreme& op) {
  const std::string name = op.name;
  library.define(kCommon, name + "(input, dim|axis=?, keepdim|keepdims=?, *, other=?)",
                 [&op](const OpArguments& a) { return overloaded_extreme(op, a); });
  library.define(kCommon, "a" + name + "(input, dim|axis=None, keepdim|keepdims=False)", [&op](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    if (!a.given(1)) require_elements(a);
    return extreme_values(op, op.shared, x, reduced_dims(a, 1, x), a.flag(2)).value();
  });
  library.define(kCommon, "arg" + name + "(input, dim|axis=None, keepdim|keepdims=False)", [&op](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    if (x.dtype() == DType::Bool) raise(Error::RuntimeError, "arg{}(): does not support bool input", op.name);
    return run_extreme(op, op.position, x, a.given(1) ? single_dim(a, 1, x) : all_dims(x), a.flag(2)).value();
  });
}

}  // namespace

Tensor amax(const Tensor& x, const DimensionList& dims, bool keepdim) {
  return extreme_values(kLargest, kLargest.shared, x, dims, keepdim);
}
Tensor amin(const Tensor& x, const DimensionList& dims, bool keepdim) {
  return extreme_values(kSmallest, kSmallest.shared, x, dims, keepdim);
}

Tensor argmax(const Tensor& x, int dim, bool keepdim) {
  return run_extreme(kLargest, Reduction::ArgMax, x, x.rank() == 0 ? DimensionList() : DimensionList{dim}, keepdim);
}

void define_extreme_ops(const Library& library) {
  define_extreme(library, kLargest);
  define_extreme(library, kSmallest);
}

}  // namespace weft::frontend
