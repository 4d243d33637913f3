// One matrix product, and the ways to compute it on one thread.
#pragma once

#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

// out[rows, columns] = addend + a[rows, depth] b[depth, columns]. There is no addend if its data is null.
struct Product {
  Matrix a;
  Matrix b;
  Matrix addend;
  Matrix out;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;

  bool has_addend() const { return addend.data != nullptr; }

  Product transposed() const {
    return {b.transposed(), a.transposed(), addend.transposed(), out.transposed(), columns, rows, depth};
  }

  Product part(int64_t row, int64_t column, int64_t part_rows, int64_t part_columns) const {
    return {a.from(row, 0),
            b.from(0, column),
            has_addend() ? addend.from(row, column) : addend,
            out.from(row, column),
            part_rows,
            part_columns,
            depth};
  }
};

// With this few rows, reading b costs more than the arithmetic does.
inline constexpr int64_t kStripRows = 4;

// Both take any strides, and any dtypes that convert to that of the kernels. Each element's sum has an order that depends on
// the depth alone, so a product may be cut into parts freely.
void multiply_in_strips(const ProductKernels& kernels, const Product& product);
void multiply_in_tiles(const ProductKernels& kernels, const Product& product);

// The most columns of b that `multiply_in_tiles` packs at a time. It reads a once for each such block.
int64_t packed_columns(const ProductKernels& kernels, int64_t depth);

// Where the operands of a product that is in cache lie, other than as its matrices say.
struct Packing {
  bool a_in_strips = false;    // each strip of rows is dense, a column after another, and starts at its first row times the depth
  int64_t b_panel_stride = 0;  // from one tile's columns to the next; zero if they simply follow in each row
};

// For operands of the kernels' dtype. All but a have dense rows, and those of b can be read up to a whole number of vectors.
void run_tiles(const ProductKernels& kernels, const Product& product, Packing packing = {});

// The height of the next strip of tiles. The last two share their rows, since a low tile leaves the multipliers waiting.
constexpr int64_t strip_height(int64_t rows_left) {
  if (rows_left <= kTileRows) return rows_left;
  return rows_left < kTileRows + 4 ? (rows_left + 1) / 2 : kTileRows;
}

}  // namespace weft::runtime
