#include "runtime/cuda/toolkit/gpu_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/cuda/toolkit/driver.h"

namespace weft::runtime::cuda {

std::byte* GpuMemory::take(size_t bytes) {
  if (!is_caching()) empty_cache();
  if (std::byte* block = allocator_.take(bytes)) return block;
  empty_cache();
  if (std::byte* block = allocator_.take(bytes)) return block;
  refuse(bytes);
}

void GpuMemory::give_back(std::byte* block) { allocator_.give_back(block); }

void GpuMemory::empty_cache() {
  if (frames_.empty()) {
    drop_stack();
    deepest_ = 0;
  }
  WEFT_CUDA(cuCtxSynchronize);
  allocator_.release_unused();
}

void GpuMemory::refuse(size_t bytes) const {
  size_t free = 0;
  size_t total = 0;
  WEFT_CUDA(cuMemGetInfo, &free, &total);
  const auto mebibytes = [](size_t count) { return static_cast<double>(count) / (1 << 20); };
  const Gpu::Usage& usage = allocator_.usage;
  throw OutOfMemory(fmt::format(
      "cuda:{} is out of memory: {} bytes ({:.1f} MiB) were asked for. Of its {:.1f} MiB, {:.1f} are free, {:.1f} are "
      "in use by this process, and {:.1f} lie in gaps between those",
      index_, bytes, mebibytes(bytes), mebibytes(total), mebibytes(free), mebibytes(usage.allocated),
      mebibytes(usage.reserved - usage.allocated)));
}

void GpuMemory::drop_stack() {
  if (stack_ != nullptr) allocator_.give_back(std::exchange(stack_, nullptr));
  stack_bytes_ = 0;
  ++generation_;
}

// Where there is no room for all that has ever been wanted at once, frames take blocks of their own.
void GpuMemory::grow_stack(size_t bytes) {
  drop_stack();
  stack_ = allocator_.take(bytes);
  stack_bytes_ = stack_ != nullptr ? bytes : 0;
  deepest_ = stack_bytes_;
}

std::byte* GpuMemory::push_scratch(size_t bytes) {
  const size_t start = frames_.empty() ? 0 : frames_.back().end;
  const size_t end = start + ((bytes + Allocator::kAlignment - 1) / Allocator::kAlignment * Allocator::kAlignment);
  deepest_ = std::max(deepest_, end);
  if (frames_.empty() && deepest_ > stack_bytes_ && is_caching()) grow_stack(deepest_);
  Frame frame{.end = end};
  if (end > stack_bytes_) {
    frame.overflow = take(bytes);
    ++generation_;
  }
  frames_.push_back(frame);
  return frame.overflow != nullptr ? frame.overflow : stack_ + start;
}

void GpuMemory::pop_scratch() {
  if (frames_.back().overflow != nullptr) give_back(frames_.back().overflow);
  frames_.pop_back();
}

}  // namespace weft::runtime::cuda
