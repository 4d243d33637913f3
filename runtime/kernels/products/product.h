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

inline bool has_dense_columns(const Matrix& matrix) { return matrix.row_stride == 1 && matrix.column_stride != 1; }

// With this few rows, reading b costs more than the arithmetic does.
inline constexpr int64_t kStripRows = 8;

// Both take any strides, and any dtypes that convert to that of the kernels. The order of an element's sum does not depend on
// where it lies, so a product may be cut into parts: freely for blocks, and at every sixteenth column for strips.
void multiply_in_strips(const ProductKernels& kernels, const Product& product, bool by_columns);
// It ends by fetching the start of `following`, which has no rows if the thread's next product is unknown.
void multiply_in_blocks(const ProductKernels& kernels, const Product& product, int64_t pass_depth, const Product& following);

// Which operand is lower triangular, as under a causal mask. Tiles pass over the rest of it, but for up to a vector's worth
// of elements in each row: those of an a must be zeros.
enum class Triangle : uint8_t { None, Out, A, TransposedA };

struct Tiling {
  Fetches* fetches = nullptr;
  Triangle triangle = Triangle::None;
  int64_t first_length = 0;    // of the triangle's first row; each row is one longer
  int64_t b_panel_stride = 0;  // from one tile's columns to the next; zero if they simply follow in each row
};

// For operands of the kernels' dtype. All but a have dense rows, and those of b can be read up to a whole number of vectors.
void run_tiles(const ProductKernels& kernels, const Product& product, const Tiling& tiling = {});

// `copy_matrix`, for a destination with dense rows of the kernels' dtype.
void pack_rows(const ProductKernels& kernels, const Matrix& to, const Matrix& from, int64_t rows, int64_t columns);

// Copies b[depth, columns] into dense panels, each as wide as a tile.
void pack_panels(const ProductKernels& kernels, void* to, const Matrix& b, int64_t depth, int64_t columns);

}  // namespace weft::runtime
