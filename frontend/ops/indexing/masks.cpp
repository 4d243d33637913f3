// Ops whose result has a size that only data can give: nonzero, masked_select and bincount.
#include "frontend/ops/creation.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/indexing/lookup.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/pieces.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

const GradientRule kMaskedSelect{"MaskedSelectBackward0", take_backward};
const GradientRule kMaskedScatter{"MaskedScatterBackward0", put_backward};

Value nonzero(const Tensor& x, bool as_tuple) {
  const Tensors coordinates = true_positions(convert(x, DType::Bool));
  if (as_tuple) return to_tuple(coordinates);
  return (x.rank() == 0 ? allocate({coordinates[0].size(0), 0}, DType::Int64, x.device()) : stack(coordinates, 1)).value();
}

Tensor mask_argument(const OpArguments& a) {
  Tensor mask = a.tensor(1);
  if (mask.dtype() != DType::Bool) raise(Error::RuntimeError, "{}: expected BoolTensor for mask", a.callee().name());
  return mask;
}

// `x` and a mask, broadcast together to at least one dimension, and the elements that the mask picks.
struct Masked {
  Masked(const Tensor& input, const Tensor& mask) : sizes(broadcast_sizes(input.sizes(), mask.sizes())) {
    x = expand(input, sizes.empty() ? Sizes{1} : sizes);
    lookup.indices = true_positions(expand(mask, x.sizes()));
    lookup.shape = lookup.indices[0].sizes();
    lookup.follows.assign(x.rank(), Lookup::kIndexed);
  }

  Sizes sizes;
  Tensor x;
  Lookup lookup;
};

Tensor masked_scatter_op(const OpArguments& a) {
  const Masked masked(a.tensor(0), mask_argument(a));
  const Tensor source = a.tensor(2);
  const Size count = masked.lookup.shape[0];
  if (source.dtype() != masked.x.dtype())
    raise(Error::RuntimeError, "masked_scatter: expected self and source to have same dtypes");
  if (!expect(count <= source.element_count()))
    raise(Error::RuntimeError, "Number of elements of source < number of ones in mask");
  const Tensor values = narrow(reshape(source, {source.element_count()}), 0, 0, count);
  const Tensor y = put(masked.x, masked.lookup, values, false, kMaskedScatter);
  return masked.sizes.empty() ? squeeze(y, 0) : y;
}

Tensor bincount_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  Tensor weights = a.optional_tensor(1);
  const Size least = a.size_at(2);
  if (!runtime::is_integer(x.dtype()))
    raise(Error::NotImplementedError, "bincount is not implemented for {}", name_of(x.dtype()));
  if (x.rank() != 1 || !check_all(ge(x, 0))) {
    raise(Error::RuntimeError, "bincount only supports 1-d non-negative integral inputs.");
  }
  if (!expect(least >= 0)) raise(Error::RuntimeError, "minlength should be >= 0");
  if (weights.defined() && !(weights.rank() == 1 && expect(equal(weights.size(0), x.size(0))))) {
    raise(Error::RuntimeError, "weights should be 1-d and have the same length as input");
  }
  // With no elements, the maximum is the lowest int64.
  const Tensor bins = convert(x, DType::Int64);
  const Size count = max(read_count(maximum(run_reduce(Reduction::Max, bins, {0}) + 1, 0)), least);
  if (weights.defined() && weights.dtype() != DType::Float32) weights = convert(weights, DType::Float64);
  const Tensor totals = zeros({count}, weights.defined() ? weights.dtype() : DType::Int64, x.device());
  return index_add(totals, 0, checked_index(bins, count, false, 0, Error::RuntimeError), weights.defined() ? weights : Tensor(1));
}

}  // namespace

Tensors true_positions(const Tensor& mask) {
  if (mask.device().type == DeviceType::Meta) raise(Error::NotImplementedError, "a meta tensor has no data to count elements in");
  const Tensor flat = reshape(mask, {mask.element_count()});
  const Size count = read_count(sum(flat, {0}));
  const Operand operand(flat);
  Tensor rest = run({.primitive = Primitive::Nonzero}, std::span(&operand, 1),
                    ResultType{ir::contiguous_layout({count}), DType::Int64}, mask.device());
  Tensors coordinates(std::max(mask.rank(), 1));
  for (int dim = mask.rank() - 1; dim > 0; --dim) {
    const Tensor outer = run_pointwise(Function::TruncateDivide, {rest, mask.size(dim)}, DType::Int64);
    coordinates[dim] = rest - outer * mask.size(dim);
    rest = outer;
  }
  coordinates[0] = rest;
  return coordinates;
}

void define_masks(const OpTable& ops) {
  ops.add(kCommon, "nonzero", "input, *, as_tuple=False", [](const OpArguments& a) { return nonzero(a.tensor(0), a.flag(1)); });
  ops.add(kCommon, "argwhere", "input", [](const OpArguments& a) { return nonzero(a.tensor(0), false); });
  ops.add(kCommon, "masked_select", "input, mask", [](const OpArguments& a) {
    const Masked masked(a.tensor(0), mask_argument(a));
    return take(masked.x, masked.lookup, kMaskedSelect);
  });
  ops.add(kAllForms, "masked_scatter", "input, mask, source", masked_scatter_op);
  ops.add(kCommon, "bincount", "input, weights=None, minlength=0", bincount_op);
}

}  // namespace weft::frontend
