// The one pool of threads that eager kernels, generated kernels and products share.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>

namespace weft::runtime {

// By default, the cores that this process may use.
int thread_count();
void set_thread_count(int count);

// Runs task(0) to task(count - 1), on the caller's thread and the pool's, and returns when all are done. A call from inside a
// task runs on that thread alone. The first exception that a task throws is rethrown.
void parallel_tasks(int64_t count, absl::FunctionRef<void(int64_t)> task);

// Covers [0, count) by ranges of at least `grain`, and wakes no thread where one range is enough. The ranges depend on the
// thread count, so whatever sums across them uses `parallel_tasks` with a fixed split.
void parallel_for(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t begin, int64_t end)> body);

}  // namespace weft::runtime
