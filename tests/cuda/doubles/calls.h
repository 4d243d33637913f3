// How an entry point of any of the three libraries checks its arguments and reports its status.
#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <memory>
#include <type_traits>
#include <unordered_map>

#include "tests/cuda/doubles/services.h"

// The arguments after `status` are a message for fmt::format.
#define WEFT_REQUIRE(condition, status, ...)                                    \
  do {                                                                          \
    if (!(condition)) {                                                         \
      ::weft::doubles::services::wrong_call(#status, fmt::format(__VA_ARGS__)); \
      throw ::weft::doubles::Refused<decltype(status)>{status};                 \
    }                                                                           \
  } while (false)

// For what real hardware lets pass, with results that are undefined.
#define WEFT_INSIST(condition, ...)                                                   \
  do {                                                                                \
    if (!(condition)) ::weft::doubles::services::violation(fmt::format(__VA_ARGS__)); \
  } while (false)

namespace weft::doubles {

template <typename Status>
struct Refused {
  Status status;
};

// Runs `body` under the lock. One that returns nothing succeeds. `driver_failure` stands for a refusal by the driver.
template <typename Status, typename Body>
Status run_call(const char* function, Status driver_failure, Body body) {
  const auto lock = services::begin_call(function);
  try {
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        return Status{};
      } else {
        return body();
      }
    } catch (const Refused<Status>& refused) {
      return refused.status;
    }
  } catch (const Refused<CUresult>&) {
    return driver_failure;
  }
}

// State that is never destroyed, since calls may come from other destructors and from the thread that runs deferred work.
template <typename State>
State& lasting() {
  static State* const state = new State();
  return *state;
}

// The live objects of one kind. Handles are never used twice, so a stale one is always noticed.
template <typename Handle, typename Object>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(next_ += kSpacing);
    live_.emplace(handle, std::move(object));
    return handle;
  }
  std::shared_ptr<Object> find(Handle handle) const {
    const auto found = live_.find(handle);
    return found != live_.end() ? found->second : nullptr;
  }
  void remove(Handle handle) { live_.erase(handle); }

 private:
  static constexpr uintptr_t kSpacing = 16;

  std::unordered_map<Handle, std::shared_ptr<Object>> live_;
  // Each kind counts from a start of its own, where nothing is mapped.
  uintptr_t next_ = reinterpret_cast<uintptr_t>(this) << 24 | uintptr_t{1} << 63;
};

inline std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

}  // namespace weft::doubles
