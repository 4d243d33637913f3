// Ops that copy elements to new places: repeats, flips, rolls, triangles and padding.
#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/indexing/lookup.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/window.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

Tensor roll(const Tensor& x, int dim, const Size& shift);

void repeat_backward(Backward& b);

const GradientRule kFlip{"FlipBackward0", [](Backward& b) { b.set(0, flip(b.grad(), b.dims(0))); }};
const GradientRule kRoll{"RollBackward0", [](Backward& b) { b.set(0, roll(b.grad(), b.dims(0)[0], -b.size(1))); }};
const GradientRule kRepeat{"RepeatBackward0", repeat_backward};

Tensor flattened(const Tensor& x) { return reshape(x, {x.element_count()}); }

Tensor roll(const Tensor& x, int dim, const Size& shift) {
  const Size size = max(x.size(dim), 1);
  const Tensor index = remainder(iota(x.size(dim), x.device()) - modulo(shift, size), size);
  Tensor y = run_gather(x, Lookup::along(x, dim, index));
  if (Recording recording{kRoll, {x}}) recording.keep(DimensionList{dim}).keep(Scalar(modulo(shift, size))).finish(y);
  return y;
}

Tensor roll_op(const OpArguments& a) {
  Tensor x = a.tensor(0);
  const Sizes shifts = a.sizes(1);
  const Sizes dims = a.given(2) ? a.sizes(2) : Sizes();
  if (dims.empty() && shifts.size() == 1) return reshape(roll(flattened(x), 0, shifts[0]), x.sizes());
  if (shifts.empty() || shifts.size() != dims.size()) {
    raise(Error::RuntimeError, "shifts and dimensions must align. shifts: {}, dims: {}", shifts.size(), dims.size());
  }
  if (x.rank() == 0) raise(Error::IndexError, "roll() got a dimension, but the tensor has none");
  for (size_t i = 0; i < dims.size(); ++i) x = roll(x, wrap_dim(specialize(dims[i], "a dimension"), x.rank()), shifts[i]);
  return x;
}

// One dimension at a time, since splitting them all at once could pass the limit on dimensions.
void repeat_backward(Backward& b) {
  const Sizes counts = b.sizes(0);
  Sizes target = b.input_sizes(0);
  target.insert(target.begin(), counts.size() - target.size(), 1);
  Tensor grad = b.grad();
  for (int dim = 0; dim < grad.rank(); ++dim) {
    if (known(equal(counts[dim], 1))) continue;
    Sizes sizes = grad.sizes();
    sizes[dim] = target[dim];
    const Size outside = ir::element_count(Sizes(sizes.begin(), sizes.begin() + dim));
    const Size inside = ir::element_count(Sizes(sizes.begin() + dim, sizes.end()));
    grad = reshape(sum(reshape(grad, {outside, counts[dim], inside}), {1}), sizes);
  }
  b.set(0, reshape(grad, b.input_sizes(0)));
}

Tensor repeat(const Tensor& x, const Sizes& counts) {
  const int added = static_cast<int>(counts.size()) - x.rank();
  if (added < 0)
    raise(Error::RuntimeError, "Number of dimensions of repeat dims can not be smaller than number of dimensions of tensor");
  Sizes sizes;
  Layout tiles{{}, {}, x.layout().offset};
  const auto append = [&](const Size& size, const Size& stride) {
    if (known(equal(size, 1))) return;
    tiles.sizes.push_back(size);
    tiles.strides.push_back(stride);
  };
  for (int dim = 0; dim < std::ssize(counts); ++dim) {
    if (!expect(counts[dim] >= 0)) raise(Error::RuntimeError, "repeat() got a negative count in {}", describe(counts));
    append(counts[dim], 0);
    if (dim >= added) append(x.size(dim - added), x.strides()[dim - added]);
    sizes.push_back(dim < added ? counts[dim] : counts[dim] * x.size(dim - added));
  }
  Tensor y = allocate(sizes, x.dtype(), x.device());
  const Operand source(x, tiles);
  run_into({.primitive = Primitive::Write}, std::span(&source, 1), {y, ir::contiguous_layout(tiles.sizes)});
  if (Recording recording{kRepeat, {x}}) recording.keep(counts).finish(y);
  return y;
}

Tensor tile_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  Sizes counts = a.sizes(spread_or_named(a, 1));
  while (std::ssize(counts) < x.rank()) counts.insert(counts.begin(), Size(1));
  return repeat(x, counts);
}

