// The named ops that read and write along one dimension: gather, scatter, index_select, index_add and their kin.
#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/indexing/lookup.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

const GradientRule kGather{"GatherBackward0", take_backward};
const GradientRule kIndexSelect{"IndexSelectBackward0", take_backward};
const GradientRule kScatter{"ScatterBackward0", put_backward};
const GradientRule kScatterAdd{"ScatterAddBackward0", put_backward};
const GradientRule kIndexAdd{"IndexAddBackward0", put_backward};
const GradientRule kIndexCopy{"IndexCopyBackward0", put_backward};
const GradientRule kIndexFill{"IndexFillBackward0", put_backward};

// These ops take a 0-d tensor as one of shape [1].
Tensor with_a_dimension(const Tensor& x) { return x.rank() == 0 ? unsqueeze(x, 0) : x; }

// The arguments with which each of these ops begins: input, dim, index.
struct Addressing {
  explicit Addressing(const OpArguments& a)
      : op(a.callee().name()), x(with_a_dimension(a.tensor(0))), dim(a.dim(1, x.rank())), index(with_a_dimension(a.tensor(2))) {
    if (index.dtype() == DType::Int64 || index.dtype() == DType::Int32) return;
    if (!expect(equal(index.element_count(), 0))) raise(Error::RuntimeError, "{}(): Expected dtype int32/int64 for index", op);
    index = convert(index, DType::Int64);
  }

  // `index` must fit inside `other`, along all dimensions but `except`.
  void check_inside(const Tensor& other, int except) const {
    bool fits = index.rank() == other.rank();
    for (int d = 0; fits && d < index.rank(); ++d) fits = d == except || expect(index.size(d) <= other.size(d));
    if (fits) return;
    raise(Error::RuntimeError,
          "{}(): Expected index {} to have as many dimensions as {} and to be no larger, apart from dimension {}", op,
          describe(index.sizes()), describe(other.sizes()), dim);
  }

  // An index with no elements need not have the tensor's rank.
  void stretch_empty_index() {
    if (index.rank() != x.rank() && expect(equal(index.element_count(), 0))) index = reshape(index, Sizes(x.rank(), 0));
  }

  Lookup elements() const {
    check_inside(x, dim);
    return Lookup::elementwise(dim, checked_index(index, x.size(dim), false, dim, Error::RuntimeError));
  }

  Lookup slices(bool wrap = false, Error error = Error::IndexError) const {
    if (index.rank() != 1) raise(Error::IndexError, "{}(): Index is supposed to be a vector", op);
    return Lookup::along(x, dim, checked_index(index, x.size(dim), wrap, dim, error));
  }

  Tensor source(const Tensor& given) const {
    if (given.dtype() != x.dtype()) {
      raise(Error::RuntimeError, "{}(): Expected self.dtype ({}) to be equal to the source's ({})", op, name_of(x.dtype()),
            name_of(given.dtype()));
    }
    return with_a_dimension(given);
  }

  std::string_view op;
  Tensor x;
  int dim;
  Tensor index;
};

// A write that an op and its in-place twin share.
struct Placement {
  Tensor target;
  Lookup lookup;
  Tensor values;
  bool accumulate;
  const GradientRule& rule;
};

template <Placement (*kPlace)(const OpArguments&)>
Tensor placed(const OpArguments& a) {
  const Placement p = kPlace(a);
  const Tensor y = put(p.target, p.lookup, p.values, p.accumulate, p.rule);
  return a.tensor(0).rank() == 0 ? squeeze(y, 0) : y;
}

template <Placement (*kPlace)(const OpArguments&)>
Value placed_in_place(const OpArguments& a) {
  const Placement p = kPlace(a);
  put_in_place(p.target, p.lookup, p.values, p.accumulate);
  return a[0];
}

template <Placement (*kPlace)(const OpArguments&)>
void define_with_twin(const OpTable& ops, const std::string& name, std::string_view parameters) {
  ops.add(kCommon, name, parameters, placed<kPlace>);
  ops.add(kMethod, name + "_", parameters, placed_in_place<kPlace>);
}

Placement scatter_values(const OpArguments& a, Tensor values, bool accumulate) {
  Addressing at(a);
  at.stretch_empty_index();
  if (values.is_number()) {
    check_fits(values.number(), at.x.dtype());
  } else {
    values = at.source(values);
    at.check_inside(values, -1);
    for (int dim = 0; dim < values.rank(); ++dim) {
      if (!values.size(dim).same(at.index.size(dim))) values = narrow(values, dim, 0, at.index.size(dim));
    }
  }
  return {at.x, at.elements(), values, accumulate, accumulate ? kScatterAdd : kScatter};
}

Placement scatter_placement(const OpArguments& a) {
  if (a.given(4) && a.text(4) != "add")
    raise(Error::NotImplementedError, "scatter() supports only reduce='add', not '{}'", a.text(4));
  return scatter_values(a, a.operand(3), a.given(4));
}

Placement scatter_add_placement(const OpArguments& a) { return scatter_values(a, a.tensor(3), true); }

