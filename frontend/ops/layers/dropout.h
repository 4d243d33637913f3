// Dropout, for the layers that build on it.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// Zeroes each element with probability `p`, which lies in [0, 1], and scales the rest to keep the mean. `x` itself where p is 0.
Tensor dropout(const Tensor& x, const Scalar& p);
// Whether `p` lies in [0, 1].
Condition is_probability(const Scalar& p);

}  // namespace weft::frontend
