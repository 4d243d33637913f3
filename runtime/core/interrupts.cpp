#include "runtime/core/interrupts.h"

#include <stdexcept>

namespace weft::runtime {
namespace {

// The host's exception can be made on its own thread only, so this one goes there first.
struct GivenUp {};

alignas(64) std::atomic<bool> may_give_up = false;

}  // namespace

void run_interruptibly(absl::FunctionRef<void()> work) {
  if (was_interrupted.load(std::memory_order_relaxed) && was_interrupted.exchange(false)) raise_pending_interrupt();
  may_give_up.store(true, std::memory_order_relaxed);
  try {
    work();
  } catch (const GivenUp&) {
    point_of_no_return();
    raise_pending_interrupt();
    throw std::runtime_error("interrupted");
  } catch (...) {
    point_of_no_return();
    throw;
  }
  point_of_no_return();
}

void point_of_no_return() { may_give_up.store(false, std::memory_order_relaxed); }

void give_up_if_allowed() {
  if (may_give_up.load(std::memory_order_relaxed)) throw GivenUp{};
}

}  // namespace weft::runtime
