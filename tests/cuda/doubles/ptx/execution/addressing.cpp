#include "tests/cuda/doubles/ptx/execution/addressing.h"

#include <fmt/core.h>

#include "tests/cuda/doubles/ptx/execution/global_accesses.h"

namespace weft::ptx {
namespace {

[[noreturn]] void fail_access(const Warp& warp, int lane, uint64_t address, uint32_t bytes, std::string_view problem) {
  std::string_view space = "global";
  if (is_in_window(address, kLocalWindow)) space = "local";
  if (is_in_window(address, kConstantWindow)) space = "constant";
  if (is_in_window(address, kParameterWindow)) space = "parameter";
  warp.fail(lane, fmt::format("the access to {} bytes at {} address {:#x} {}", bytes, space, address, problem));
}

std::byte* locate_local(const Warp& warp, int lane, uint64_t address, uint32_t bytes) {
  const size_t frame = warp.block->launch.program->local_bytes;
  const uint64_t start = address - kLocalWindow;
  if (start >= frame || start + bytes > frame) fail_access(warp, lane, address, bytes, "is out of bounds");
  if ((address & (bytes - 1)) != 0) fail_access(warp, lane, address, bytes, "is misaligned");
  return warp.local + lane * frame + start;
}

inline std::byte* locate_global(const Warp& warp, int lane, uint64_t address, uint32_t bytes, uint32_t alignment, Use use,
                                LaneMask& contested) {
  GlobalAccesses& global = *warp.block->global;
  if ((address & (alignment - 1)) != 0) fail_access(warp, lane, address, bytes, "is misaligned");
  std::byte* place = global.locate(warp, address, bytes, use);
  if (place == nullptr) fail_access(warp, lane, address, bytes, "is out of bounds");
  if (use != Use::Atomic && global.is_contested(address, bytes)) {
    if (use == Use::Read) fail_access(warp, lane, address, bytes, "is in a race: another block of this launch wrote there");
    contested |= LaneMask{1} << lane;
  }
  if (use == Use::Write) global.claim(address, bytes);
  return place;
}

// The addresses of the active lanes, without the instruction's offset.
struct Extent {
  uint64_t low = 0;
  uint64_t high = 0;
  uint64_t differing_bits = 0;
  Places::Shape shape = Places::Scattered;
};

Extent extent_of(const uint64_t* bases, LaneMask active, uint32_t bytes) {
  const uint64_t first = bases[std::countr_zero(active)];
  const uint64_t step = bases[1] - bases[0];
  if (step == 0 || (step == bytes && active == kAllLanes)) {
    uint64_t strays = 0;
    for (int lane = 1; lane < kLanes; ++lane) strays |= (bases[lane] - bases[lane - 1]) ^ step;
    if (strays == 0) return {first, first + step * (kLanes - 1), 0, step == 0 ? Places::Same : Places::Consecutive};
  }
  Extent extent{first, first};
  for_each_lane(active, [&](int lane) {
    extent.low = std::min(extent.low, bases[lane]);
    extent.high = std::max(extent.high, bases[lane]);
    extent.differing_bits |= bases[lane] ^ first;
  });
  if (extent.differing_bits == 0) extent.shape = Places::Same;
  return extent;
}

// Checks the whole warp's access at once. Whatever may be wrong is left to be found lane by lane.
bool locate_together(const Warp& warp, const uint64_t* bases, uint32_t bytes, Use use, Places& places) {
  constexpr uint64_t kWidestExtent = 2048;  // Past this, looking for other blocks' writes costs more than it saves.
  const Extent extent = extent_of(bases, warp.active, bytes);
  const uint64_t first = extent.low + warp.instruction->offset;
  if (((first | extent.differing_bits) & (bytes - 1)) != 0 || extent.high - extent.low > kWidestExtent) return false;
  if (use == Use::Write && extent.shape == Places::Same) return false;

  GlobalAccesses& global = *warp.block->global;
  const uint64_t span = extent.high - extent.low + bytes;
  std::byte* const start = global.locate(warp, first, span, use);
  if (start == nullptr || (use != Use::Atomic && global.is_contested(first, span))) return false;
  places.shape = extent.shape;
  places.lanes[0] = start;
  if (extent.shape == Places::Scattered) {
    for_each_lane(warp.active, [&](int lane) {
      places.lanes[lane] = start + (bases[lane] - extent.low);
      if (use == Use::Write) global.claim(first + (bases[lane] - extent.low), bytes);
    });
  } else if (use == Use::Write) {
    global.claim(first, span);
  }
  return true;
}

}  // namespace

void locate(const Warp& warp, uint32_t bytes, Use use, Places& places) {
  const Instruction& instruction = *warp.instruction;
  const Operand base = instruction.operands[instruction.destinations];
  const Space space = instruction.space;
  const int64_t offset = instruction.offset;
  SharedMemory& shared = *warp.block->shared;
  if (space == Space::Shared)
    return shared.locate(warp, warp.active, warp.lanes<uint32_t>(base), offset, bytes, use, places.lanes);

  const uint64_t* bases = warp.lanes<uint64_t>(base);
  if (space != Space::Local && locate_together(warp, bases, bytes, use, places)) return;
  for_each_lane(warp.active, [&](int lane) {
    const uint64_t address = bases[lane] + offset;
    if (space == Space::Local || (space == Space::Generic && is_in_window(address, kLocalWindow))) {
      places.lanes[lane] = locate_local(warp, lane, address, bytes);
    } else if (space == Space::Generic && is_in_window(address, kSharedWindow)) {
      places.lanes[lane] = shared.locate(warp, lane, static_cast<uint32_t>(address - kSharedWindow), bytes, use);
    } else {
      places.lanes[lane] = locate_global(warp, lane, address, bytes, bytes, use, places.contested);
    }
  });
}

const std::byte* locate_global_read(const Warp& warp, int lane, uint64_t address, uint32_t bytes, uint32_t alignment) {
  LaneMask contested = 0;
  return locate_global(warp, lane, address, bytes, alignment, Use::Read, contested);
}

}  // namespace weft::ptx
