// Rewrites of a graph that keep its results. Each is defined in the file of its name.
#pragma once

#include <span>
#include <string_view>

#include "ir/graph/graph.h"

namespace weft::ir {

void remove_dead_code(Graph& graph);
void expand_arg_reductions(Graph& graph);
void split_long_reductions(Graph& graph);
void scatter_by_selection(Graph& graph);
void distribute_over_pieces(Graph& graph);
void add_into_windows(Graph& graph);
void purify_whole_writes(Graph& graph);
void forward_stores(Graph& graph);
void simplify(Graph& graph);
void merge_common_nodes(Graph& graph);
void expand_small_products(Graph& graph);
void fold_addends(Graph& graph);
void hoist_checks(Graph& graph);

struct Pass {
  std::string_view name;
  void (*run)(Graph&);
};

// In the order in which they run.
std::span<const Pass> passes();

}  // namespace weft::ir
