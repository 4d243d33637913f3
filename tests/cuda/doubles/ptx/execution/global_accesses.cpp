#include "tests/cuda/doubles/ptx/execution/global_accesses.h"

#include <algorithm>
#include <tuple>

namespace weft::ptx {
namespace {

std::optional<Allocation> find_among(std::span<const Allocation> allocations, uint64_t address) {
  for (const Allocation& allocation : allocations) {
    if (address - allocation.address < allocation.bytes) return allocation;
  }
  return std::nullopt;
}

}  // namespace

void GlobalAccesses::start_launch(const Launch& launch, uint64_t blocks) {
  launch_ = &launch;
  allocations_.clear();
  ranges_.assign(1, {});
  latest_range_.assign(launch.program->sites, 0);
  // With a fence, blocks can hand each other data in a way that this cannot follow.
  tracks_writers_ = blocks > 1 && !launch.program->has_fence;
  written_low_ = ~uint64_t{0};
  written_high_ = 0;
  if (!pages_.empty()) {
    pages_ = {};
    recent_pages_ = {};
  }
}

void GlobalAccesses::report() {
  std::erase_if(ranges_, [](const Range& range) { return range.low >= range.high || range.low >= kReservedAddresses; });
  std::sort(ranges_.begin(), ranges_.end(),
            [](const Range& a, const Range& b) { return std::tie(a.access, a.low) < std::tie(b.access, b.low); });
  for (auto range = ranges_.begin(); range != ranges_.end();) {
    Range merged = *range;
    for (; range != ranges_.end() && range->access == merged.access && range->allocation.address == merged.allocation.address &&
           range->low <= merged.high;
         ++range) {
      merged.high = std::max(merged.high, range->high);
    }
    launch_->memory->touched(merged.low, merged.high - merged.low, merged.access);
  }
}

GlobalAccesses::Range& GlobalAccesses::find_range(const Warp& warp, uint64_t address, Use use) {
  uint32_t& latest = latest_range_[warp.instruction->site];
  for (uint32_t index = latest; index != 0; index = ranges_[index].earlier) {
    if (address - ranges_[index].allocation.address < ranges_[index].allocation.bytes) return ranges_[index];
  }
  const std::optional<Allocation> allocation = find_allocation(address, use);
  if (!allocation) return ranges_[0];
  ranges_.push_back({.allocation = *allocation, .earlier = latest, .access = use == Use::Read ? Access::Read : Access::Write});
  latest = static_cast<uint32_t>(ranges_.size() - 1);
  return ranges_.back();
}

std::optional<Allocation> GlobalAccesses::find_allocation(uint64_t address, Use use) {
  if (address >= kReservedAddresses) {
    if (use != Use::Read && !is_in_window(address, kVariableWindow)) return std::nullopt;
    if (!is_in_window(address, kParameterWindow)) return find_among(launch_->program->variables, address);
    return Allocation{kParameterWindow, launch_->parameters.size(), const_cast<std::byte*>(launch_->parameters.data())};
  }
  std::optional<Allocation> allocation = find_among(allocations_, address);
  if (!allocation && (allocation = launch_->memory->find(address))) allocations_.push_back(*allocation);
  return allocation;
}

GlobalAccesses::Page* GlobalAccesses::find_page(uint64_t number, bool is_write) {
  auto& [recent_number, page] = recent_pages_[number % recent_pages_.size()];
  if (recent_number == number && (page != nullptr || !is_write)) return page;
  recent_number = number;
  const auto found = pages_.find(number);
  page = found == pages_.end() ? nullptr : found->second;
  if (page != nullptr || !is_write) return page;
  if (page_pool_.size() == pages_.size()) page_pool_.push_back(std::make_unique<Page>());
  page = page_pool_[pages_.size()].get();
  page->fill(0);
  return pages_[number] = page;
}

bool GlobalAccesses::has_other_writer(uint64_t address, uint64_t bytes) {
  const Writer own = writer_;
  Writer others = 0;
  for (uint64_t count = 0; bytes > 0; address += count, bytes -= count) {
    count = std::min(bytes, kPageBytes - address % kPageBytes);
    const Page* page = find_page(address / kPageBytes, false);
    if (page == nullptr) continue;
    for (const Writer writer : std::span(page->data() + address % kPageBytes, count)) others |= writer == own ? 0 : writer;
  }
  return others != 0;
}

void GlobalAccesses::claim(uint64_t address, uint64_t bytes) {
  if (!tracks_writers_) return;
  written_low_ = std::min(written_low_, address);
  written_high_ = std::max(written_high_, address + bytes);
  for (uint64_t count = 0; bytes > 0; address += count, bytes -= count) {
    count = std::min(bytes, kPageBytes - address % kPageBytes);
    std::fill_n(find_page(address / kPageBytes, true)->data() + address % kPageBytes, count, Writer{writer_});
  }
}

}  // namespace weft::ptx
