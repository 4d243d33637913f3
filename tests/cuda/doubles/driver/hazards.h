// Finds accesses to the same bytes that nothing puts in order.
#pragma once

#include "tests/cuda/doubles/driver/clock.h"

namespace weft::doubles {

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct Footprint {
  std::vector<Range> reads;
  std::vector<Range> writes;
};

// A violation if it conflicts with other work that `before` does not cover. It is then kept, for later work to be checked
// against.
void add_footprint(const char* name, Stamp stamp, const Clock& before, Footprint footprint);

// A violation if work that `before` does not cover has touched the range.
void insist_unused(Range range, const Clock& before);

// For work that everything still to run comes after.
void forget_footprints(const Clock& settled);

}  // namespace weft::doubles