// Position i, `counts[i]` times. Each end of a stretch leaves a mark, and a position is the number of marks so far.
Tensor repeated_positions(const Tensor& counts, const std::optional<Size>& output_size) {
  if (counts.rank() != 1) raise(Error::RuntimeError, "repeats must be 0-dim or 1-dim tensor");
  if (!runtime::is_integer(counts.dtype())) raise(Error::NotImplementedError, "repeats has to be a tensor of integers");
  if (!check_all(ge(counts, 0))) raise(Error::RuntimeError, "repeats can not be negative");
  const Tensor counted = sum(counts, {0});
  const Size total = output_size ? *output_size : read_count(counted);
  if (output_size && !(expect(total >= 0) && check_all(eq(counted, total)))) {
    raise(Error::RuntimeError, "repeat_interleave: output_size is {}, which is not the sum of repeats", describe(total));
  }
  const Tensor ends = checked_index(cumsum(counts, 0), total + 1, false, 0);
  const Tensor ones = full(ends.sizes(), 1, DType::Int64, ends.device());
  const Tensor marks = index_add(zeros({total + 1}, DType::Int64, ends.device()), 0, ends, ones);
  return checked_index(cumsum(narrow(marks, 0, 0, total), 0), counts.size(0), false, 0);
}

Tensor repeat_each(const Tensor& x, int dim, const Size& count) {
  if (!expect(count >= 0)) raise(Error::RuntimeError, "Repeats must be non-negative");
  Sizes sizes = x.sizes();
  sizes[dim] *= count;
  Sizes counts(x.rank() + 1, 1);
  counts[dim + 1] = count;
  return reshape(repeat(unsqueeze(x, dim + 1), counts), sizes);
}

Tensor repeat_interleave_op(const OpArguments& a) {
  const std::optional<Size> output_size = a.given(3) ? std::optional(a.size_at(3)) : std::nullopt;
  Tensor x = a.tensor(0);
  if (!a.given(1)) return convert(repeated_positions(x, output_size), x.dtype());
  if (!a.given(2) || x.rank() == 0) x = flattened(x);
  const int dim = a.given(2) ? a.dim(2, x.rank()) : 0;
  if (!is_tensor(a[1])) {
    const Size count = a.size_at(1);
    if (output_size && !expect(equal(*output_size, count * x.size(dim)))) {
      raise(Error::RuntimeError, "repeat_interleave: output_size is {}, but the result has {}", describe(*output_size),
            describe(count * x.size(dim)));
    }
    return repeat_each(x, dim, count);
  }
  const Tensor counts = expand(a.tensor(1), {x.size(dim)});
  return index_select(x, dim, repeated_positions(counts, output_size));
}

template <bool kLower>
Tensor triangle(const Tensor& x, const Size& offset) {
  static constexpr GradientRule kRule{kLower ? "TrilBackward0" : "TriuBackward0",
                                      [](Backward& b) { b.set(0, triangle<kLower>(b.grad(), b.size(0))); }};
  const Tensor above = iota(x.size(-1), x.device()) - unsqueeze(iota(x.size(-2), x.device()), 1);
  Tensor y = contiguous(where(kLower ? le(above, offset) : ge(above, offset), alias(x), zeros({}, x.dtype(), x.device())));
  if (Recording recording{kRule, {x}}) recording.keep(Scalar(offset)).finish(y);
  return y;
}

template <bool kLower>
Tensor triangle_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.rank() < 2) raise(Error::RuntimeError, "{}: input tensor must have at least 2 dimensions", a.callee().name());
  return triangle<kLower>(x, a.size_at(1));
}

// `amounts` holds the padding before and after each dimension, from the last. Negative padding crops.
Tensor pad_with_constant(Tensor x, const Sizes& amounts, const Scalar& value) {
  check_fits(value, x.dtype());
  Sizes sizes = x.sizes();
  Sizes starts(sizes.size());
  for (size_t i = 0; i < amounts.size(); i += 2) {
    const int dim = x.rank() - 1 - static_cast<int>(i / 2);
    const Size cut_before = max(-amounts[i], 0);
    const Size kept = sizes[dim] - cut_before - max(-amounts[i + 1], 0);
    if (!expect(kept >= 0)) raise(Error::RuntimeError, "pad(): {} crops more than dimension {} holds", describe(amounts), dim);
    if (!kept.same(sizes[dim])) x = narrow(x, dim, cut_before, kept);
    starts[dim] = max(amounts[i], 0);
    sizes[dim] += amounts[i] + amounts[i + 1];
  }
  Layout window = ir::contiguous_layout(sizes);
  for (int dim = 0; dim < x.rank(); ++dim) narrow_layout(window, dim, starts[dim], x.size(dim));
  return surround(x, sizes, window, value);
}

