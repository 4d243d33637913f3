#pragma once

#include "tests/cuda/doubles/ptx/program.h"

namespace weft::ptx {

struct Launch {
  const Program* program = nullptr;
  Dimensions grid{};
  Dimensions block{};
  size_t dynamic_shared_bytes = 0;
  std::span<const std::byte> parameters;
  GlobalMemory* memory = nullptr;
};

// The host's MXCSR while a kernel runs: exceptions masked, rounding to nearest, and subnormal numbers kept.
inline constexpr uint16_t kDefaultFloatMode = 0x1f80;

void run_grid(const Launch& launch);

}  // namespace weft::ptx
