// A function that `weft.export` marked, and one trace of it.
#pragma once

#include "frontend/export/changes.h"
#include "frontend/export/paths.h"
#include "frontend/tracing/pieces/piece.h"
#include "ir/graph/graph.h"
#include "runtime/library/description.h"

namespace weft::frontend {

struct Export {
  std::string name;
  Value function;
  Value caller;  // a plain function, which calls its first argument with the others
  Tensors examples;
  std::vector<std::string> parameter_names;
  lang::SourcePlace place = 0;
};

struct TracedEntry {
  struct Input {
    Ref<Storage> storage;
    size_t offset = 0;  // in bytes
    bool is_read = false;
    bool is_edited = false;   // by the entry's own ops
    bool is_written = false;  // by those, or because its location was given another value
  };

  const Export* entry = nullptr;
  Phase phase;
  Tensors arguments;

  // Its outputs are the results, and its scalar outputs their sizes.
  ir::Graph graph;
  Guards guards;
  // With the numbers of the example's call.
  Gathered gathered;
  std::vector<uint32_t> scalar_inputs;
  std::vector<Input> inputs;
  // Every older tensor whose memory the trace met.
  Tensors tensors;
  std::vector<runtime::library::DynamicSize> dynamic_sizes;
  std::vector<runtime::library::Result> results;
  bool returns_tuple = false;
  std::vector<LateError> late_errors;
  Changes changes;
};

// Whether they have the same dynamic sizes, and as many results.
bool has_same_interface(const TracedEntry& a, const TracedEntry& b);

// For arguments like the examples, but of these sizes. Notes in `paths` what it reads, and leaves the script's objects as they
// were. Raises what the entry raises, and GraphBreakError.
std::unique_ptr<TracedEntry> trace_entry(const Export& entry, std::span<const Sizes> sizes, const StateShape& shape,
                                         const Phase& phase, Paths& paths);

}  // namespace weft::frontend
