// Sums, means and counts.
#include "frontend/ops/reductions/reduce.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

void sum_gradient(Backward& b) { b.set(0, expand(with_reduced_dims(b, b.grad()), b.input_sizes(0))); }

void mean_gradient(Backward& b) {
  const Sizes sizes = b.input_sizes(0);
  b.set(0, expand(with_reduced_dims(b, b.grad() / reduced_count(sizes, b.dims(0))), sizes));
}

// PyTorch names the rules over all dimensions apart from those over some.
const GradientRule kSum{"SumBackward0", sum_gradient};
const GradientRule kPartialSum{"SumBackward1", sum_gradient};
const GradientRule kMean{"MeanBackward0", mean_gradient};
const GradientRule kPartialMean{"MeanBackward1", mean_gradient};

Tensor reduce_truth(Reduction reduction, const Tensor& x, const DimensionList& dims, bool keepdim) {
  return drop_reduced(run_reduce(reduction, convert(x, DType::Bool), dims), dims, keepdim);
}

Value truth_op(const OpArguments& a, Reduction reduction) {
  const Tensor x = a.tensor(0);
  const bool names_none = a.given(1) && a.dims(1, x.rank()).empty();
  const Tensor y = reduce_truth(reduction, x, names_none ? DimensionList() : reduced_dims(a, 1, x), a.flag(2));
  return (x.dtype() == DType::UInt8 ? convert(y, DType::UInt8) : y).value();
}

}  // namespace

Tensor sum(const Tensor& x, const DimensionList& dims, bool keepdim) {
  Tensor y = drop_reduced(run_reduce(Reduction::Sum, x.is_floating() ? x : convert(x, DType::Int64), dims), dims, keepdim);
  if (Recording recording{std::ssize(dims) == x.rank() ? kSum : kPartialSum, {x}}) recording.keep(dims).finish(y);
  return y;
}

Tensor mean(const Tensor& x, const DimensionList& dims, bool keepdim) {
  if (!x.is_floating()) {
    raise(Error::RuntimeError, "mean(): could not infer output dtype. Input dtype must be a floating point dtype. Got: {}",
          name_of(x.dtype()));
  }
  Tensor y = untaped([&] { return convert(sum(widen(x), dims, keepdim) / reduced_count(x.sizes(), dims), x.dtype()); });
  if (Recording recording{std::ssize(dims) == x.rank() ? kMean : kPartialMean, {x}}) recording.keep(dims).finish(y);
  return y;
}

Tensor any(const Tensor& x, const DimensionList& dims, bool keepdim) { return reduce_truth(Reduction::Max, x, dims, keepdim); }
Tensor all(const Tensor& x, const DimensionList& dims, bool keepdim) { return reduce_truth(Reduction::Min, x, dims, keepdim); }

Tensor sum_to_size(const Tensor& x, const Sizes& sizes) {
  if (ir::same(x.sizes(), sizes)) return x;
  const auto refuse = [&] {
    raise(Error::RuntimeError, "size {} is not expandable to size {}", ir::describe(sizes), ir::describe(x.sizes()));
  };
  const int added = x.rank() - static_cast<int>(sizes.size());
  if (added < 0) refuse();
  DimensionList dims;
  for (int dim = 0; dim < x.rank(); ++dim) {
    // Summing along a size that may be 1 is right either way, so a target of 1 needs no guard.
    if (dim < added || known(equal(sizes[dim - added], 1))) {
      if (dim < added || !known(equal(x.size(dim), 1))) dims.push_back(dim);
    } else if (!expect(equal(sizes[dim - added], x.size(dim)))) {
      if (!expect(equal(sizes[dim - added], 1))) refuse();
      dims.push_back(dim);
    }
  }
  if (dims.empty()) return x;
  if (static_cast<int>(dims.size()) == added) return sum(x, dims);
  Tensor y = sum(x, dims, true);
  for (int dim = 0; dim < added; ++dim) y = squeeze(y, 0);
  return y;
}

void define_sum_ops(const Library& library) {
  const std::string parameters = "(input, dim|axis=None, keepdim|keepdims=False";
  library.define(kCommon, "sum" + parameters + ", *, dtype=None)", [](const OpArguments& a) {
    const Tensor x = input_as(a, 3);
    const Tensor y = sum(x, reduced_dims(a, 1, x), a.flag(2));
    return (a.given(3) ? convert(y, x.dtype()) : y).value();
  });
  library.define(kCommon, "mean" + parameters + ", *, dtype=None)", [](const OpArguments& a) {
    const Tensor x = input_as(a, 3);
    return mean(x, reduced_dims(a, 1, x), a.flag(2)).value();
  });
  library.define(kCommon, "any" + parameters + ")", [](const OpArguments& a) { return truth_op(a, Reduction::Max); });
  library.define(kCommon, "all" + parameters + ")", [](const OpArguments& a) { return truth_op(a, Reduction::Min); });
  library.define(kCommon, "count_nonzero(input, dim|axis=None)", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return sum(convert(x, DType::Bool), reduced_dims(a, 1, x)).value();
  });
  library.define(kMethod, "sum_to_size(input, *size)",
                 [](const OpArguments& a) { return sum_to_size(a.tensor(0), a.sizes(1)).value(); });
}

}  // namespace weft::frontend
