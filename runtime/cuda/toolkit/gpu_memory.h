// A GPU's blocks and its stack of scratch memory, and what happens when it runs out.
#pragma once

#include <vector>

#include "runtime/cuda/toolkit/allocator.h"

namespace weft::runtime::cuda {

// The caller holds the GPU's lock. See Gpu for what each method does.
class GpuMemory {
 public:
  explicit GpuMemory(int index) : index_(index) {}

  std::byte* take(size_t bytes);
  void give_back(std::byte* block);
  void empty_cache();
  Gpu::Usage& usage() { return allocator_.usage; }

  std::byte* push_scratch(size_t bytes);
  void pop_scratch();
  uint64_t scratch_generation() const { return generation_; }

 private:
  struct Frame {
    size_t end = 0;
    std::byte* overflow = nullptr;  // a block of its own, where the stack was too short
  };

  void drop_stack();
  void grow_stack(size_t bytes);
  [[noreturn]] void refuse(size_t bytes) const;

  int index_;
  Allocator allocator_;
  std::byte* stack_ = nullptr;
  size_t stack_bytes_ = 0;
  size_t deepest_ = 0;
  std::vector<Frame> frames_;
  uint64_t generation_ = 0;
};

}  // namespace weft::runtime::cuda
