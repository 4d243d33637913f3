// Views that reorder, add, drop, stretch or cut dimensions.
#include <algorithm>
#include <numeric>

#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/window.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

void permute_backward(Backward& b) {
  const DimensionList order = b.dims(0);
  DimensionList inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int>(i);
  b.set(0, permute(b.grad(), inverse));
}

void restore_sizes(Backward& b) { b.set(0, reshape(b.grad(), b.input_sizes(0))); }

const GradientRule kPermute{"PermuteBackward0", permute_backward};
const GradientRule kTranspose{"TransposeBackward0", permute_backward};
const GradientRule kMatrixTranspose{"TBackward0", permute_backward};
const GradientRule kExpand{"ExpandBackward0", [](Backward& b) { b.set(0, b.grad()); }};
const GradientRule kUnsqueeze{"UnsqueezeBackward0", restore_sizes};
const GradientRule kSqueezeAll{"SqueezeBackward0", restore_sizes};
const GradientRule kSqueezeOne{"SqueezeBackward1", restore_sizes};
const GradientRule kSqueezeSome{"SqueezeBackward2", restore_sizes};
const GradientRule kDiagonal{"DiagonalBackward0", window_backward};

Tensor view_with_rule(const Tensor& x, Layout layout, const GradientRule& rule) {
  Tensor y = make_view(x, std::move(layout));
  if (Recording recording{rule, {x}}) recording.finish(y);
  return y;
}

DimensionList identity_order(int rank) {
  DimensionList order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Tensor permute_with_rule(const Tensor& x, const DimensionList& order, const GradientRule& rule) {
  const Layout& from = x.layout();
  Layout layout{{}, {}, from.offset};
  for (const int dim : order) {
    layout.sizes.push_back(from.sizes[dim]);
    layout.strides.push_back(from.strides[dim]);
  }
  Tensor y = make_view(x, std::move(layout));
  if (Recording recording{rule, {x}}) recording.keep(order).finish(y);
  return y;
}

Tensor reverse_dims(const Tensor& x, const GradientRule& rule) {
  DimensionList order = identity_order(x.rank());
  std::reverse(order.begin(), order.end());
  return permute_with_rule(x, order, rule);
}

Tensor transpose_matrices(const Tensor& x) {
  if (x.rank() == 1)
    raise(Error::RuntimeError, "tensor.mT is only supported on matrices or batches of matrices. Got 1-D tensor.");
  return x.rank() == 0 ? transpose(x, 0, 0) : transpose(x, x.rank() - 2, x.rank() - 1);
}

Tensor t_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.rank() > 2) raise(Error::RuntimeError, "t() expects a tensor with <= 2 dimensions, but self is {}D", x.rank());
  return reverse_dims(x, kMatrixTranspose);
}

Tensor transpose_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  return transpose(x, a.dim(1, x.rank()), a.dim(2, x.rank()));
}

Tensor permute_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const DimensionList order = a.dims(spread_or_named(a, 1), x.rank());
  if (std::ssize(order) != x.rank()) {
    raise(Error::RuntimeError, "permute(): the tensor has {} dimensions, but the order names {}", x.rank(), order.size());
  }
  return permute(x, order);
}

Tensor movedim_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const DimensionList sources = a.dims(1, x.rank());
  const DimensionList destinations = a.dims(2, x.rank());
  if (sources.size() != destinations.size()) {
    raise(Error::RuntimeError, "movedim(): source and destination must name the same number of dimensions");
  }
  DimensionList order(x.rank(), -1);
  for (size_t i = 0; i < sources.size() && x.rank() > 0; ++i) order[destinations[i]] = sources[i];
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (std::find(order.begin(), order.end(), dim) == order.end()) *std::find(order.begin(), order.end(), -1) = dim;
  }
  return permute(x, order);
}

Tensor unsqueeze_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  return unsqueeze(x, a.dim(1, x.rank() + 1));
}

// A size from data is taken not to be 1. Where it turns out to be, the call is interpreted.
bool is_one(const Size& size) { return ir::depends_on_data(size) ? !expect(!equal(size, 1)) : decide(equal(size, 1)); }

Tensor squeeze_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const bool all = a[1].as<lang::Tuple>().size() == 0 && !a.given(2);
  const DimensionList dims = all ? identity_order(x.rank()) : a.dims(spread_or_named(a, 1), x.rank());
  Layout layout = x.layout();
  for (int dim = x.rank() - 1; dim >= 0; --dim) {
    const bool named = std::find(dims.begin(), dims.end(), dim) != dims.end();
    if (named && is_one(x.size(dim))) select_layout(layout, dim, 0);
  }
  return view_with_rule(x, std::move(layout), all ? kSqueezeAll : dims.size() == 1 ? kSqueezeOne : kSqueezeSome);
}

