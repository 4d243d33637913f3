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
  if (global.is_contested(address, bytes, use)) {
    if (use == Use::Read) fail_access(warp, lane, address, bytes, "is in a race: another block of this launch wrote there");
    contested |= LaneMask{1} << lane;
  }
  return place;
}

// Checks the whole warp's access at once where it has a simple shape. Whatever is wrong is left to be found lane by lane.
bool locate_together(const Warp& warp, const uint64_t* bases, uint32_t bytes, Use use, Places& places) {
  const uint64_t first = bases[0] + warp.instruction->offset;
  if (warp.active != kAllLanes || (first & (bytes - 1)) != 0) return false;
  const uint64_t step = bases[1] - bases[0];
  if (step != bytes && (step != 0 || use != Use::Read)) return false;
  uint64_t strays = 0;
  for (int lane = 1; lane < kLanes; ++lane) strays |= (bases[lane] - bases[lane - 1]) ^ step;
  if (strays != 0) return false;

  GlobalAccesses& global = *warp.block->global;
  const uint64_t span = step * (kLanes - 1) + bytes;
  places.lanes[0] = global.locate(warp, first, span, use);
  if (places.lanes[0] == nullptr) return false;
  // Asked as a read first, which claims nothing: perhaps only some of the lanes are contested.
  if (use != Use::Atomic && global.is_contested(first, span, Use::Read)) return false;
  if (use == Use::Write) global.is_contested(first, span, use);
  places.shape = step == 0 ? Places::Same : Places::Consecutive;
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
