// Splitting and joining. Each is one node on the tape, and the other's gradient.
#include "frontend/ops/shapes/pieces.h"

#include <algorithm>

#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/window.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

constexpr const char* kUse = "a number of pieces";

int kept_dim(const Backward& b) { return b.dims(0)[0]; }

Tensors output_gradients(const Backward& b) {
  Tensors gradients;
  for (int i = 0; i < b.output_count(); ++i) gradients.push_back(b.grad(i));
  return gradients;
}

void split_backward(Backward& b) { b.set(0, cat(output_gradients(b), kept_dim(b))); }

void cat_backward(Backward& b) {
  const Tensor grad = b.grad();
  const Sizes lengths = b.sizes(1);
  Size start = 0;
  for (int i = 0; i < b.input_count(); start += lengths[i++]) {
    if (b.needs(i)) b.set(i, reshape(narrow(grad, kept_dim(b), start, lengths[i]), b.input_sizes(i)));
  }
}

const GradientRule kSplit{"SplitBackward0", split_backward};
const GradientRule kSplitWithSizes{"SplitWithSizesBackward0", split_backward};
const GradientRule kUnbind{"UnbindBackward0", [](Backward& b) { b.set(0, stack(output_gradients(b), kept_dim(b))); }};
const GradientRule kCat{"CatBackward0", cat_backward};
const GradientRule kStack{"StackBackward0", cat_backward};

Tensors split_by_lengths(const Tensor& x, int dim, const Sizes& lengths, const GradientRule& rule) {
  Tensors pieces;
  Size start = 0;
  for (const Size& length : lengths) {
    Layout layout = x.layout();
    narrow_layout(layout, dim, start, length);
    pieces.push_back(make_view(x, std::move(layout)));
    start += length;
  }
  if (Recording recording{rule, {x}}; recording && !pieces.empty()) recording.keep(DimensionList{dim}).finish(pieces);
  return pieces;
}

Size ceil_divide(const Size& a, const Size& b) {
  const std::optional<Size> exact = exact_quotient(a, b);
  return exact ? *exact : ir::floor_divide(a - 1, b) + 1;
}

// `count` pieces of `length`, of which the last takes what is left.
Value split_evenly(const Tensor& x, int dim, const Size& length, const Size& count) {
  Sizes lengths(specialize(count, kUse), length);
  lengths.back() = x.size(dim) - length * (lengths.size() - 1);
  return to_tuple(split_by_lengths(x, dim, lengths, kSplit));
}

int split_dim(const OpArguments& a, const Tensor& x) {
  if (x.rank() == 0) raise(Error::RuntimeError, "{} expects at least a 1-dimensional tensor", a.callee().name());
  return a.dim(2, x.rank());
}

Value split_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const int dim = split_dim(a, x);
  const Size size = x.size(dim);
  if (!sequence_items(a[1])) {
    const Size length = a.size_at(1);
    if (!expect(length > 0 || (equal(length, 0) && equal(size, 0)))) {
      raise(Error::RuntimeError, "split expects a positive split_size, but got {}", describe(length));
    }
    return split_evenly(x, dim, length, max(ceil_divide(size, max(length, 1)), 1));
  }
  const Sizes lengths = a.sizes(1);
  Size total = 0;
  for (const Size& length : lengths) {
    if (!expect(length >= 0)) raise(Error::RuntimeError, "split expects non-negative sizes, but got {}", describe(lengths));
    total += length;
  }
  if (!expect(equal(total, size))) {
    raise(
        Error::RuntimeError,
        "split_with_sizes expects split_sizes to sum exactly to {} (input tensor's size at dimension {}), but got split_sizes={}",
        describe(size), dim, describe(lengths));
  }
  return to_tuple(split_by_lengths(x, dim, lengths, kSplitWithSizes));
}

Value chunk_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const int dim = split_dim(a, x);
  const int64_t chunks = a.integer(1);
  if (chunks <= 0) raise(Error::RuntimeError, "chunk expects `chunks` to be greater than 0, got: {}", chunks);
  const Size size = x.size(dim);
  const Size length = ceil_divide(size, chunks);
  if (known(equal(length * chunks, size))) return split_evenly(x, dim, length, chunks);
  const Size count = ir::select(equal(size, 0), chunks, ceil_divide(size, max(length, 1)));
  // A size from data is taken to fill every chunk. Where it does not, the call is interpreted.
  return split_evenly(x, dim, length, ir::depends_on_data(count) && expect(equal(count, chunks)) ? Size(chunks) : count);
}

