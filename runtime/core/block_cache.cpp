// Keeps freed blocks of memory by size class, to hand them out again.
#include "runtime/core/block_cache.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>

#include "runtime/core/memory.h"

namespace weft::runtime {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestAllowance = size_t{64} << 20;
// Spare bytes would hide an overrun from a sanitizer, and reuse a use after free.
constexpr bool kExactBlocks = __has_feature(address_sanitizer);

OutOfMemory refusal(size_t bytes) { return OutOfMemory("out of memory: cannot allocate " + std::to_string(bytes) + " bytes"); }

size_t machine_bytes() {
  static const size_t bytes = [] {
    struct sysinfo machine{};
    return sysinfo(&machine) == 0 ? (machine.totalram + machine.totalswap) * machine.mem_unit : size_t{1} << 46;
  }();
  return bytes;
}

// Four classes to each doubling, so that at most a fifth of a block is spare: 64, 128, 192, 256, 320, .. 512, 640, ..
constexpr size_t kClassCount = 256;

size_t class_of(size_t bytes) {
  const size_t last_line = (std::max<size_t>(bytes, 1) - 1) / kAlignment;
  const size_t doublings = std::bit_width(last_line >> 3);
  return 4 * doublings + (last_line >> doublings);
}

size_t capacity_of(size_t size_class) {
  const size_t doublings = std::max<size_t>(size_class / 4, 1) - 1;
  return ((size_class - 4 * doublings + 1) << doublings) * kAlignment;
}

// The system backs only aligned ranges with huge pages, so this maps too much and trims it.
void* map_huge_pages(size_t capacity) {
  void* mapped = mmap(nullptr, capacity + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  std::byte* block = static_cast<std::byte*>(mapped) + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(block + capacity, kHugePage - skipped);
  madvise(block, capacity, MADV_HUGEPAGE);
  return block;
}

void* take_from_system(size_t capacity) {
  return capacity >= kHugePage ? map_huge_pages(capacity) : std::aligned_alloc(kAlignment, capacity);
}

void return_to_system(void* block, size_t capacity) {
  if (capacity >= kHugePage) {
    munmap(block, capacity);
  } else {
    std::free(block);
  }
}

class BlockCache {
 public:
  void* take(size_t size_class) {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[size_class];
    shelf.last_use = ++clock_;
    void* block = shelf.first != nullptr ? pop(size_class) : take_fresh(capacity_of(size_class));
    if (block == nullptr) return nullptr;
    live_ += capacity_of(size_class);
    peak_ = std::max(peak_, live_);
    return block;
  }

  void put(void* block, size_t size_class) {
    const size_t capacity = capacity_of(size_class);
    const std::lock_guard lock(mutex_);
    live_ -= capacity;
    shelves_[size_class].first = new (block) FreeBlock{shelves_[size_class].first};
    cached_ += capacity;
    shrink_to(machine_bytes() / 4);
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };
  struct Shelf {
    FreeBlock* first = nullptr;
    uint64_t last_use = 0;
  };

  void* pop(size_t size_class) {
    FreeBlock* block = shelves_[size_class].first;
    shelves_[size_class].first = block->next;
    cached_ -= capacity_of(size_class);
    return block;
  }

  // A training step asks for the same sizes again, so the cache may hold all that a step freed. But with the live blocks it
  // stays within one and a half times their peak, however the sizes drift.
  void* take_fresh(size_t capacity) {
    const size_t needed = live_ + capacity;
    const size_t peak = std::max(peak_, needed);
    shrink_to(peak + std::max(peak / 2, kSmallestAllowance) - needed);
    if (void* block = take_from_system(capacity)) return block;
    shrink_to(0);
    return take_from_system(capacity);
  }

  void shrink_to(size_t limit) {
    while (cached_ > limit) {
      const size_t size_class = stalest_class();
      while (cached_ > limit && shelves_[size_class].first != nullptr) return_to_system(pop(size_class), capacity_of(size_class));
    }
  }

  size_t stalest_class() const {
    const auto age = [](const Shelf& shelf) { return shelf.first != nullptr ? shelf.last_use : UINT64_MAX; };
    return std::ranges::min_element(shelves_, {}, age) - shelves_.begin();
  }

  std::mutex mutex_;
  std::array<Shelf, kClassCount> shelves_{};
  uint64_t clock_ = 0;
  size_t live_ = 0;
  size_t peak_ = 0;
  size_t cached_ = 0;
};

// It has nothing to construct or destroy, so static tensors may use it in any order.
constinit BlockCache cache;

}  // namespace

std::byte* take_block(size_t bytes) {
  if (bytes > machine_bytes()) throw refusal(bytes);
  void* block = kExactBlocks ? ::operator new(bytes, std::align_val_t{kAlignment}, std::nothrow) : cache.take(class_of(bytes));
  if (block == nullptr) throw refusal(bytes);
  return static_cast<std::byte*>(block);
}

void return_block(std::byte* block, size_t bytes) noexcept {
  kExactBlocks ? ::operator delete(block, std::align_val_t{kAlignment}) : cache.put(block, class_of(bytes));
}

}  // namespace weft::runtime
