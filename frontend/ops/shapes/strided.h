// Views that treat a tensor as raw memory.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// The same bits as another dtype, with no history. The last dimension grows or shrinks to fit.
Tensor view_as_dtype(const Tensor& x, DType dtype);

// Gives `view`, which lies anywhere in `x`'s elements and may show one many times, its history.
void record_as_strided(const Tensor& x, const Tensor& view);

}  // namespace weft::frontend
