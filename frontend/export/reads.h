// A library checks no guards on its state, whose structure is fixed. But they tell what a trace read.
#pragma once

#include "frontend/export/entry.h"

namespace weft::frontend {

// Finds what the graph's inputs and the dynamic sizes stand for, and adds what was read and written to `paths`. The script's
// objects must be as they were at the start of the trace.
void follow_guards(TracedEntry& traced, const lang::FrameImages& frames, Paths& paths);

}  // namespace weft::frontend
