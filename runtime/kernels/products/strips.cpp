// Products with few rows, such as decoding one token: b is read once, in the order it lies in, and never packed.
#include <algorithm>

#include "runtime/core/interrupts.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/products/product.h"

namespace weft::runtime {
namespace {

constexpr int64_t kWidth = 2048;
constexpr int64_t kDepth = 4096;
// A b that must be converted or gathered passes through the first-level cache, this many of its lines at a time.
constexpr int64_t kStagedLines = 8;
constexpr int64_t kStagedLength = 512;

// For several rows and a b that has dense rows. Shallow tiles sweep along a few of those at a time. Returns the columns done.
int64_t add_in_tiles(const ProductKernels& kernels, const Product& product) {
  constexpr int64_t kStreams = 32;
  const int64_t columns = product.columns / 16 * 16;
  for (int64_t step = 0; step < product.depth; step += kStreams) {
    for (int64_t column = 0; column < columns; column += kernels.tile_columns()) {
      const Matrix sums = product.out.from(0, column);
      run_tiles(kernels, {product.a.from(0, step), product.b.from(step, column), sums, sums, product.rows,
                          std::min(kernels.tile_columns(), columns - column), std::min(kStreams, product.depth - step)});
    }
  }
  return columns;
}

// sums += a b, where a and sums have dense rows of the kernels' dtype.
void add_product(const ProductKernels& kernels, bool by_columns, const Product& product) {
  const auto run = [&](const Product& part, const Matrix& lines) {
    const Strip strip{part.a.data,         part.a.row_stride, lines.data,   lines.row_stride, part.out.data,
                      part.out.row_stride, part.rows,         part.columns, part.depth};
    (by_columns ? kernels.strip_by_columns : kernels.strip_by_rows)(strip);
  };
  const auto lines_of = [&](const Matrix& b) { return by_columns ? b.transposed() : b; };
  if (lines_of(product.b).has_dense_rows_of(kernels.dtype)) {
    if (by_columns || product.rows == 1 || !is_floating(kernels.dtype)) return run(product, lines_of(product.b));
    const int64_t done = add_in_tiles(kernels, product);
    return run(product.part(0, done, product.rows, product.columns - done), product.b.from(0, done));
  }

  alignas(64) std::byte buffer[kStagedLines * kStagedLength * sizeof(double)];
  const int64_t line_count = by_columns ? product.columns : product.depth;
  const int64_t line_length = by_columns ? product.depth : product.columns;
  for (int64_t line = 0; line < line_count; line += kStagedLines) {
    for (int64_t along = 0; along < line_length; along += kStagedLength) {
      const int64_t count = std::min(kStagedLines, line_count - line);
      const int64_t length = std::min(kStagedLength, line_length - along);
      Product part = product.part(0, by_columns ? line : along, product.rows, by_columns ? count : length);
      part.a = product.a.from(0, by_columns ? along : line);
      part.depth = by_columns ? length : count;
      run(part, with_dense_rows(lines_of(product.b).from(line, along), kernels.dtype, count, length, buffer));
    }
  }
}

void multiply_strip(const ProductKernels& kernels, bool by_columns, const Product& product) {
  const bool in_place = product.out.has_dense_rows_of(kernels.dtype);
  const int64_t sums_count = in_place ? 0 : product.rows * product.columns;
  const Scratch scratch((sums_count + product.rows * std::min(product.depth, kDepth)) * size_of(kernels.dtype));
  const Matrix sums = in_place ? product.out : Matrix{scratch.data(), kernels.dtype, product.columns};
  if (product.has_addend()) {
    copy_matrix(sums, product.addend, product.rows, product.columns);
  } else {
    zero_matrix(sums, product.rows, product.columns);
  }
  for (int64_t step = 0; step < product.depth; step += kDepth) {
    const int64_t depth = std::min(kDepth, product.depth - step);
    void* buffer = advance(scratch.data(), kernels.dtype, sums_count);
    const Matrix a = with_dense_rows(product.a.from(0, step), kernels.dtype, product.rows, depth, buffer);
    add_product(kernels, by_columns, {a, product.b.from(step, 0), {}, sums, product.rows, product.columns, depth});
  }
  if (!in_place) copy_matrix(product.out, sums, product.rows, product.columns);
}

}  // namespace

void multiply_in_strips(const ProductKernels& kernels, const Product& product, bool by_columns) {
  for (int64_t row = 0; row < product.rows; row += kStripRows) {
    for (int64_t column = 0; column < product.columns; column += kWidth) {
      interruption_point();
      multiply_strip(
          kernels, by_columns,
          product.part(row, column, std::min(kStripRows, product.rows - row), std::min(kWidth, product.columns - column)));
    }
  }
}

}  // namespace weft::runtime
