// A block's shared memory, with a record of who touched each part last, from which races are found.
#pragma once

#include "tests/cuda/doubles/ptx/execution/warp.h"

namespace weft::ptx {

inline constexpr int kMostWarps = 32;
// Fills memory that has not been written. It is a NaN in every float type.
inline constexpr int kPoison = 0xff;

enum class Use : uint8_t {
  Read,
  ReadPadding,  // may see poison
  Write,
  Atomic,
  StartCopy,
  FinishCopy,
};

class SharedMemory {
 public:
  void start_launch(const Launch& launch);
  void start_block();
  void synchronize_block() { barrier_time_ = ++time_; }
  void synchronize_lanes(const Warp& warp, LaneMask lanes);

  // Checks and records each lane's access, and finds its bytes.
  void locate(const Warp& warp, LaneMask lanes, const uint32_t* addresses, uint32_t offset, uint32_t bytes, Use use,
              std::byte** places);
  std::byte* locate(const Warp& warp, int lane, uint32_t address, uint32_t bytes, Use use);

 private:
  // Who touched a cell and when: the time, then flags, then the thread.
  using Stamp = uint64_t;
  struct Cell {
    Stamp write = 0;
    Stamp read = 0;
    bool operator==(const Cell&) const = default;
  };
  struct Stamps {
    Stamp block;    // its start
    Stamp barrier;  // the latest
    Stamp now;      // for the running warp's first lane
  };
  // When the lanes of a warp were last ordered: all of them, and each pair.
  struct WarpTimes {
    uint64_t all = 0;
    std::array<std::array<uint64_t, kLanes>, kLanes> pairs{};
  };

  template <Use kUse>
  void locate_each(const Warp& warp, LaneMask lanes, const uint32_t* addresses, uint32_t offset, uint32_t bytes,
                   std::byte** places);
  template <Use kUse>
  Cell touch(const Warp& warp, int lane, uint32_t address, Cell cell, const Stamps& stamps) const;
  bool is_ordered(Stamp earlier, uint32_t thread, const Stamps& stamps) const;

  std::vector<SharedRegion> regions_;
  std::vector<std::byte> storage_;
  std::vector<Cell> cells_;
  size_t bytes_ = 0;
  int cell_bits_ = 0;

  // Time passes at each barrier and never starts again, so cells need no clearing.
  uint64_t time_ = 1;
  uint64_t block_time_ = 1;
  uint64_t barrier_time_ = 1;
  std::array<WarpTimes, kMostWarps> warp_times_;
};

}  // namespace weft::ptx
