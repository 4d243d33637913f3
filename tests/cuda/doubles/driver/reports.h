// The lock, violations and counts. Most of this is declared in services.h.
#pragma once

#include <mutex>

namespace weft::doubles {

std::mutex& big_lock();

// What messages begin with: the entry point, or the work that a stream is running.
inline thread_local const char* current_activity = "";

}  // namespace weft::doubles