Tensor expand_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  Sizes sizes = a.sizes(spread_or_named(a, 1));
  const int added = static_cast<int>(sizes.size()) - x.rank();
  if (added < 0 || sizes.size() > kMaxRank) {
    raise(Error::RuntimeError, "expand(): a tensor of shape {} needs from {} to {} dimensions, but got {}", describe(x.sizes()),
          x.rank(), kMaxRank, describe(sizes));
  }
  for (int dim = 0; dim < std::ssize(sizes); ++dim) {
    if (expect(sizes[dim] >= 0)) continue;
    if (dim < added || !expect(equal(sizes[dim], -1))) {
      raise(Error::RuntimeError, "expand(): the size {} is not allowed at dimension {}", describe(sizes[dim]), dim);
    }
    sizes[dim] = x.size(dim - added);
  }
  static_cast<void>(ir::element_count(sizes));  // refuses a shape that 64 bits cannot count
  return expand(x, sizes);
}

Value broadcast_tensors_op(const OpArguments& a) {
  Tensors tensors = a.tensors(0);
  Sizes sizes;
  for (const Tensor& x : tensors) sizes = broadcast_sizes(sizes, x.sizes());
  for (Tensor& x : tensors) x = expand(x, sizes);
  return to_tuple(tensors);
}

Value meshgrid_op(const OpArguments& a) {
  const lang::Tuple& given = a[0].as<lang::Tuple>();
  Tensors axes;
  for (const Value& item : sequence_items(given.size() == 1 ? given[0] : Value()).value_or(given.items())) {
    if (!is_tensor(item) || Tensor::from(item).rank() > 1) raise(Error::RuntimeError, "meshgrid() expects 0-D or 1-D tensors");
    axes.push_back(Tensor::from(item));
  }
  const std::string indexing = a.given(1) ? a.text(1) : "ij";
  if (indexing != "ij" && indexing != "xy")
    raise(Error::RuntimeError, "meshgrid(): indexing must be 'ij' or 'xy', not '{}'", indexing);
  const auto place = [&](size_t i) { return indexing == "xy" && axes.size() > 1 && i < 2 ? 1 - i : i; };
  Sizes sizes(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) sizes[place(i)] = axes[i].element_count();
  for (size_t i = 0; i < axes.size(); ++i) {
    Sizes alone(axes.size(), 1);
    alone[place(i)] = sizes[place(i)];
    axes[i] = expand(reshape(axes[i], alone), sizes);
  }
  return to_tuple(axes);
}

Tensor narrow_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.rank() == 0) raise(Error::RuntimeError, "narrow() cannot be applied to a 0-dim tensor.");
  const int dim = a.dim(1, x.rank());
  const Size size = x.size(dim);
  const Size given = a.size_at(2);
  const Size length = a.size_at(3);
  if (!expect(length >= 0)) raise(Error::RuntimeError, "narrow(): length must be non-negative.");
  if (!expect(given >= -size) || !expect(given <= size)) {
    raise(Error::IndexError, "start out of range (expected to be in range of [-{0}, {0}], but got {1})", describe(size),
          describe(given));
  }
  const Size start = ir::select(given < 0, given + size, given);
  if (!expect(length <= size - start)) {
    raise(Error::RuntimeError, "start ({}) + length ({}) exceeds dimension size ({}).", describe(start), describe(length),
          describe(size));
  }
  return narrow(x, dim, start, length);
}

Tensor select_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.rank() == 0) raise(Error::IndexError, "select() cannot be applied to a 0-dim tensor.");
  const int dim = a.dim(1, x.rank());
  return select(x, dim, wrap_index(a.size_at(2), x.size(dim), dim));
}

Layout diagonal_layout(Layout layout, int first, int second, const Size& offset) {
  const Size down = min(max(-offset, 0), layout.sizes[first]);
  const Size right = min(max(offset, 0), layout.sizes[second]);
  layout.sizes.push_back(min(layout.sizes[first] - down, layout.sizes[second] - right));
  layout.strides.push_back(layout.strides[first] + layout.strides[second]);
  select_layout(layout, std::max(first, second), first > second ? down : right);
  select_layout(layout, std::min(first, second), first > second ? right : down);
  return layout;
}

Tensor offset_diagonal(const Tensor& x, int first, int second, const Size& offset) {
  if (first == second) raise(Error::RuntimeError, "diagonal dimensions cannot be identical {}, {}", first, second);
  return view_window(x, kDiagonal, [&](Layout layout) { return diagonal_layout(std::move(layout), first, second, offset); });
}

