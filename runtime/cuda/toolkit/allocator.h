// Caches a GPU's memory, because the driver's own allocations wait for the whole device.
#pragma once

#include <map>
#include <set>

#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

// Cuts the driver's segments into blocks by best fit, and joins free neighbours. The caller holds the GPU's lock.
class Allocator {
 public:
  static constexpr size_t kAlignment = 256;

  // Null where the GPU has no room.
  std::byte* take(size_t bytes);
  void give_back(std::byte* address);
  // Frees every segment of which no part is in use. No work that uses one may be under way.
  void release_unused();

  Gpu::Usage usage;

 private:
  struct Block {
    size_t bytes = 0;
    std::byte* segment = nullptr;
    bool is_small = false;  // these have segments of their own, so that none keeps a large one alive
    bool is_free = true;
  };
  using Blocks = std::map<std::byte*, Block>;
  using FreeBlocks = std::set<std::pair<size_t, std::byte*>>;

  FreeBlocks& free_blocks(bool is_small) { return is_small ? small_ : large_; }
  Blocks::iterator add_segment(size_t bytes, bool is_small);
  Blocks::iterator find_free(size_t bytes, bool is_small);
  void mark_free(Blocks::iterator block);
  void join_with_next(Blocks::iterator block);

  Blocks blocks_;
  FreeBlocks small_;
  FreeBlocks large_;
};

// False under WEFT_CUDA_CACHING=0. Each block is then an exact allocation of the driver's, whose bounds a sanitizer knows.
bool is_caching();

}  // namespace weft::runtime::cuda
