// The sizes for which an entry is traced.
#pragma once

#include "frontend/export/entry.h"

namespace weft::frontend {

using ArgumentSizes = std::vector<Sizes>;

ArgumentSizes example_sizes(const Export& entry);

// Broadcasts, `squeeze` and `reshape` ask whether a size is 0 or 1. These are the example's sizes with other answers.
std::vector<ArgumentSizes> list_other_sizes(const TracedEntry& traced);

// Whether the trace holds for these sizes, which differ from its own only where those are dynamic.
bool serves(const TracedEntry& traced, const ArgumentSizes& sizes);

}  // namespace weft::frontend