Placement slices_placement(const OpArguments& a, bool accumulate) {
  const Addressing at(a);
  const Tensor values = at.source(a.tensor(3));
  // The classes of these errors are PyTorch's, which differ between index_add and index_copy.
  const Error bad_index = accumulate ? Error::RuntimeError : Error::IndexError;
  Lookup lookup = at.slices(false, bad_index);
  bool fits = values.rank() == at.x.rank();
  for (int dim = 0; fits && dim < values.rank(); ++dim) fits = expect(equal(values.size(dim), lookup.shape[dim]));
  if (!fits) {
    const bool counts_differ = values.rank() != at.x.rank() || !expect(equal(values.size(at.dim), at.index.size(0)));
    raise(counts_differ ? bad_index : Error::RuntimeError, "{}(): Expected a source of shape {}, but got {}", at.op,
          describe(lookup.shape), describe(values.sizes()));
  }
  return {at.x, std::move(lookup), values, accumulate, accumulate ? kIndexAdd : kIndexCopy};
}

Placement index_add_placement(const OpArguments& a) {
  Placement placement = slices_placement(a, true);
  const Scalar alpha = a.scalar(4);
  const Tensor& values = placement.values;
  if (!alpha.is(1))
    placement.values = values * (values.is_floating() ? Tensor(alpha) : full({}, alpha, values.dtype(), values.device()));
  return placement;
}

Placement index_copy_placement(const OpArguments& a) { return slices_placement(a, false); }

Placement index_fill_placement(const OpArguments& a) {
  const Addressing at(a);
  const Tensor value = a.operand(3);
  if (value.rank() != 0) raise(Error::RuntimeError, "{}() only supports a 0-dimensional value tensor", at.op);
  if (value.is_number()) check_fits(value.number(), at.x.dtype());
  return {at.x, at.slices(true), value.is_number() ? value : convert(value, at.x.dtype()), false, kIndexFill};
}

Tensor gather_op(const OpArguments& a) {
  if (a.flag(3)) raise(Error::NotImplementedError, "gather(sparse_grad=True) is not supported");
  Addressing at(a);
  at.stretch_empty_index();
  const Tensor y = take(at.x, at.elements(), kGather);
  return a.tensor(2).rank() == y.rank() ? y : reshape(y, a.tensor(2).sizes());
}

Tensor index_select_op(const OpArguments& a) {
  const Addressing at(a);
  const Tensor y = take(at.x, at.slices(), kIndexSelect);
  if (a.tensor(0).rank() > 0) return y;
  if (!expect(equal(y.size(0), 1))) raise(Error::RuntimeError, "index_select(): Index to scalar can have only 1 value");
  return squeeze(y, 0);
}

Tensor integer_index(const OpArguments& a) {
  Tensor index = a.tensor(1);
  if (index.dtype() != DType::Int64) raise(Error::RuntimeError, "{}(): Expected dtype int64 for the indices", a.callee().name());
  return index;
}

Tensor take_flat(const Tensor& x, const Tensor& index) {
  const Size count = x.element_count();
  return take(reshape(x, {count}), {index.sizes(), {Lookup::kIndexed}, {checked_index(index, count, true, 0)}}, kIndexRule);
}

Tensor take_along_dim_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Tensor index = integer_index(a);
  if (!a.given(2)) return take_flat(x, reshape(index, {index.element_count()}));
  if (x.rank() != index.rank() || x.rank() == 0) {
    raise(Error::RuntimeError, "take_along_dim(): input and indices should have the same number of dimensions, at least one");
  }
  const int dim = a.dim(2, x.rank());
  Sizes others = x.sizes();
  others[dim] = index.size(dim);
  const Sizes shape = broadcast_sizes(others, index.sizes());
  others = shape;
  others[dim] = x.size(dim);
  return gather(expand(x, others), dim, expand(checked_index(index, x.size(dim), true, dim), shape));
}

}  // namespace

Tensor gather(const Tensor& x, int dim, const Tensor& index) {
  if (x.rank() == 0) return clone(x);
  return take(x, Lookup::elementwise(dim, index), kGather);
}

Tensor scatter_add(const Tensor& x, int dim, const Tensor& index, const Tensor& values) {
  if (x.rank() == 0) return x + values;
  return put(x, Lookup::elementwise(dim, index), values, true, kScatterAdd);
}

Tensor index_select(const Tensor& x, int dim, const Tensor& index) { return take(x, Lookup::along(x, dim, index), kIndexSelect); }

Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& values) {
  return put(x, Lookup::along(x, dim, index), values, true, kIndexAdd);
}

void define_gathering(const OpTable& ops) {
  ops.add(kCommon, "gather", "input, dim|axis, index, *, sparse_grad=False", gather_op);
  ops.add(kCommon, "index_select", "input, dim|axis, index", index_select_op);
  ops.add(kCommon, "take", "input, index", [](const OpArguments& a) { return take_flat(a.tensor(0), integer_index(a)); });
  ops.add(kCommon, "take_along_dim", "input, indices, dim=None", take_along_dim_op);
  define_with_twin<scatter_placement>(ops, "scatter", "input, dim, index, src|value, *, reduce=None");
  define_with_twin<scatter_add_placement>(ops, "scatter_add", "input, dim, index, src");
  define_with_twin<index_add_placement>(ops, "index_add", "input, dim, index, source, *, alpha=1");
  define_with_twin<index_copy_placement>(ops, "index_copy", "input, dim, index, source");
  define_with_twin<index_fill_placement>(ops, "index_fill", "input, dim, index, value");
}

}  // namespace weft::frontend
