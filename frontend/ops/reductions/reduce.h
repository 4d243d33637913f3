// What reductions share, and those that other families build on.
#pragma once

#include "frontend/ops/math.h"
#include "frontend/ops/reductions.h"

namespace weft::frontend {

// How many elements each result is made from.
Size reduced_count(const Sizes& sizes, const DimensionList& dims);
// A fresh result that has size 1 along `dims`, without those dimensions unless `keepdim`. No view, and no history.
Tensor drop_reduced(const Tensor& kept, const DimensionList& dims, bool keepdim);
// In the rule of a reduction that kept its dimensions in slot 0: a result or its gradient, with the rank of the input.
Tensor with_reduced_dims(const Backward& b, const Tensor& result);

// The dimensions that an argument names. None, or an empty list, names all. A 0-d tensor has none.
DimensionList reduced_dims(const OpArguments& a, size_t index, const Tensor& x);
// The same for an argument that must be one number.
DimensionList single_dim(const OpArguments& a, size_t index, const Tensor& x);
// The first argument, converted to the dtype that argument `index` may name.
Tensor input_as(const OpArguments& a, size_t index);

Tensor amin(const Tensor& x, const DimensionList& dims, bool keepdim);
Tensor vector_norm(const Tensor& x, double order, const DimensionList& dims, bool keepdim);
Tensor softmax(const Tensor& x, const DimensionList& dims);
Tensor log_softmax(const Tensor& x, const DimensionList& dims);
// The gradient of a softmax's input, from its result `y` and that result's gradient.
Tensor softmax_gradient(const Tensor& gradient, const Tensor& y, const DimensionList& dims);

}  // namespace weft::frontend
