// From traces to the parts of a library.
#pragma once

#include "frontend/export/survey.h"
#include "jit/library/link.h"

namespace weft::frontend {

// Compiles the traces, which uses them up. The parts point into the memory that `survey` holds.
jit::LibraryParts compile_entries(std::span<const Export> entries, Survey& survey);

}  // namespace weft::frontend
