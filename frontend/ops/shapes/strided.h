// A view that `view` offers, beyond other sizes.
#pragma once

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// The same bits as another dtype, with no history. The last dimension grows or shrinks to fit.
Tensor view_as_dtype(const Tensor& x, DType dtype);

}  // namespace weft::frontend
