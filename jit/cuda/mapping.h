// Shares a kernel's loops among a GPU's threads.
//
// A group of threads takes a row, and its lanes take turns along it. A thread takes `width` neighbours in the last dimension.
#pragma once

#include "jit/loops/kernel.h"

namespace weft::jit {

inline constexpr int kWarpSize = 32;

// One place of a counter: it runs to `extent`, and each of its steps moves `step` along a dimension.
struct Digit {
  int dimension = 0;
  Size extent;
  int64_t step = 1;
};

struct Mapping {
  enum class Style : uint8_t {
    Elements,     // no dimension is inner, and a group is one thread
    Rows,         // a group's lanes are neighbouring threads
    Interleaved,  // neighbours in memory belong to different rows, and so do neighbouring threads
    OneRow,       // every dimension is inner, and all chunks' groups share the row
  };

  Style style = Style::Elements;
  int width = 1;
  int lanes = 1;   // a power of two
  int groups = 1;  // in a block
  // Least significant first.
  std::vector<Digit> row_digits;
  std::vector<Digit> inner_digits;
  // Where a pass is unrolled, its number of turns. Values then stay in registers from one pass or row to the next.
  std::optional<int64_t> turns;
  // Values that are the same everywhere and costly, such as an optimizer's corrections. One thread of each block computes them.
  std::vector<ValueId> block_values;
  bool has_narrow_indices = false;

  int threads() const { return lanes * groups; }
};

Size count_of(std::span<const Digit> digits);

// Also settles which of the kernel's dimensions are inner.
Mapping map_to_threads(Kernel& kernel);

}  // namespace weft::jit
