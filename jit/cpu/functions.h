// The pointwise functions as instructions.
#pragma once

#include "jit/cpu/elements.h"
#include "runtime/kernels/primitive.h"

namespace weft::jit {

// Not for Copy. `dtype` is that of the operands (for Where, the last two; for Random*, the result), and never a 16-bit float:
// the caller rounds.
Term apply_function(runtime::Function function, DType dtype, std::span<const Term> operands);

Term identity_of(runtime::Reduction reduction, DType dtype, Code& code);

}  // namespace weft::jit
