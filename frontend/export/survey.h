// Traces all the entries over one state.
#pragma once

#include "frontend/export/entry.h"

namespace weft::frontend {

struct Survey {
  StateShape shape;
  Paths paths;
  // Every phase that calls can lead to, starting with the script's own.
  std::vector<Phase> phases;
  std::vector<std::unique_ptr<TracedEntry>> traces;
};

// Raises where an entry cannot be one graph, or changes the structure of the state.
Survey survey_entries(std::span<const Export> entries);

}  // namespace weft::frontend
