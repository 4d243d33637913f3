// Runs a plan.
#pragma once

#include <span>

#include "runtime/collectives/communicator.h"
#include "runtime/core/memory.h"
#include "runtime/plan/plan.h"

namespace weft::runtime::plan {

// Holds the state of one run, so it serves one thread at a time.
class Executor {
 public:
  explicit Executor(Plan plan);

  // False where a check or scalar code failed. The inputs then hold what they held before, as they do after an exception from a
  // step that precedes the last check. Once a collective has started, a failure throws LateFailure and takes nothing back.
  [[nodiscard]] bool run(std::span<std::byte* const> inputs, std::span<const ScalarSlot> scalar_inputs, std::span<Memory> outputs,
                         std::span<ScalarSlot> scalar_outputs);

  // From now on, lowers each entry to the least time that its step takes.
  void time_steps(std::span<double> seconds) { seconds_ = seconds; }

 private:
  // The views of one call, kept between runs, and room for the numbers that they repeat.
  struct Views {
    std::vector<View> views;
    std::vector<ScalarSlot> numbers;
  };

  bool run_steps(std::span<Memory> outputs);
  void abandon();

  bool perform(const Launch& launch);
  bool perform(const Call& call) { return perform(call, views_[step_]); }
  bool perform(const Call& call, Views& views);
  bool perform(const Start& start);
  bool perform(const Wait& wait);
  bool perform(const Compute& compute) { return run_scalar_code(compute.code, slots_.data()); }
  bool perform(const Read& read);
  bool perform(const Require& require) const { return integer(require.slot) != 0; }
  bool perform(const Compare& compare);

  int64_t integer(Slot slot) const { return slots_[slot].integer; }
  std::span<const View> bind(const Call& call, Views& views) const;
  void shape(View& view, const Operand& operand) const;
  void* address(const Operand& operand, ScalarSlot& number) const;

  Plan plan_;
  std::vector<ScalarSlot> slots_;
  std::vector<std::byte*> addresses_;  // for each block
  std::vector<Memory> allocations_;    // for each block
  std::vector<Views> views_;           // for each step
  std::vector<int64_t> arguments_;
  std::span<double> seconds_;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  size_t step_ = 0;
  bool has_communicated_ = false;
};

}  // namespace weft::runtime::plan