Tensor diag_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Size offset = a.size_at(1);
  if (x.rank() == 2) return clone(offset_diagonal(x, 0, 1, offset));
  if (x.rank() != 1) raise(Error::RuntimeError, "diag(): Supports 1D or 2D tensors. Got {}D", x.rank());
  const Sizes square(2, x.size(0) + max(offset, -offset));
  Layout window = diagonal_layout(ir::contiguous_layout(square), 0, 1, offset);
  window.sizes = x.sizes();
  return surround(x, square, window);
}

template <Tensor (*kView)(const OpArguments&)>
Value change_layout(const OpArguments& a) {
  become_view(a.tensor(0), kView(a));
  return a[0];
}

}  // namespace

Tensor permute(const Tensor& x, const DimensionList& order) { return permute_with_rule(x, order, kPermute); }

Tensor transpose(const Tensor& x, int first, int second) {
  DimensionList order = identity_order(x.rank());
  if (first != second) std::swap(order[first], order[second]);
  return permute_with_rule(x, order, kTranspose);
}

Tensor expand(const Tensor& x, const Sizes& sizes) { return view_with_rule(x, broadcast_layout(x.layout(), sizes), kExpand); }

Tensor unsqueeze(const Tensor& x, int dim) {
  Layout layout = x.layout();
  unsqueeze_layout(layout, dim);
  return view_with_rule(x, std::move(layout), kUnsqueeze);
}

Tensor squeeze(const Tensor& x, int dim) {
  Layout layout = x.layout();
  select_layout(layout, dim, 0);
  return view_with_rule(x, std::move(layout), kSqueezeOne);
}

Tensor narrow(const Tensor& x, int dim, const Size& start, const Size& length) {
  return view_window(x, kSliceRule, [&](Layout layout) {
    narrow_layout(layout, dim, start, length);
    return layout;
  });
}

Tensor select(const Tensor& x, int dim, const Size& index) {
  return view_window(x, kSelectRule, [&](Layout layout) {
    select_layout(layout, dim, index);
    return layout;
  });
}

Tensor diagonal(const Tensor& x, int first, int second) { return offset_diagonal(x, first, second, 0); }

void define_views(const OpTable& ops) {
  ops.add(kCommon, "t", "input", t_op);
  ops.add(kMethod, "t_", "input", change_layout<t_op>);
  ops.add(kCommon, "transpose swapdims swapaxes", "input, dim0|axis0, dim1|axis1", transpose_op);
  ops.add(kMethod, "transpose_ swapdims_ swapaxes_", "input, dim0|axis0, dim1|axis1", change_layout<transpose_op>);
  for (const char* name : {"T", "H"}) ops.property(name, [](const Tensor& x) { return reverse_dims(x, kPermute).value(); });
  for (const char* name : {"mT", "mH"}) ops.property(name, [](const Tensor& x) { return transpose_matrices(x).value(); });
  ops.property("real", [](const Tensor& x) { return x.value(); });
  ops.add(kCommon, "permute", "input, *order, dims=None", permute_op);
  ops.add(kCommon, "movedim moveaxis", "input, source, destination", movedim_op);

  ops.add(kCommon, "unsqueeze", "input, dim|axis", unsqueeze_op);
  ops.add(kMethod, "unsqueeze_", "input, dim|axis", change_layout<unsqueeze_op>);
  ops.add(kCommon, "squeeze", "input, *dims, dim|axis=None", squeeze_op);
  ops.add(kMethod, "squeeze_", "input, *dims, dim|axis=None", change_layout<squeeze_op>);

  ops.add(kMethod, "expand", "input, *sizes, size=None", expand_op);
  ops.add(kCommon, "broadcast_to", "input, *sizes, size=None", expand_op);
  ops.add(kMethod, "expand_as", "input, other", [](const OpArguments& a) { return expand(a.tensor(0), a.tensor(1).sizes()); });
  ops.add(kFunction, "broadcast_tensors", "*tensors", broadcast_tensors_op);
  ops.add(kFunction, "meshgrid", "*tensors, indexing=None", meshgrid_op);

  ops.add(kCommon, "narrow", "input, dim, start, length", narrow_op);
  ops.add(kCommon, "select", "input, dim, index", select_op);
  ops.add(kCommon, "diagonal", "input, offset=0, dim1=0, dim2=1", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return offset_diagonal(x, a.dim(2, x.rank()), a.dim(3, x.rank()), a.size_at(1));
  });
  ops.add(kCommon, "diag", "input, diagonal=0", diag_op);
}

}  // namespace weft::frontend
