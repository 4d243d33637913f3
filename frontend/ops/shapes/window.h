// Views of part of a tensor: slices, single positions and diagonals. They share one gradient, which is zero outside the part.
#pragma once

#include "frontend/autograd/gradient.h"

namespace weft::frontend {

// The view of `x` that `cut` makes of a layout with its sizes. No element may appear twice. `rule` runs `window_backward`.
Tensor view_window(const Tensor& x, const GradientRule& rule, absl::FunctionRef<Layout(Layout)> cut);
void window_backward(Backward& b);

inline constexpr GradientRule kSliceRule{"SliceBackward0", window_backward};
inline constexpr GradientRule kSelectRule{"SelectBackward0", window_backward};
inline constexpr GradientRule kAliasRule{"AliasBackward0", [](Backward& b) { b.set(0, b.grad()); }};

// A new tensor of `sizes` that holds `part` at `window`, a cut of its contiguous layout, and `background` elsewhere.
Tensor surround(const Tensor& part, const Sizes& sizes, const Layout& window, const Scalar& background = 0);

// Cuts, for positions that are in range.
void narrow_layout(Layout& layout, int dim, const Size& start, const Size& length);
void select_layout(Layout& layout, int dim, const Size& index);
void unsqueeze_layout(Layout& layout, int dim);

// A possibly negative index as a position below `size`, or an IndexError. Does not guard on its sign.
Size wrap_index(const Size& index, const Size& size, int dim);

}  // namespace weft::frontend
