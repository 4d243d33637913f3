// Where a tensor's elements lie in a buffer.
#pragma once

#include "ir/symbolic/scalar.h"

namespace weft::ir {

using DimensionList = absl::InlinedVector<int, 8>;

struct Layout {
  Sizes sizes;
  Sizes strides;  // in elements
  Size offset;

  int rank() const { return static_cast<int>(sizes.size()); }
  bool same(const Layout& other) const;
};

bool same(const Sizes& a, const Sizes& b);
Size element_count(const Sizes& sizes);

// Row-major, with no gaps.
Layout contiguous_layout(const Sizes& sizes);
// With no gaps, and the dimensions in `order` from outermost to innermost.
Layout dense_layout(const Sizes& sizes, const DimensionList& order);
// The order in which `layout` is known to have no gaps and no overlap, if there is one. The offset plays no part.
std::optional<DimensionList> dense_order(const Layout& layout);
// Dimensions from the largest stride to the smallest, judged by hints. Ties, and broadcast dimensions, keep their places.
DimensionList stride_order(const Layout& layout);
Condition is_contiguous(const Layout& layout);

}  // namespace weft::ir
