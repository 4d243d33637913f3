// Copies operands into the layouts that tiles read fastest. The microkernels take the bulk, and `copy_matrix` the rest.
#include <algorithm>

#include "runtime/kernels/products/product.h"

namespace weft::runtime {
namespace {

void transpose_panel(const ProductKernels& kernels, const Matrix& panel, const Matrix& b, int64_t depth, int64_t columns) {
  const int64_t whole_depth = depth & -kernels.lanes, whole_columns = columns & -kernels.lanes;
  for (int64_t column = 0; column < whole_columns; column += kernels.lanes) {
    kernels.transpose_squares(panel.from(0, column).data, b.from(0, column).data, b.column_stride,
                              depth >> __builtin_ctzll(kernels.lanes));
  }
  if (whole_depth < depth) copy_matrix(panel.from(whole_depth, 0), b.from(whole_depth, 0), depth - whole_depth, whole_columns);
  if (whole_columns < columns)
    copy_matrix(panel.from(0, whole_columns), b.from(0, whole_columns), depth, columns - whole_columns);
}

}  // namespace

void pack_rows(const ProductKernels& kernels, const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  const int64_t width = kernels.tile_columns();
  int64_t column = 0;
  for (; from.has_dense_rows_of(kernels.dtype) && column + width <= columns; column += width) {
    kernels.copy_panel(to.from(0, column).data, to.row_stride, from.from(0, column).data, from.row_stride, rows);
  }
  if (column < columns) copy_matrix(to.from(0, column), from.from(0, column), rows, columns - column);
}

void pack_panels(const ProductKernels& kernels, void* to, const Matrix& b, int64_t depth, int64_t columns) {
  const int64_t width = kernels.tile_columns();
  const auto pack = b.dtype == kernels.dtype && has_dense_columns(b) ? transpose_panel : pack_rows;
  for (int64_t column = 0; column < columns; column += width) {
    const Matrix panel{advance(to, kernels.dtype, column * depth), kernels.dtype, width};
    const int64_t count = std::min(width, columns - column);
    // Litter in the spare lanes would change no result, but it might be subnormal, and slow.
    if ((count & (kernels.lanes - 1)) != 0) zero_matrix(panel.from(0, count & -kernels.lanes), depth, kernels.lanes);
    pack(kernels, panel, b.from(0, column), depth, count);
  }
}

}  // namespace weft::runtime
