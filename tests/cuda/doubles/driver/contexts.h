// The GPUs that the double reports, each with its primary context, which is the only kind.
#pragma once

#include <array>

#include "tests/cuda/doubles/calls.h"

namespace weft::doubles {

inline constexpr int kMostThreads = 1024;
inline constexpr int kRegistersPerBlock = 65536;
inline constexpr int kPlainSharedBytes = 48 << 10;
inline constexpr std::array<uint32_t, 3> kLargestBlock{1024, 1024, 64};
inline constexpr std::array<uint32_t, 3> kLargestGrid{INT32_MAX, 65535, 65535};

struct Context : services::GpuIdentity {
  int retained = 0;
  size_t memory_bytes = 0;
  size_t used_bytes = 0;

  int most_shared_bytes() const { return (architecture == 90 ? 227 : 163) << 10; }
};

void require_initialized();
Context& current_context();

// An entry point that needs cuInit to have succeeded.
template <typename Body>
CUresult call(const char* function, Body body) {
  return run_call(function, CUDA_ERROR_UNKNOWN, [&] {
    require_initialized();
    if (services::is_stalled()) services::wait_until([] { return !services::is_stalled(); });
    return body();
  });
}

// Where an entry point is to put a result.
template <typename Value>
Value& out(Value* pointer) {
  WEFT_REQUIRE(pointer != nullptr, CUDA_ERROR_INVALID_VALUE, "the pointer for a result is null");
  return *pointer;
}

}  // namespace weft::doubles
