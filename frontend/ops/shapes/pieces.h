// Cutting a tensor into views, and joining tensors, beyond what shapes.h offers.
#pragma once

#include <span>

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// Specializes the size of that dimension.
Tensors unbind(const Tensor& x, int dim);
// The parts have one shape.
Tensor stack(std::span<const Tensor> parts, int dim);

}  // namespace weft::frontend
