#include "runtime/cuda/toolkit/allocator.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/cuda/toolkit/driver.h"

namespace weft::runtime::cuda {
namespace {

constexpr size_t kLargestSmall = size_t{1} << 20;
// The driver maps pages of this size.
constexpr size_t kPage = size_t{2} << 20;
constexpr size_t kLeastLargeSegment = size_t{20} << 20;
// Keeps the sums below from overflowing.
constexpr size_t kMostBytes = size_t{1} << 62;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

bool is_caching() {
  static const char* const setting = std::getenv("WEFT_CUDA_CACHING");
  return setting == nullptr || std::string_view(setting) != "0";
}

std::byte* Allocator::take(size_t bytes) {
  if (bytes > kMostBytes) return nullptr;
  bytes = round_up(std::max<size_t>(bytes, 1), is_caching() ? kAlignment : 1);
  const bool is_small = bytes <= kLargestSmall;
  const auto block = is_caching() ? find_free(bytes, is_small) : add_segment(bytes, is_small);
  if (block == blocks_.end()) return nullptr;
  auto& [address, taken] = *block;
  if (taken.bytes > bytes) mark_free(blocks_.emplace(address + bytes, Block{taken.bytes - bytes, taken.segment, is_small}).first);
  taken.bytes = bytes;
  taken.is_free = false;
  usage.allocated += bytes;
  usage.peak = std::max(usage.peak, usage.allocated);
  return address;
}

Allocator::Blocks::iterator Allocator::find_free(size_t bytes, bool is_small) {
  FreeBlocks& free = free_blocks(is_small);
  const auto best = free.lower_bound({bytes, nullptr});
  if (best != free.end()) return blocks_.find(free.extract(best).value().second);
  const size_t least = round_up(bytes, kPage);
  const auto roomy = !is_small && least < kLeastLargeSegment ? add_segment(kLeastLargeSegment, is_small) : blocks_.end();
  return roomy != blocks_.end() ? roomy : add_segment(least, is_small);
}

Allocator::Blocks::iterator Allocator::add_segment(size_t bytes, bool is_small) {
  CUdeviceptr segment = 0;
  const CUresult result = driver().cuMemAlloc(&segment, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return blocks_.end();
  check(result, "cuMemAlloc");
  usage.reserved += bytes;
  auto* address = std::bit_cast<std::byte*>(segment);
  return blocks_.emplace(address, Block{bytes, address, is_small}).first;
}

void Allocator::mark_free(Blocks::iterator block) {
  block->second.is_free = true;
  free_blocks(block->second.is_small).emplace(block->second.bytes, block->first);
}

void Allocator::join_with_next(Blocks::iterator block) {
  const auto next = std::next(block);
  if (next == blocks_.end() || next->second.segment != block->second.segment) return;
  if (!block->second.is_free || !next->second.is_free) return;
  for (const auto& part : {block, next}) free_blocks(part->second.is_small).erase({part->second.bytes, part->first});
  block->second.bytes += next->second.bytes;
  blocks_.erase(next);
  mark_free(block);
}

void Allocator::give_back(std::byte* address) {
  const auto block = blocks_.find(address);
  usage.allocated -= block->second.bytes;
  mark_free(block);
  join_with_next(block);
  if (block != blocks_.begin()) join_with_next(std::prev(block));
}

void Allocator::release_unused() {
  for (FreeBlocks* free : {&small_, &large_}) {
    std::erase_if(*free, [&](const std::pair<size_t, std::byte*>& entry) {
      const auto block = blocks_.find(entry.second);
      const auto next = std::next(block);
      if (block->first != block->second.segment || (next != blocks_.end() && next->second.segment == block->first)) return false;
      WEFT_CUDA(cuMemFree, on_device(block->first));
      usage.reserved -= entry.first;
      blocks_.erase(block);
      return true;
    });
  }
}

}  // namespace weft::runtime::cuda
