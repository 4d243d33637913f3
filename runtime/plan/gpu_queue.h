// Holds a run's GPU work back until the host needs it, so that stretches of steps whose arguments repeat from run to run can go
// as one CUDA Graph. A step whose size, number or address keeps changing is launched by itself, between those stretches.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <span>
#include <vector>

#include "runtime/cuda/gpu.h"

namespace weft::runtime::plan {

class GpuQueue {
 public:
  // Lists all that a step's work depends on.
  using Describe = absl::FunctionRef<void(size_t step, std::vector<int64_t>& arguments)>;
  using Enqueue = absl::FunctionRef<void(size_t step)>;

  explicit GpuQueue(size_t step_count) : histories_(step_count) {}

  // The GPU of the waiting steps, or null where there are none.
  cuda::Gpu* gpu() const { return waiting_.empty() ? nullptr : gpu_; }
  void add(cuda::Gpu& gpu, size_t step);
  // After an exception, nothing is waiting either, and `unfinished` is the first step that was not enqueued.
  void flush(Describe describe, Enqueue enqueue);

  size_t unfinished = 0;

 private:
  struct History {
    std::vector<int64_t> arguments;
    int64_t repeats = 0;
    // Rises each time that the step spoils a recording, since making one costs many launches.
    int64_t repeats_needed = 2;

    bool is_steady() const { return repeats >= repeats_needed; }
  };

  struct Stretch {
    size_t last = 0;
    std::unique_ptr<cuda::Recording> recording;
  };

  void note_arguments(size_t step, Describe describe);
  void run_stretch(std::span<const size_t> steps, Enqueue enqueue);
  std::unique_ptr<cuda::Recording> record(std::span<const size_t> steps, Enqueue enqueue);

  cuda::Gpu* gpu_ = nullptr;
  std::vector<size_t> waiting_;
  std::vector<History> histories_;       // for each step
  std::map<size_t, Stretch> stretches_;  // by first step
  std::vector<int64_t> arguments_;
};

}  // namespace weft::runtime::plan
