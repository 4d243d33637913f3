#include "runtime/plan/cpu_launch.h"

#include <algorithm>

#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"

namespace weft::runtime::plan {
namespace {

// Elements times their cost: a few microseconds, below which waking a thread does not pay.
constexpr int64_t kLeastTaskWork = 160'000;
// Some tens of milliseconds, after which a kernel looks for a Ctrl-C.
constexpr int64_t kMostUnbrokenWork = 1'000'000'000;

void* thread_scratch(int64_t bytes) {
  if (bytes == 0) return nullptr;
  // Not from the cache of blocks, which may be gone before a thread ends.
  thread_local std::vector<std::byte> scratch;
  constexpr size_t kAlignment = 64;
  size_t room = static_cast<size_t>(bytes) + kAlignment;
  if (scratch.size() < room) scratch = std::vector<std::byte>(room);
  void* start = scratch.data();
  return std::align(kAlignment, static_cast<size_t>(bytes), start, room);
}

}  // namespace

void launch_on_cpu(KernelFunction kernel, const Launch& launch, const Frame& frame, const int64_t* arguments) {
  const int64_t rows = frame.integer(launch.rows);
  const int64_t chunks = frame.integer(launch.chunks);
  const int64_t scratch_bytes = frame.integer(launch.scratch_bytes);
  const auto run_rows = [&](int64_t begin, int64_t end, int64_t chunk) {
    interruption_point();
    kernel(arguments, begin, end, chunk, thread_scratch(scratch_bytes));
  };
  const int64_t row_work = std::clamp<int64_t>(frame.integer(launch.row_length), 1, kLeastTaskWork) * launch.element_cost;
  if (chunks > 1) {
    const auto boundary = [&](int64_t chunk) { return (rows / chunks * chunk) + (rows % chunks * chunk / chunks); };
    parallel_tasks(chunks, [&](int64_t chunk) { run_rows(boundary(chunk), boundary(chunk + 1), chunk); });
  } else if (chunks == 1 || rows == 1 || (rows < kLeastTaskWork && rows * row_work < 2 * kLeastTaskWork)) {
    if (rows > 0 || chunks == 1) run_rows(0, rows, 0);
  } else {
    parallel_for(rows, 1 + (kLeastTaskWork / row_work), [&](int64_t begin, int64_t end) {
      const int64_t stretch =
          1 + (kMostUnbrokenWork / launch.element_cost / std::max<int64_t>(frame.integer(launch.row_length), 1));
      for (int64_t row = begin; row < end; row += stretch) run_rows(row, std::min(row + stretch, end), 0);
    });
  }
}

}  // namespace weft::runtime::plan
