// New tensors with no history.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

Tensor full(const Sizes& sizes, const Scalar& value, DType dtype, Device device);
inline Tensor zeros(const Sizes& sizes, DType dtype, Device device) { return full(sizes, 0, dtype, device); }
// 0 to count - 1, as int64.
Tensor iota(const Size& count, Device device);
// In [0, 1), as float32 or float64. Takes the next draw from the generator.
Tensor random_uniform(const Sizes& sizes, DType dtype, Device device);

}  // namespace weft::frontend
