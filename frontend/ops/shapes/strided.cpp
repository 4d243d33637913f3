// Views that treat a tensor as raw memory: any strides, overlapping windows, and the same bits as another dtype.
#include "frontend/ops/shapes/strided.h"

#include "frontend/autograd/gradient.h"
#include "frontend/ops/creation.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/tensor_recorder.h"
#include "ir/graph/graph.h"

namespace weft::frontend {
namespace {

// One past the last element of its storage that `layout` reaches, or 0 where it has none.
Size end_of(const Layout& layout) {
  Size end = layout.offset + 1;
  for (int dim = 0; dim < layout.rank(); ++dim) end += (layout.sizes[dim] - 1) * layout.strides[dim];
  return ir::select(equal(ir::element_count(layout.sizes), 0), 0, end);
}

// Each element's place in the storage, row-major.
Tensor storage_positions(const Layout& layout, Device device) {
  Tensor positions = full({}, layout.offset, DType::Int64, device);
  for (int dim = 0; dim < layout.rank(); ++dim) {
    positions = unsqueeze(positions, dim) + iota(layout.sizes[dim], device) * layout.strides[dim];
  }
  return reshape(positions, {positions.element_count()});
}

// The view may show an element many times, so its gradient is summed in a stand-in for the storage.
void as_strided_backward(Backward& b) {
  const Tensor grad = b.grad();
  const Layout input{b.input_sizes(0), b.sizes(0), b.size(1)};
  const Layout output{grad.sizes(), b.sizes(2), b.size(3)};
  const Tensor blank = zeros({max(end_of(input), end_of(output))}, grad.dtype(), grad.device());
  const Tensor sums = index_add(blank, 0, storage_positions(output, grad.device()), reshape(grad, {grad.element_count()}));
  b.set(0, reshape(index_select(sums, 0, storage_positions(input, grad.device())), input.sizes));
}

const GradientRule kAsStrided{"AsStridedBackward0", as_strided_backward};

// A trace knows only the memory that the tensors in it cover, so a view that reaches further is left to the interpreter.
void check_within_storage(const Tensor& x, const Layout& layout) {
  bool valid = layout.sizes.size() == layout.strides.size() && layout.rank() <= kMaxRank && expect(layout.offset >= 0);
  for (int dim = 0; valid && dim < layout.rank(); ++dim) valid = expect(layout.sizes[dim] >= 0 && layout.strides[dim] >= 0);
  if (!valid) {
    raise(Error::RuntimeError, "as_strided(): invalid sizes {}, strides {} or storage offset {}", describe(layout.sizes),
          describe(layout.strides), describe(layout.offset));
  }
  const Storage& storage = *x.geometry().storage;
  if (storage.device.type == DeviceType::Meta) return;
  if (tensor_recorder != nullptr) {
    const Layout& known = storage.traced->layout;
    const Size& origin = storage.traced_origin;
    if (ir::dense_order(known) && expect(layout.offset >= origin && end_of(layout) <= origin + end_of(known))) return;
    tensor_recorder->break_for_data("as_strided beyond its tensor");
  }
  const size_t available = storage.memory.size() / size_of(x.dtype());
  if (!expect(end_of(layout) <= available)) {
    raise(Error::RuntimeError, "as_strided(): sizes {}, strides {} and storage offset {} are out of bounds for {} elements",
          describe(layout.sizes), describe(layout.strides), describe(layout.offset), available);
  }
}

Tensor as_strided_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Layout layout{a.sizes(1), a.sizes(2), a.given(3) ? a.size_at(3) : x.layout().offset};
  check_within_storage(x, layout);
  Tensor y = make_view(x, layout);
  if (records_gradient({&x, 1}) && !ir::dense_order(x.layout())) {
    raise(Error::NotImplementedError, "as_strided() has a gradient only for a tensor with no gaps and no overlap");
  }
  record_as_strided(x, y);
  return y;
}

Layout unfolded(Layout layout, int dim, const Size& length, const Size& step) {
  layout.sizes[dim] = ir::floor_divide(layout.sizes[dim] - length, step) + 1;
  layout.sizes.push_back(length);
  layout.strides.push_back(Size(layout.strides[dim]));
  layout.strides[dim] *= step;
  return layout;
}

const GradientRule kUnfold{"UnfoldBackward0", as_strided_backward};

Tensor unfold_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.rank() == 0) raise(Error::NotImplementedError, "unfold() of a 0-dim tensor is not supported");
  const int dim = a.dim(1, x.rank());
  const Size length = a.size_at(2);
  const Size step = a.size_at(3);
  if (!expect(length >= 0 && length <= x.size(dim) && step > 0)) {
    raise(Error::RuntimeError, "unfold() needs a size from 0 to {} and a positive step, but got {} and {}", describe(x.size(dim)),
          describe(length), describe(step));
  }
  Tensor y = make_view(x, unfolded(x.layout(), dim, length, step));
  if (Recording recording{kUnfold, {x}}) {
    const Layout dense = ir::contiguous_layout(x.sizes());
    recording.keep(dense.strides).keep(Scalar(0)).keep(unfolded(dense, dim, length, step).strides).keep(Scalar(0)).finish(y);
  }
  return y;
}

// `layout` over elements of `to` bytes in place of `from`, or nothing where those would not line up.
std::optional<Layout> rescaled(Layout layout, int64_t from, int64_t to) {
  if (from == to) return layout;
  if (layout.rank() == 0 || !expect(equal(layout.strides.back(), 1))) return std::nullopt;
  bool lines_up = true;
  const auto rescale = [&](Size& count) {
    lines_up = lines_up && expect(equal(modulo(count * from, to), 0));
    count = ir::floor_divide(count * from, to);
  };
  rescale(layout.sizes.back());
  rescale(layout.offset);
  for (int dim = 0; dim + 1 < layout.rank(); ++dim) rescale(layout.strides[dim]);
  return lines_up ? std::optional(layout) : std::nullopt;
}

}  // namespace

void record_as_strided(const Tensor& x, const Tensor& view) {
  if (Recording recording{kAsStrided, {x}}) {
    recording.keep(x.strides()).keep(Scalar(x.layout().offset)).keep(view.strides()).keep(Scalar(view.layout().offset));
    recording.finish(view);
  }
}

Tensor view_as_dtype(const Tensor& x, DType dtype) {
  if (dtype == x.dtype()) return alias(x);
  // Kernels rely on a bool being 0 or 1.
  if (dtype == DType::Bool || x.dtype() == DType::Bool) raise(Error::NotImplementedError, "view(dtype) does not support bool");
  const auto width = static_cast<int64_t>(size_of(dtype));
  const std::optional<Layout> layout = rescaled(x.layout(), static_cast<int64_t>(size_of(x.dtype())), width);
  if (!layout || reinterpret_cast<intptr_t>(x.geometry().storage->memory.data()) % width != 0) {
    raise(Error::RuntimeError, "the elements of a {} tensor with sizes {} and strides {} do not line up as {}",
          name_of(x.dtype()), describe(x.sizes()), describe(x.strides()), name_of(dtype));
  }
  // A graph's buffers have one dtype each.
  if (tensor_recorder != nullptr) tensor_recorder->break_for_data("a view as another dtype");
  return Tensor::with_geometry({x.geometry().storage, *layout, dtype});
}

void define_strided_views(const OpTable& ops) {
  ops.add(kCommon, "as_strided", "input, size, stride, storage_offset=None", as_strided_op);
  ops.add(kMethod, "unfold", "input, dimension, size, step", unfold_op);
}

}  // namespace weft::frontend
