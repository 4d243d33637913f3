#include "tests/cuda/doubles/ptx/execution/shared_memory.h"

#include <fmt/core.h>

namespace weft::ptx {
namespace {

constexpr uint64_t kThreadBits = 0x3ff;
constexpr uint64_t kManyLanes = 1 << 10;  // read it, or updated it atomically
constexpr uint64_t kManyWarps = 1 << 11;
constexpr uint64_t kAtomic = 1 << 12;
constexpr uint64_t kInFlight = 1 << 13;
constexpr uint64_t kHiddenWrite = 1 << 14;  // kept in place of a read, so that an atomic update does not hide it
constexpr int kTimeShift = 15;

uint64_t with_others(uint64_t earlier, uint64_t now) {
  const bool is_one_warp = (earlier & kManyWarps) == 0 && ((earlier ^ now) & kThreadBits) < kLanes;
  return now | (is_one_warp ? kManyLanes : kManyWarps);
}

[[noreturn]] void fail_access(const Warp& warp, int lane, uint32_t address, std::string_view problem) {
  const std::vector<SharedRegion>& regions = warp.block->launch.program->shared_regions;
  const size_t index = (address + (1 << kSharedRegionBits) / 4) >> kSharedRegionBits;
  if (index == 0 || index >= regions.size()) warp.fail(lane, fmt::format("shared address {:#x} {}", address, problem));
  warp.fail(lane, fmt::format("byte {} of {} {}", static_cast<int32_t>(address - regions[index].address),
                              index == kDynamicRegion ? "dynamic shared memory" : "a shared variable", problem));
}

[[noreturn]] void fail_race(const Warp& warp, int lane, uint32_t address, uint64_t stamp, std::string_view verb) {
  if ((stamp & kInFlight) != 0) fail_access(warp, lane, address, "is in a race: a cp.async to it has not been waited for");
  fail_access(warp, lane, address,
              fmt::format("is in a race: thread {}{} {} it, with no barrier since", stamp & kThreadBits,
                          (stamp & (kManyLanes | kManyWarps)) != 0 ? " and others" : "", verb));
}

}  // namespace

void SharedMemory::start_launch(const Launch& launch) {
  const Program& program = *launch.program;
  regions_ = program.shared_regions;
  regions_[kDynamicRegion].bytes = launch.dynamic_shared_bytes;
  bytes_ = program.static_shared_bytes + launch.dynamic_shared_bytes;
  cell_bits_ = std::countr_zero(static_cast<unsigned>(program.shared_grain));
  if (storage_.size() < bytes_) storage_.resize(bytes_);
  if (cells_.size() <= bytes_ >> cell_bits_) cells_.resize((bytes_ >> cell_bits_) + 1);
}

void SharedMemory::start_block() {
  block_time_ = barrier_time_ = ++time_;
  if (bytes_ != 0) std::memset(storage_.data(), kPoison, bytes_);
}

void SharedMemory::synchronize_lanes(const Warp& warp, LaneMask lanes) {
  WarpTimes& times = warp_times_[warp.index];
  ++time_;
  if (lanes == warp.alive) {
    times.all = time_;
  } else {
    for_each_lane(lanes, [&](int lane) { for_each_lane(lanes, [&](int other) { times.pairs[lane][other] = time_; }); });
  }
}

[[gnu::always_inline]] inline bool SharedMemory::is_ordered(Stamp earlier, uint32_t thread, const Stamps& stamps) const {
  if ((earlier & kInFlight) != 0) return earlier < stamps.block;
  if (earlier < stamps.barrier) return true;
  const uint32_t other = earlier & kThreadBits;
  if ((earlier & kManyWarps) != 0 || other / kLanes != thread / kLanes) return false;
  if (other == thread && (earlier & kManyLanes) == 0) return true;
  const uint64_t time = earlier >> kTimeShift;
  const WarpTimes& times = warp_times_[thread / kLanes];
  return time < times.all || time < times.pairs[thread % kLanes][other % kLanes];
}

template <Use kUse>
[[gnu::always_inline]] inline SharedMemory::Cell SharedMemory::touch(const Warp& warp, int lane, uint32_t address, Cell cell,
                                                                     const Stamps& stamps) const {
  const Stamp now = stamps.now + lane;
  const uint32_t thread = now & kThreadBits;
  if constexpr (kUse == Use::FinishCopy) return {now, cell.read};
  const bool follows_write = is_ordered(cell.write, thread, stamps);
  const bool are_both_atomic = kUse == Use::Atomic && (cell.write & kAtomic) != 0;
  if (!follows_write && !are_both_atomic) fail_race(warp, lane, address, cell.write, "wrote");
  if constexpr (kUse == Use::Read || kUse == Use::ReadPadding) {
    return {cell.write, is_ordered(cell.read, thread, stamps) ? now : with_others(cell.read, now)};
  } else {
    if (!is_ordered(cell.read, thread, stamps))
      fail_race(warp, lane, address, cell.read, (cell.read & kHiddenWrite) != 0 ? "wrote" : "read");
    if (kUse == Use::Atomic) {
      return {kAtomic | (follows_write ? now : with_others(cell.write, now)),
              are_both_atomic ? cell.read : std::max(cell.read, cell.write | kHiddenWrite)};
    }
    return {now | (kUse == Use::StartCopy ? kInFlight : 0), cell.read};
  }
}

template <Use kUse>
void SharedMemory::locate_each(const Warp& warp, LaneMask lanes, const uint32_t* addresses, uint32_t offset, uint32_t bytes,
                               std::byte** places) {
  // Copies, which the compiler need not read again after each store.
  const std::span<const SharedRegion> regions = regions_;
  std::byte* const storage = storage_.data();
  Cell* const cells = cells_.data();
  const int cell_bits = cell_bits_;
  const Stamps stamps{block_time_ << kTimeShift, barrier_time_ << kTimeShift, time_ << kTimeShift | warp.thread(0)};
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint32_t address = addresses[lane] + offset;
    const size_t index = address >> kSharedRegionBits;
    const SharedRegion& region = regions[index < regions.size() ? index : 0];
    if (uint64_t{address - region.address} + bytes > region.bytes) fail_access(warp, lane, address, "is out of bounds");
    if ((address & (bytes - 1)) != 0) fail_access(warp, lane, address, "is misaligned, for all that its declaration promises");
    const uint32_t start = address - region.address + region.start;
    places[lane] = storage + start;

    // The cells of one access nearly always have one history.
    Cell* cell = cells + (start >> cell_bits);
    Cell* const end = cell + (bytes >> cell_bits);
    Stamp latest_write = 0;
    do {
      const Cell before = *cell;
      const Cell after = touch<kUse>(warp, lane, address, before, stamps);
      latest_write = std::max(latest_write, before.write);
      do {
        *cell++ = after;
      } while (cell != end && *cell == before);
    } while (cell != end);
    // The compiler may widen a load over padding, so only one that finds nothing written is wrong for sure.
    if ((kUse == Use::Read || kUse == Use::Atomic) && latest_write < stamps.block) {
      fail_access(warp, lane, address, "is read uninitialized");
    }
  }
}

void SharedMemory::locate(const Warp& warp, LaneMask lanes, const uint32_t* addresses, uint32_t offset, uint32_t bytes, Use use,
                          std::byte** places) {
  static constexpr std::array kForUse{&SharedMemory::locate_each<Use::Read>,      &SharedMemory::locate_each<Use::ReadPadding>,
                                      &SharedMemory::locate_each<Use::Write>,     &SharedMemory::locate_each<Use::Atomic>,
                                      &SharedMemory::locate_each<Use::StartCopy>, &SharedMemory::locate_each<Use::FinishCopy>};
  (this->*kForUse[static_cast<size_t>(use)])(warp, lanes, addresses, offset, bytes, places);
}

std::byte* SharedMemory::locate(const Warp& warp, int lane, uint32_t address, uint32_t bytes, Use use) {
  uint32_t addresses[kLanes];
  std::byte* places[kLanes];
  addresses[lane] = address;
  locate(warp, LaneMask{1} << lane, addresses, 0, bytes, use, places);
  return places[lane];
}

}  // namespace weft::ptx
