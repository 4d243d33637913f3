// Differentiable pointwise ops, with PyTorch's broadcasting and promotion. Any operand may be a wrapped number.
#pragma once

#include <span>

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

DType promote_types(DType a, DType b);
// PyTorch's `result_type`: tensors with dimensions outrank 0-d ones, which outrank wrapped numbers, within a kind.
DType result_type(std::span<const Tensor> operands);

// `x` itself where it has that dtype already.
Tensor convert(const Tensor& x, DType dtype);

Tensor operator-(const Tensor& x);
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor floor_divide(const Tensor& a, const Tensor& b);
Tensor remainder(const Tensor& a, const Tensor& b);
Tensor pow(const Tensor& base, const Tensor& exponent);
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);

Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor floor(const Tensor& x);

Tensor eq(const Tensor& a, const Tensor& b);
Tensor ne(const Tensor& a, const Tensor& b);
Tensor lt(const Tensor& a, const Tensor& b);
Tensor le(const Tensor& a, const Tensor& b);
inline Tensor gt(const Tensor& a, const Tensor& b) { return lt(b, a); }
inline Tensor ge(const Tensor& a, const Tensor& b) { return le(b, a); }

Tensor operator~(const Tensor& x);
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);

Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false);

}  // namespace weft::frontend
