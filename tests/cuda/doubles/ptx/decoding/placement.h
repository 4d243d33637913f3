#pragma once

#include "tests/cuda/doubles/ptx/program.h"

namespace weft::ptx {

// Turns registers' numbers into offsets. PTX names thousands of registers, so those whose lives do not meet share a place: a
// warp then fits in the host's first cache.
void place_registers(Program& program, const std::vector<bool>& is_wide);

}  // namespace weft::ptx
