// One cached stretch of a compiled function: from a place to the next break, or to the function's return.
#pragma once

#include <memory>
#include <optional>

#include "frontend/tracing/pieces/breaks.h"
#include "frontend/tracing/pieces/exit.h"
#include "jit/compile.h"
#include "lang/values/class.h"

namespace weft::frontend {

// The guards of a trace that went on until it raised.
struct Premise {
  Gathered gathered;
  Guards guards;
};

// What a library's check raises where it fails too late for the interpreter to replay the call and raise it.
struct LateError {
  int64_t place = 0;
  Ref<lang::Class> type;
  std::string cause;
};

struct Piece {
  bool fits(const lang::FrameImages& frames, uint64_t call_epoch) {
    return (!premise || premise->guards.hold(frames, call_epoch, premise->gathered)) && guards.hold(frames, call_epoch, gathered);
  }
  // Comes right after `fits`. Empty where one of the graph's checks failed, and then nothing has changed.
  std::optional<lang::RunOutcome> run(const Value& owner);

  Guards guards;
  Gathered gathered;
  Exit exit;
  std::optional<Break> ending;
  // Set where it ends just before a step that raises. Its own guards do not cover that step, so they would let in other calls.
  std::optional<Premise> premise;

  std::unique_ptr<jit::CompiledGraph> graph;  // null where the trace ran no primitive
  std::vector<uint32_t> scalar_inputs;        // slots
  std::vector<uint32_t> scalar_outputs;
  size_t output_count = 0;
  std::vector<LateError> late_errors;

  // The interpreter's steps that it stands for.
  uint64_t step_count = 0;
  // Views count as ops, though they put nothing into the graph.
  bool has_tensor_ops = false;
  // False where it at most reads single numbers, which the interpreter does as fast.
  bool computes = false;
};

}  // namespace weft::frontend
