// Differentiable reads and writes at positions that tensors give.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// `index` as int64 positions below `size`, or an IndexError. With `wrap`, negative ones count from the end.
Tensor checked_index(const Tensor& index, const Size& size, bool wrap, int dim);

// As PyTorch's ops of these names, for int64 indices that are known to be in range.
Tensor gather(const Tensor& x, int dim, const Tensor& index);
Tensor scatter_add(const Tensor& x, int dim, const Tensor& index, const Tensor& values);
Tensor index_select(const Tensor& x, int dim, const Tensor& index);
Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& values);

}  // namespace weft::frontend
