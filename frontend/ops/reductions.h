// Differentiable reductions and scans. Dimensions are positions, already wrapped; an empty list reduces nothing.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

DimensionList all_dims(const Tensor& x);

// Bools and integers are summed as int64.
Tensor sum(const Tensor& x, const DimensionList& dims, bool keepdim = false);
Tensor mean(const Tensor& x, const DimensionList& dims, bool keepdim = false);
Tensor amax(const Tensor& x, const DimensionList& dims, bool keepdim = false);
Tensor any(const Tensor& x, const DimensionList& dims, bool keepdim = false);
Tensor all(const Tensor& x, const DimensionList& dims, bool keepdim = false);
Tensor argmax(const Tensor& x, int dim, bool keepdim = false);
Tensor cumsum(const Tensor& x, int dim);

// Undoes a broadcast from `sizes`. `x` itself where there was none.
Tensor sum_to_size(const Tensor& x, const Sizes& sizes);

}  // namespace weft::frontend
