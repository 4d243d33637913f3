// What one launch does to global memory: the range that each instruction touches, and which block wrote each byte.
#pragma once

#include <unordered_map>

#include "tests/cuda/doubles/ptx/execution/shared_memory.h"

namespace weft::ptx {

class GlobalAccesses {
 public:
  void start_launch(const Launch& launch, uint64_t blocks);
  void start_block(uint64_t position) { writer_ = static_cast<Writer>(position % kWriters + 1); }
  void report();

  // Checks and records an access by the running instruction. Null if it does not lie in one allocation.
  std::byte* locate(const Warp& warp, uint64_t address, uint64_t bytes, Use use) {
    Range* range = &ranges_[latest_range_[warp.instruction->site]];
    if (address - range->allocation.address >= range->allocation.bytes) range = &find_range(warp, address, use);
    const uint64_t start = address - range->allocation.address;
    if (start >= range->allocation.bytes || bytes > range->allocation.bytes - start) return nullptr;
    range->low = std::min(range->low, address);
    range->high = std::max(range->high, address + bytes);
    return range->allocation.data + start;
  }

  // Whether another block has written any of these bytes.
  bool is_contested(uint64_t address, uint64_t bytes) {
    return address < written_high_ && address + bytes > written_low_ && has_other_writer(address, bytes);
  }
  // Records that this block writes them.
  void claim(uint64_t address, uint64_t bytes);

 private:
  struct Range {
    Allocation allocation;
    uint64_t low = ~uint64_t{0};
    uint64_t high = 0;
    uint32_t earlier = 0;  // of the same instruction, in another allocation
    Access access = Access::Read;
  };
  using Writer = uint16_t;  // zero for none
  static constexpr uint64_t kWriters = 0xffff;
  static constexpr uint64_t kPageBytes = 2048;
  using Page = std::array<Writer, kPageBytes>;

  Range& find_range(const Warp& warp, uint64_t address, Use use);
  std::optional<Allocation> find_allocation(uint64_t address, Use use);
  bool has_other_writer(uint64_t address, uint64_t bytes);
  Page* find_page(uint64_t number, bool is_write);

  const Launch* launch_ = nullptr;
  std::vector<Allocation> allocations_;
  std::vector<Range> ranges_;           // the first is empty
  std::vector<uint32_t> latest_range_;  // for each site

  bool tracks_writers_ = false;
  Writer writer_ = 0;
  uint64_t written_low_ = 0;
  uint64_t written_high_ = 0;
  std::unordered_map<uint64_t, Page*> pages_;
  std::vector<std::unique_ptr<Page>> page_pool_;
  std::array<std::pair<uint64_t, Page*>, 61> recent_pages_{};
};

}  // namespace weft::ptx
