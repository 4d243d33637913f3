// Runs a plan.
#pragma once

#include <chrono>

#include "runtime/collectives/communicator.h"
#include "runtime/core/memory.h"
#include "runtime/plan/frame.h"
#include "runtime/plan/gpu_queue.h"

namespace weft::runtime::plan {

class Observer {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Observer() = default;
  // On a GPU, an observed step is launched by itself and waited for.
  virtual void step_done(size_t step, const Frame& frame, Clock::time_point start, Clock::time_point end) = 0;
};

// Holds the state of one run, so it serves one thread at a time.
class Executor {
 public:
  explicit Executor(Plan plan);

  // False where a check or scalar code failed. The inputs then hold what they held before, as they do after an exception from a
  // step that precedes the last check. Once a collective has started, a failure throws LateFailure and takes nothing back.
  // Work on a GPU may still be under way when it returns, but no check is.
  [[nodiscard]] bool run(std::span<std::byte* const> inputs, std::span<const ScalarSlot> scalar_inputs, std::span<Memory> outputs,
                         std::span<ScalarSlot> scalar_outputs);

  const Plan& plan() const { return plan_; }
  // What made the latest run return false.
  const LateFailure& failure() const { return failure_; }
  void observe(Observer* observer) { observer_ = observer; }

 private:
  struct Arenas {
    ~Arenas();

    Memory host;
    std::vector<std::unique_ptr<cuda::Scratch>> on_gpus;
  };

  void place_blocks(std::span<std::byte* const> inputs, Arenas& arenas);
  void place_constant(BlockId id);
  bool run_steps(std::span<Memory> outputs);
  bool prepare_memory(const Step& step, std::span<Memory> outputs);
  bool take_step(const Step& step);
  void flush();
  void abandon();

  bool perform(const Launch& launch);
  bool perform(const GpuLaunch& launch);
  bool perform(const Call& call);
  bool perform(const Start& start);
  bool perform(const Wait& wait);
  bool perform(const Compute& compute) { return run_scalar_code(compute.code, frame_.slots.data()); }
  bool perform(const Read& read);
  bool perform(const Require& require) const { return frame_.integer(require.slot) != 0; }
  bool perform(const Confirm& confirm);
  bool perform(const Compare& compare);

  Plan plan_;
  Frame frame_;
  std::vector<Memory> allocations_;    // for each block
  std::vector<Memory> constants_;      // those on a GPU
  std::vector<Views> views_;           // for each step
  std::vector<cuda::Kernel> kernels_;  // for each program, once it has run
  std::vector<cuda::Gpu*> queued_on_;  // for each step, the GPU whose queue it joins, if any
  GpuQueue queue_;
  std::vector<int64_t> arguments_;
  std::vector<void*> pointers_;
  Observer* observer_ = nullptr;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  size_t step_ = 0;
  bool has_communicated_ = false;
  std::optional<size_t> failed_step_;
  LateFailure failure_;
};

}  // namespace weft::runtime::plan
