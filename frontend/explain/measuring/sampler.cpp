// A signal would cut sleeps and reads short, and a test at safe points would charge a slow line to the one after it.
#include "frontend/explain/measuring/sampler.h"

#include <csignal>

#include "lang/vm/stack.h"

namespace weft::explain {
namespace {

template <class Pointer>
Pointer peek(const Pointer& shared) {
  return __atomic_load_n(&shared, __ATOMIC_RELAXED);
}

// The interpreter runs on meanwhile, so a frame may be half written. That can spoil the sample and nothing else, because frames
// lie in a static array, code is never freed, and the position is tested.
lang::SourcePlace peek_at_user_place() {
  for (const lang::Frame* frame = peek(lang::call_stack.top); frame > lang::call_stack.bottom; --frame) {
    const lang::Code* code = peek(frame->code);
    if (code == nullptr || code->is_library) continue;
    const auto offset = std::bit_cast<uintptr_t>(peek(frame->next)) - std::bit_cast<uintptr_t>(code->instructions.data());
    const size_t position = std::max<size_t>(offset / sizeof(lang::Instruction), 1) - 1;
    return position < code->places.size() ? code->places[position] : 0;
  }
  return 0;
}

}  // namespace

Sampler::Sampler(const std::atomic<bool>& is_wanted) : thread_([this, &is_wanted] { sample(is_wanted); }) {}

Sampler::~Sampler() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  alarm_.notify_one();
  thread_.join();
}

std::map<int64_t, int64_t> Sampler::counts() {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void Sampler::sample(const std::atomic<bool>& is_wanted) {
  // Ctrl-C must reach the main thread, to end its sleep.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::unique_lock lock(mutex_);
  while (!alarm_.wait_for(lock, std::chrono::milliseconds(1), [this] { return is_stopping_; })) {
    if (is_wanted.load(std::memory_order_relaxed)) ++counts_[peek_at_user_place()];
  }
}

}  // namespace weft::explain
