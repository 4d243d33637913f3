// One cached stretch of a compiled function: from a place to the next break, or to the function's return.
#pragma once

#include <memory>
#include <optional>

#include "frontend/tracing/pieces/breaks.h"
#include "frontend/tracing/pieces/exit.h"
#include "jit/compile.h"

namespace weft::frontend {

struct Piece {
  bool fits(const lang::FrameImages& frames, uint64_t call_epoch) { return guards.hold(frames, call_epoch, gathered); }
  // Comes right after `fits`. Empty where one of the graph's checks failed, and then nothing has changed.
  std::optional<lang::RunOutcome> run(const Value& owner);

  Guards guards;
  Gathered gathered;
  Exit exit;
  std::optional<Break> ending;

  std::unique_ptr<jit::CompiledGraph> graph;  // null where the trace ran no primitive
  std::vector<uint32_t> scalar_inputs;        // slots
  std::vector<uint32_t> scalar_outputs;
  size_t output_count = 0;

  // The interpreter's steps that it stands for.
  uint64_t step_count = 0;
  // Views count as ops, though they put nothing into the graph.
  bool has_tensor_ops = false;
  // False where it at most reads single numbers, which the interpreter does as fast.
  bool computes = false;
};

}  // namespace weft::frontend
