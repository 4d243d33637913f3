// Ctrl-C inside long native work, which is given up only where that leaves nothing half done.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>

namespace weft::runtime {

// Set by the signal handler, after it has told the host. It may be stale, since the host can deal with a Ctrl-C by itself.
alignas(64) inline std::atomic<bool> was_interrupted = false;
// Throws the host's own exception if a Ctrl-C is pending. Only a host that sets `was_interrupted` needs one.
inline void (*raise_pending_interrupt)() = nullptr;

// Runs work that may be dropped at any `interruption_point`, on any thread of the pool. Calls do not nest.
void run_interruptibly(absl::FunctionRef<void()> work);
// From here on the work changes what others can see, so it runs to its end.
void point_of_no_return();

void give_up_if_allowed();

inline void interruption_point() {
  if (was_interrupted.load(std::memory_order_relaxed)) [[unlikely]] {
    give_up_if_allowed();
  }
}

}  // namespace weft::runtime
