// How one thread cuts a product for its caches, and which operands it copies.
// A pass keeps some of b in the second-level cache while all the rows of a go by, a block at a time.
#pragma once

#include "runtime/kernels/products/product.h"

namespace weft::runtime {

// The smallest multiple of `unit` that covers `count` in as few pieces as `most` does.
constexpr int64_t even_share(int64_t count, int64_t most, int64_t unit) {
  return count <= most ? count : round_up(divide_up(count, divide_up(count, most)), unit);
}

// How many terms of each sum a pass adds. It decides the rounding, so all the parts of a product take that of the whole.
int64_t pass_depth_for(const Product& product);

struct Blocking {
  Blocking(const ProductKernels& kernels, const Product& product, int64_t pass_depth);

  // The last block takes a few more rows, where they would make a poor block of their own.
  int64_t most_rows() const { return rows + rows / 2; }
  int64_t rows_from(int64_t row, int64_t count) const { return count - row <= most_rows() ? count - row : rows; }

  int64_t depth;    // of a pass
  int64_t columns;  // of a pass
  int64_t rows;     // of a block
  int64_t group;    // the columns of a block that are packed and multiplied in one go
  bool a_in_place;
  bool b_in_place;
  bool looks_ahead;
};

}  // namespace weft::runtime
