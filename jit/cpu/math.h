// The transcendental functions that models spend their time in, inline and in float32. Each is within a few units in the last
// place, and exact at zero and at the infinities.
#pragma once

#include "jit/cpu/code.h"

namespace weft::jit::math {

Term exp(const Term& x);
Term log(const Term& x);
Term log1p(const Term& x);
Term tanh(const Term& x);
Term erf(const Term& x);
Term sigmoid(const Term& x);

}  // namespace weft::jit::math
