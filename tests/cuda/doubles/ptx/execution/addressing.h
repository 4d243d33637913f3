// From the addresses in a warp's registers to the host's bytes, with every check on the way.
#pragma once

#include "tests/cuda/doubles/ptx/execution/shared_memory.h"

namespace weft::ptx {

struct Places {
  // In the first two shapes only the first pointer is set, and in the first all lanes are active.
  enum Shape : uint8_t { Consecutive, Same, Scattered };
  Shape shape = Scattered;
  LaneMask contested = 0;  // lanes that may write where another block has written
  std::byte* lanes[kLanes];

  std::byte* of(int lane, size_t bytes) const {
    return shape == Scattered ? lanes[lane] : lanes[0] + (shape == Same ? 0 : lane * bytes);
  }
};

// For the running instruction, whose first source is the address. `bytes` is also the alignment.
void locate(const Warp& warp, uint32_t bytes, Use use, Places& places);
const std::byte* locate_global_read(const Warp& warp, int lane, uint64_t address, uint32_t bytes, uint32_t alignment);

}  // namespace weft::ptx
