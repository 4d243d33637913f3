// Joins two kernels into one.
#pragma once

#include "jit/loops/kernel.h"

namespace weft::jit {

// Appends `later` to `kernel`, whose values replace the loads of what it stores. Returns false, and leaves `kernel` computing
// what it did, where their loops do not line up or where one touches memory that the other writes at another position.
bool try_merge(Kernel& kernel, Kernel later);

}  // namespace weft::jit