// Writes each part, `lengths[i]` long, into a new tensor. A part that lacks the dimension `dim` gains it.
Tensor join(std::span<const Tensor> parts, Sizes sizes, int dim, const Sizes& lengths, const GradientRule& rule) {
  DType dtype = parts[0].dtype();
  sizes[dim] = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].dtype() != dtype) dtype = promote_types(dtype, parts[i].dtype());
    sizes[dim] += lengths[i];
  }
  Tensor whole = allocate(sizes, dtype, common_device(parts));
  Size start = 0;
  for (size_t i = 0; i < parts.size(); start += lengths[i++]) {
    if (known(equal(lengths[i], 0))) continue;
    Layout place = whole.layout();
    if (parts[i].rank() < whole.rank()) {
      select_layout(place, dim, start);
    } else {
      narrow_layout(place, dim, start, lengths[i]);
    }
    // The sizes are known to be equal, but may be spelled differently, and must not be taken for a broadcast.
    place.sizes = parts[i].sizes();
    run_write({whole, std::move(place)}, parts[i]);
  }
  if (Recording recording{rule, parts}) recording.keep(DimensionList{dim}).keep(lengths).finish(whole);
  return whole;
}

bool sizes_match(const Tensor& a, const Tensor& b, int except) {
  bool match = a.rank() == b.rank();
  for (int dim = 0; match && dim < a.rank(); ++dim) match = dim == except || expect(equal(a.size(dim), b.size(dim)));
  return match;
}

// `cat` passes over a part of shape [0], whatever the others' shapes.
const Tensor& widest(std::span<const Tensor> parts) {
  return *std::max_element(parts.begin(), parts.end(), [](const Tensor& a, const Tensor& b) { return a.rank() < b.rank(); });
}

Tensors parts_of(const OpArguments& a, Error error) {
  Tensors parts = a.tensors(0);
  if (parts.empty()) raise(error, "{}() expects a non-empty list of Tensors", a.callee().name());
  return parts;
}

Tensor cat_op(const OpArguments& a) {
  const Tensors parts = parts_of(a, Error::ValueError);
  const auto has_no_shape = [](const Tensor& part) { return part.rank() == 1 && known(equal(part.size(0), 0)); };
  return cat(parts, std::ranges::all_of(parts, has_no_shape) ? 0 : a.dim(1, widest(parts).rank()));
}

Tensor stack_op(const OpArguments& a) {
  const Tensors parts = parts_of(a, Error::RuntimeError);
  for (size_t i = 1; i < parts.size(); ++i) {
    if (sizes_match(parts[0], parts[i], -1)) continue;
    raise(Error::RuntimeError, "stack expects each tensor to be equal size, but got {} at entry 0 and {} at entry {}",
          describe(parts[0].sizes()), describe(parts[i].sizes()), i);
  }
  return stack(parts, a.dim(1, parts[0].rank() + 1));
}

}  // namespace

Tensors unbind(const Tensor& x, int dim) {
  Tensors pieces(specialize(x.size(dim), kUse));
  for (size_t i = 0; i < pieces.size(); ++i) {
    Layout layout = x.layout();
    select_layout(layout, dim, i);
    pieces[i] = make_view(x, std::move(layout));
  }
  if (Recording recording{kUnbind, {x}}; recording && !pieces.empty()) recording.keep(DimensionList{dim}).finish(pieces);
  return pieces;
}

Tensor cat(std::span<const Tensor> parts, int dim) {
  const Tensor& model = widest(parts);
  Sizes lengths;
  for (const Tensor& part : parts) {
    if (part.rank() == 0)
      raise(Error::RuntimeError, "zero-dimensional tensor (at position {}) cannot be concatenated", lengths.size());
    const bool passed_over = part.rank() == 1 && model.rank() > 1 && expect(equal(part.size(0), 0));
    if (!passed_over && !sizes_match(model, part, dim)) {
      raise(Error::RuntimeError,
            "Sizes of tensors must match except in dimension {}. Expected {} but got {} for tensor number {} in the list.", dim,
            describe(model.sizes()), describe(part.sizes()), lengths.size());
    }
    lengths.push_back(passed_over ? Size(0) : part.size(dim));
  }
  return join(parts, model.sizes(), dim, lengths, kCat);
}

Tensor stack(std::span<const Tensor> parts, int dim) {
  Sizes sizes = parts[0].sizes();
  sizes.insert(sizes.begin() + dim, Size(1));
  return join(parts, std::move(sizes), dim, Sizes(parts.size(), 1), kStack);
}

void define_pieces(const OpTable& ops) {
  ops.add(kFunction, "split", "tensor, split_size_or_sections, dim=0", split_op);
  ops.add(kMethod, "split", "input, split_size, dim=0", split_op);
  ops.add(kCommon, "split_with_sizes", "input, split_sizes, dim=0", split_op);
  ops.add(kCommon, "chunk", "input, chunks, dim|axis=0", chunk_op);
  ops.add(kCommon, "unbind", "input, dim|axis=0", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    if (x.rank() == 0) raise(Error::IndexError, "unbind() cannot be applied to a 0-dim tensor.");
    return to_tuple(unbind(x, a.dim(1, x.rank())));
  });
  ops.add(kFunction, "cat concat concatenate", "tensors, dim|axis=0", cat_op);
  ops.add(kFunction, "stack", "tensors, dim|axis=0", stack_op);
}

}  // namespace weft::frontend
