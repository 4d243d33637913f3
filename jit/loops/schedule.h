// Orders a kernel's work into passes over a row.
#pragma once

#include "jit/loops/kernel.h"

namespace weft::jit {

struct RowPass {
  std::vector<ValueId> reductions;
  std::vector<ValueId> keeps;  // costly values that later passes take from scratch memory
  std::vector<const Store*> stores;
  int cost = 0;  // of one turn of its innermost loop, with nothing recomputed
};

struct Schedule {
  std::vector<RowPass> passes;
  std::vector<const Store*> row_stores;  // after the last pass
};

// The dimension along which some array is dense, if that array takes a new cache line for each step along the last.
std::optional<int> find_transposed(const Kernel& kernel);

// Gives rows to a kernel that has none, and makes each total over elements a total over the rows' own reductions.
void settle_rows(Kernel& kernel);

// For a kernel whose rows are settled.
Schedule schedule(const Kernel& kernel);

}  // namespace weft::jit
