// The arithmetic of all_reduce and reduce_scatter.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/collectives/exchange.h"
#include "runtime/core/dtype.h"

namespace weft::runtime {

// Combines runs of `count` elements, from the first run to the last, so the bits depend on neither timing nor size. A 16-bit
// float is accumulated in float32 and rounded once. NaN wins Max and Min. On bools a sum is "or" and a product is "and".
void combine(Combination combination, DType dtype, std::span<const std::byte* const> runs, size_t count, std::byte* result);

}  // namespace weft::runtime
