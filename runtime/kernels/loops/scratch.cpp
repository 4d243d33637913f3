// Takes working memory from a stack that each thread has, or from the block cache where that is too small.
#include "runtime/kernels/loops/scratch.h"

#include "runtime/core/block_cache.h"

namespace weft::runtime {
namespace {

// One huge page: packed panels then lie evenly over the sets of the second-level cache, and need one address translation.
constexpr size_t kStackBytes = size_t{2} << 20;
constexpr size_t kAlignment = 64;

struct Stack {
  std::byte* base = take_block(kStackBytes);
  size_t used = 0;

  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack() { return_block(base, kStackBytes); }
};

thread_local Stack stack;

}  // namespace

Scratch::Scratch(size_t bytes) : bytes_(bytes), on_stack_(bytes <= kStackBytes - stack.used) {
  if (!on_stack_) {
    data_ = take_block(bytes);
    return;
  }
  bytes_ = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  data_ = stack.base + stack.used;
  stack.used += bytes_;
}

Scratch::~Scratch() {
  if (on_stack_) {
    stack.used -= bytes_;
  } else {
    return_block(data_, bytes_);
  }
}

}  // namespace weft::runtime
