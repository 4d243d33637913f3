// From suspended frames to a piece that stands for what they do next.
#pragma once

#include "frontend/tracing/recording/trace.h"

namespace weft::frontend {

struct Captured {
  // Null where no stretch from here can be a piece. `obstacle` then says why.
  std::shared_ptr<Piece> piece;
  std::optional<Break> obstacle;
};

// Changes nothing that the script can see. Raises GraphBreakError for a break where none is allowed.
Captured capture(const lang::FrameImages& frames, const TraceSettings& settings, const jit::CompileOptions& options);

// Lists the symbols that a call must supply, in `scalar_inputs`.
void find_scalar_inputs(ir::Graph& graph);

}  // namespace weft::frontend
