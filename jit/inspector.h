// How `weft explain` sees a graph as it is compiled, and each of its runs.
#pragma once

#include "jit/planning/lower.h"
#include "runtime/plan/executor.h"

namespace weft::jit {

class RunObserver : public runtime::plan::Observer {
 public:
  virtual void run_started() = 0;
  // However it ended.
  virtual void run_ended() = 0;
};

class Inspector {
 public:
  virtual ~Inspector() = default;

  // The arguments last only for this call. May return null.
  virtual std::unique_ptr<RunObserver> inspect(const ir::Graph& graph, std::span<const Step> steps, const Lowered& lowered) = 0;
};

}  // namespace weft::jit