Tensor pad_from_edges(const Tensor& x, int dim, const Size& before, const Size& after, const std::string& mode) {
  const Size size = x.size(dim);
  const Size most = max(before, after);
  const Condition fits = mode == "reflect"    ? most < size
                         : mode == "circular" ? most <= size + min(min(before, after), 0)
                                              : Condition(true);
  if (!expect(fits && size > 0 && size + before + after > 0)) {
    raise(Error::RuntimeError, "pad(): {} padding ({}, {}) does not fit dimension {} of {}", mode, describe(before),
          describe(after), dim, describe(x.sizes()));
  }
  const Tensor at = iota(size + before + after, x.device()) - before;
  if (mode == "circular") {
    // What wraps around is what cropping has left.
    const Size first = max(-before, 0);
    return index_select(x, dim, remainder(at - first, max(size - first - max(-after, 0), 1)) + first);
  }
  const Tensor reflected = mode == "reflect" ? Tensor(size - 1) - abs(abs(at) - (size - 1)) : at;
  return index_select(x, dim, minimum(maximum(reflected, 0), size - 1));
}

Tensor pad_op(const OpArguments& a) {
  Tensor x = a.tensor(0);
  const Sizes amounts = a.sizes(1);
  const std::string& mode = a.text(2);
  if (amounts.size() % 2 != 0 || std::ssize(amounts) / 2 > x.rank()) {
    raise(Error::RuntimeError, "pad() takes two amounts for each of at most {} dimensions, but got {}", x.rank(),
          describe(amounts));
  }
  if (mode == "constant") return pad_with_constant(x, amounts, a.given(3) ? a.scalar(3) : Scalar(0));
  if (mode != "reflect" && mode != "replicate" && mode != "circular")
    raise(Error::NotImplementedError, "Unrecognised padding mode {}", mode);
  if (a.given(3) && !expect(!a.scalar(3).as_condition()))
    raise(Error::RuntimeError, "Padding mode \"{}\" doesn't take in value argument", mode);
  for (size_t i = 0; i < amounts.size(); i += 2) {
    x = pad_from_edges(x, x.rank() - 1 - static_cast<int>(i / 2), amounts[i], amounts[i + 1], mode);
  }
  return x;
}

}  // namespace

// A gather, because strides are never negative.
Tensor flip(const Tensor& x, const DimensionList& dims) {
  if (x.rank() == 0 || dims.empty()) return clone(x);
  Lookup lookup = Lookup::whole(x);
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (std::find(dims.begin(), dims.end(), dim) == dims.end()) continue;
    lookup.index_along(dim, Tensor(x.size(dim) - 1) - iota(x.size(dim), x.device()));
  }
  Tensor y = run_gather(x, lookup, dense_like(x.layout()));
  if (Recording recording{kFlip, {x}}) recording.keep(dims).finish(y);
  return y;
}

void define_rearranging(const OpTable& ops) {
  ops.add(kMethod, "repeat", "input, *counts, repeats=None",
          [](const OpArguments& a) { return repeat(a.tensor(0), a.sizes(spread_or_named(a, 1))); });
  ops.add(kCommon, "tile", "input, *counts, dims=None", tile_op);
  ops.add(kCommon, "repeat_interleave", "input, repeats=None, dim|axis=None, *, output_size=None", repeat_interleave_op);
  ops.add(kCommon, "flip", "input, *which, dims=None", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return flip(x, a.dims(spread_or_named(a, 1), x.rank()));
  });
  ops.add(kCommon, "roll", "input, shifts, dims=None", roll_op);
  ops.add(kAllForms, "tril", "input, diagonal=0", triangle_op<true>);
  ops.add(kAllForms, "triu", "input, diagonal=0", triangle_op<false>);
  ops.add(kFunctional, "pad", "input, pad, mode='constant', value=None", pad_op);
}

}  // namespace weft::frontend
