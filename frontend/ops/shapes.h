// Differentiable ops that rearrange, split, join and copy. Dimensions are positions, already wrapped.
#pragma once

#include <span>

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// A view where the strides allow one, else a copy. No size is -1.
Tensor reshape(const Tensor& x, const Sizes& sizes);
Tensor permute(const Tensor& x, const DimensionList& order);
Tensor transpose(const Tensor& x, int first, int second);
Tensor expand(const Tensor& x, const Sizes& sizes);
Tensor unsqueeze(const Tensor& x, int dim);
// That dimension has size 1.
Tensor squeeze(const Tensor& x, int dim);
// These two take positions that are in range.
Tensor narrow(const Tensor& x, int dim, const Size& start, const Size& length);
Tensor select(const Tensor& x, int dim, const Size& index);
Tensor diagonal(const Tensor& x, int first, int second);

Tensor cat(std::span<const Tensor> parts, int dim);
Tensor flip(const Tensor& x, const DimensionList& dims);

// Dimensions keep their order in memory.
Tensor clone(const Tensor& x);
// `x` itself where it is contiguous.
Tensor contiguous(const Tensor& x);
// `x` itself where it is there already.
Tensor to_device(const Tensor& x, Device device);

}  // namespace weft::frontend
