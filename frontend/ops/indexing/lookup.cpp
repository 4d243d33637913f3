// Reading and writing through a Lookup, by the Gather and Scatter primitives. Each is the other's gradient.
#include "frontend/ops/indexing/lookup.h"

#include "frontend/ops/creation.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/shapes.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

// The tensor as the primitives want it: its indexed dimensions, and then the lookup's shape.
Operand addressed(const Tensor& x, const Lookup& lookup) {
  const Layout& from = x.layout();
  Layout layout{{}, {}, from.offset};
  Sizes strides(lookup.shape.size());
  for (int dim = 0; dim < from.rank(); ++dim) {
    if (lookup.follows[dim] != Lookup::kIndexed) {
      strides[lookup.follows[dim]] = from.strides[dim];
      continue;
    }
    layout.sizes.push_back(from.sizes[dim]);
    layout.strides.push_back(from.strides[dim]);
  }
  layout.sizes.insert(layout.sizes.end(), lookup.shape.begin(), lookup.shape.end());
  layout.strides.insert(layout.strides.end(), strides.begin(), strides.end());
  return {x, std::move(layout)};
}

Operand spread(const Tensor& x, const Sizes& shape, Device device) {
  const Tensor there = to_device(x, device);
  return {there, broadcast_layout(there.layout(), shape)};
}

std::vector<Operand> with_indices(Operand first, const Lookup& lookup, Device device) {
  std::vector<Operand> operands{std::move(first)};
  for (const Tensor& index : lookup.indices) operands.push_back(spread(index, lookup.shape, device));
  return operands;
}

void run_scatter(const Tensor& target, const Lookup& lookup, const Tensor& values, bool accumulate) {
  const Device device = target.device();
  Operand source =
      values.is_number() ? Operand(values.number(), target.dtype(), lookup.shape) : spread(values, lookup.shape, device);
  run_into({.primitive = Primitive::Scatter, .accumulate = accumulate}, with_indices(std::move(source), lookup, device),
           addressed(target, lookup));
}

// A node's slots are the lookup's shape, what its dimensions follow, whether it accumulates, and then its indices.
constexpr int kFirstIndexSlot = 3;

Recording& keep_lookup(Recording& recording, const Lookup& lookup, bool accumulate) {
  recording.keep(lookup.shape).keep(lookup.follows).keep(Scalar(accumulate));
  for (const Tensor& index : lookup.indices) recording.save(index);
  return recording;
}

Lookup kept_lookup(const Backward& b) {
  Lookup lookup{b.sizes(0), b.dims(1), {}};
  for (const int followed : lookup.follows) {
    if (followed == Lookup::kIndexed)
      lookup.indices.push_back(b.saved(kFirstIndexSlot + static_cast<int>(lookup.indices.size())));
  }
  return lookup;
}

// Writes into `fresh`, a new tensor that stands for `x`, or for zeros where `x` is undefined.
Tensor put_into(Tensor fresh, const Tensor& x, const Lookup& lookup, const Tensor& values, bool accumulate,
                const GradientRule& rule) {
  run_scatter(fresh, lookup, values, accumulate);
  if (Recording recording{rule, {x, values}}) keep_lookup(recording, lookup, accumulate).finish(fresh);
  return fresh;
}

}  // namespace

Lookup Lookup::whole(const Tensor& x) {
  Lookup lookup{x.sizes(), {}, {}};
  for (int dim = 0; dim < x.rank(); ++dim) lookup.follows.push_back(dim);
  return lookup;
}

Lookup Lookup::along(const Tensor& x, int dim, const Tensor& index) {
  Lookup lookup = whole(x);
  lookup.index_along(dim, index);
  return lookup;
}

Lookup Lookup::elementwise(int dim, const Tensor& index) {
  Lookup lookup = whole(index);
  lookup.follows[dim] = kIndexed;
  lookup.indices.push_back(index);
  return lookup;
}

void Lookup::index_along(int dim, const Tensor& index) {
  shape[dim] = index.size(0);
  follows[dim] = kIndexed;
  Sizes column(shape.size() - dim, 1);
  column[0] = index.size(0);
  indices.push_back(reshape(index, column));
}

Tensor run_gather(const Tensor& x, const Lookup& lookup, std::optional<Layout> layout) {
  if (lookup.shape.size() > kMaxRank) lang::raise(lang::Error::RuntimeError, "a tensor has at most {} dimensions", kMaxRank);
  return run({.primitive = Primitive::Gather}, with_indices(addressed(x, lookup), lookup, x.device()),
             ResultType{layout ? std::move(*layout) : ir::contiguous_layout(lookup.shape), x.dtype()}, x.device());
}

Tensor take(const Tensor& x, const Lookup& lookup, const GradientRule& rule) {
  Tensor y = run_gather(x, lookup);
  if (Recording recording{rule, {x}}) keep_lookup(recording, lookup, false).finish(y);
  return y;
}

void take_backward(Backward& b) {
  const Tensor grad = b.grad();
  b.set(0, put_into(zeros(b.input_sizes(0), grad.dtype(), grad.device()), {}, kept_lookup(b), grad, true, kIndexPutRule));
}

Tensor put(const Tensor& x, const Lookup& lookup, const Tensor& values, bool accumulate, const GradientRule& rule) {
  return put_into(run_copy(x, {dense_like(x.layout()), x.dtype()}, x.device()), x, lookup, values, accumulate, rule);
}

void put_backward(Backward& b) {
  const Lookup lookup = kept_lookup(b);
  const Tensor grad = b.grad();
  const bool accumulates = decide(b.scalar(2).as_condition());
  if (b.needs(0)) b.set(0, accumulates ? grad : put(grad, lookup, 0, false, kIndexPutRule));
  if (b.needs(1)) b.set(1, take(grad, lookup, kIndexRule));
}

void put_in_place(const Tensor& x, const Lookup& lookup, const Tensor& values, bool accumulate) {
  const std::array inputs{x, values};
  if (records_gradient(inputs)) return assign(x, put(x, lookup, values, accumulate, kIndexPutRule));
  check_writable(x);
  run_scatter(x, lookup, values, accumulate);
  note_write(x);
}

Tensor checked_index(const Tensor& index, const Size& size, bool wrap, int dim, lang::Error error) {
  const std::array operands{Operand(index), Operand(size, DType::Int64)};
  try {
    return run({.primitive = Primitive::CheckIndex, .wrap = wrap}, operands,
               ResultType{ir::contiguous_layout(index.sizes()), DType::Int64}, index.device());
  } catch (const runtime::CheckFailure& failure) {
    lang::raise(error, "index {} is out of bounds for dimension {} with size {}", failure.index, dim, describe(size));
  }
}

Tensor checked_index(const Tensor& index, const Size& size, bool wrap, int dim) {
  return checked_index(index, size, wrap, dim, lang::Error::IndexError);
}

}  // namespace weft::frontend
