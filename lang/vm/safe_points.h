// Work that must wait until the interpreter is between instructions: Ctrl-C, closing dead generators, and collecting cycles.
#pragma once

#include <atomic>

#include "lang/values/collector.h"

namespace weft::lang {

// Safe in a signal handler. The next safe point raises KeyboardInterrupt.
void request_interrupt();
// Raises it now, if it was requested. For natives that wait or work for long.
void check_interrupt();

inline std::atomic<bool> needs_attention = false;

inline void request_attention() { needs_attention.store(true, std::memory_order_relaxed); }

void attend_to_generators();
void attend_to_everything();

// Where a program lets go of an object, so that a generator's `finally` runs before the next statement.
inline void after_release() {
  if (needs_attention.load(std::memory_order_relaxed)) [[unlikely]] {
    attend_to_generators();
  }
}

// At calls and loops.
inline void safe_point() {
  if (needs_attention.load(std::memory_order_relaxed) || Collector::is_due()) [[unlikely]] {
    attend_to_everything();
  }
}

}  // namespace weft::lang
