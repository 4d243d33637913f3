// Differentiable matrix products.
#pragma once

#include "frontend/ops/math.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {

Tensor matmul(const Tensor& a, const Tensor& b);

inline Tensor transpose_matrices(const Tensor& x) { return transpose(x, x.rank() - 2, x.rank() - 1); }
// Whether dimension `inner` lies inside `outer` in memory. Judged by hints, so it may steer speed only.
bool lies_inside(const Tensor& x, int inner, int outer);
inline bool is_column_major(const Tensor& x) { return lies_inside(x, x.rank() - 2, x.rank() - 1); }
// `x` itself where it has these sizes, which spares the tape a node.
inline Tensor expanded(const Tensor& x, const Sizes& sizes) { return ir::same(x.sizes(), sizes) ? x : expand(x, sizes); }
inline Tensor reshaped(const Tensor& x, const Sizes& sizes) { return ir::same(x.sizes(), sizes) ? x : reshape(x, sizes); }
// `x` broadcast to `sizes`. A symbolic size that is only guarded to be equal takes the form that `sizes` gives it.
inline Operand operand_sized(const Tensor& x, const Sizes& sizes) { return {x, broadcast_layout(x.layout(), sizes)}; }

// All but the last `count` sizes.
Sizes leading_sizes(const Tensor& x, int count);
Sizes followed_by(Sizes sizes, std::initializer_list<Size> more);

// Raises unless `a` and `b` share a dtype, and a's last dimension matches b's last but one.
void require_multipliable(const Tensor& a, const Tensor& b);

}  // namespace weft::frontend
