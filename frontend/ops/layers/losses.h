// How a loss makes one number of its terms.
#pragma once

#include "frontend/ops/math.h"

namespace weft::frontend {

enum class LossReduction : uint8_t { None, Sum, Mean };

// Reads the `reduction` argument.
LossReduction loss_reduction(const OpArguments& a, size_t reduction);
// The same, unless the older `size_average` or `reduce` is given. `reduce` comes just before `reduction`.
LossReduction loss_reduction(const OpArguments& a, size_t size_average, size_t reduction);

Tensor reduce_loss(const Tensor& terms, LossReduction reduction);

}  // namespace weft::frontend
