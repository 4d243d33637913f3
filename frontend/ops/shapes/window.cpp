// Views of part of a tensor, and the op that puts a part back among zeros. Each is the other's gradient.
#include "frontend/ops/shapes/window.h"

#include "frontend/ops/creation.h"
#include "frontend/ops/shapes.h"
#include "frontend/tensors/execute.h"
#include "lang/values/errors.h"

namespace weft::frontend {
namespace {

Recording& keep_window(Recording& recording, const Layout& window) {
  return recording.keep(window.sizes).keep(window.strides).keep(Scalar(window.offset));
}

Layout kept_window(const Backward& b) { return {b.sizes(0), b.sizes(1), b.size(2)}; }

void surround_backward(Backward& b) {
  b.set(0, view_window(contiguous(b.grad()), kSliceRule, [&](const Layout& whole) {
          Layout window = kept_window(b);
          window.offset += whole.offset;
          return window;
        }));
}

const GradientRule kSurround{"ConstantPadNdBackward0", surround_backward};

}  // namespace

Tensor view_window(const Tensor& x, const GradientRule& rule, absl::FunctionRef<Layout(Layout)> cut) {
  Tensor y = make_view(x, cut(x.layout()));
  if (Recording recording{rule, {x}}) keep_window(recording, cut(ir::contiguous_layout(x.sizes()))).finish(y);
  return y;
}

void window_backward(Backward& b) { b.set(0, surround(b.grad(), b.input_sizes(0), kept_window(b))); }

Tensor surround(const Tensor& part, const Sizes& sizes, const Layout& window, const Scalar& background) {
  Tensor whole = full(sizes, background, part.dtype(), part.device());
  run_write({whole, window}, part);
  if (Recording recording{kSurround, {part}}) keep_window(recording, window).finish(whole);
  return whole;
}

void narrow_layout(Layout& layout, int dim, const Size& start, const Size& length) {
  layout.offset += start * layout.strides[dim];
  layout.sizes[dim] = length;
}

void select_layout(Layout& layout, int dim, const Size& index) {
  layout.offset += index * layout.strides[dim];
  layout.sizes.erase(layout.sizes.begin() + dim);
  layout.strides.erase(layout.strides.begin() + dim);
}

void unsqueeze_layout(Layout& layout, int dim) {
  if (layout.rank() >= kMaxRank) lang::raise(lang::Error::RuntimeError, "a tensor has at most {} dimensions", kMaxRank);
  const Size stride = dim < layout.rank() ? layout.sizes[dim] * layout.strides[dim] : Size(1);
  layout.sizes.insert(layout.sizes.begin() + dim, Size(1));
  layout.strides.insert(layout.strides.begin() + dim, stride);
}

Size wrap_index(const Size& index, const Size& size, int dim) {
  if (!expect(index < size) || !expect(index >= -size)) {
    lang::raise(lang::Error::IndexError, "index {} is out of bounds for dimension {} with size {}", describe(index), dim,
                describe(size));
  }
  return known(index >= 0) ? index : ir::select(index < 0, index + size, index);
}

}  // namespace weft::frontend
