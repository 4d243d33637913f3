// From a traced graph to something that runs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/memory.h"
#include "runtime/plan/scalar_code.h"

namespace weft::ir {
class Graph;
}

namespace weft::runtime::plan {
struct Plan;
}

namespace weft::jit {

class Inspector;

struct CompileOptions {
  // Checks each generated kernel against the eager primitives, on copies of its inputs.
  bool verify = false;
  Inspector* inspector = nullptr;
};

// Thrown by a run under `verify`.
struct VerificationFailure {
  int64_t source = 0;  // of the node whose result differs
  std::string message;
};

// Thrown by a run in which a check fails after a collective has started. What the graph writes is then unspecified.
struct LateFailure {
  int64_t source = 0;
  std::optional<int64_t> index;  // that was out of range
};

// Matches a graph's lists of inputs and outputs, in order.
struct GraphCall {
  std::span<std::byte* const> inputs;
  std::span<const runtime::ScalarSlot> scalar_inputs;
  std::span<runtime::Memory> outputs;
  std::span<runtime::ScalarSlot> scalar_outputs;
};

class CompiledGraph {
 public:
  virtual ~CompiledGraph() = default;

  // False where a check failed. Every input then holds what it held before, so the interpreter can take over.
  [[nodiscard]] virtual bool run(const GraphCall& call) = 0;

  // The names of the primitives that survived the passes, in scheduled order.
  virtual const std::vector<std::string>& op_names() const = 0;
  // The generated kernels and library calls that one run launches.
  virtual int kernel_count() const = 0;

  virtual const runtime::plan::Plan& plan() const = 0;
  // The LLVM IR of each of the plan's `kernels`.
  virtual const std::vector<std::string>& kernel_texts() const = 0;
};

// Rewrites `graph` as it goes. The result does not refer to it.
std::unique_ptr<CompiledGraph> compile(ir::Graph& graph, const CompileOptions& options);

// For `weft info`: the LLVM version, and the vector instructions that kernels will use.
std::string describe_target();

}  // namespace weft::jit
