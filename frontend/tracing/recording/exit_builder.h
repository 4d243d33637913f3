// Works out a piece's exit from the state in which its trace ended.
#pragma once

#include "frontend/tracing/pieces/piece.h"
#include "frontend/tracing/recording/trace.h"

namespace weft::frontend {

// Fills the piece's exit and its lists of outputs, and the graph's. Throws a Break where a new class would outlive the trace.
void build_exit(const lang::RunOutcome& outcome, Trace& trace, Inputs& inputs, Piece& piece);

}  // namespace weft::frontend
