// Pointwise functions of two operands that only the language's names and operators reach.
#pragma once

#include "frontend/ops/math.h"

namespace weft::frontend {

// a + alpha * b, and a - alpha * b.
Tensor add_scaled(const Tensor& a, const Tensor& b, const Scalar& alpha);
Tensor subtract_scaled(const Tensor& a, const Tensor& b, const Scalar& alpha);
Tensor truncate_divide(const Tensor& a, const Tensor& b);
Tensor fmod(const Tensor& a, const Tensor& b);

// `function` of the promoted operands, with no gradient.
Tensor run_promoted(Function function, const Tensor& a, const Tensor& b);

}  // namespace weft::frontend
