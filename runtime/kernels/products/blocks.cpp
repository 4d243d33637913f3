// Runs a product's passes, blocks and groups. Each thread packs for itself, so there is nothing to wait for.
#include <algorithm>

#include "runtime/core/interrupts.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/products/blocking.h"
#include "runtime/kernels/products/lookahead.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

constexpr int64_t kStagedRows = 768;

// The product's output has dense rows of the kernels' dtype, and so has its addend.
class Passes {
 public:
  Passes(const ProductKernels& kernels, const Product& product, int64_t pass_depth)
      : kernels_(kernels),
        product_(product),
        blocking_(kernels, product, pass_depth),
        a_stride_(round_up(has_dense_columns(product.a) ? blocking_.most_rows() : blocking_.depth, 16) | 16),
        a_buffer_(blocking_.a_in_place ? 0
                                       : a_stride_ * (has_dense_columns(product.a) ? blocking_.depth : blocking_.most_rows()) *
                                             size_of(kernels.dtype)),
        b_buffer_(round_up(blocking_.columns, kernels.tile_columns()) * blocking_.depth * size_of(kernels.dtype)) {}

  void run(const Product& following) {
    Product pass = pass_from(product_, 0, 0);
    for (int64_t column = 0, step = 0; column < product_.columns;) {
      if ((step += blocking_.depth) >= product_.depth) step = 0, column += blocking_.columns;
      const Product next = column < product_.columns ? pass_from(product_, column, step) : pass_from(following, 0, 0);
      run_pass(pass, next);
      pass = next;
    }
  }

 private:
  Product pass_from(const Product& product, int64_t column, int64_t step) const {
    if (product.rows == 0) return product;
    Product pass = product.part(0, column, product.rows, std::min(blocking_.columns, product.columns - column));
    pass.a = pass.a.from(0, step);
    pass.b = pass.b.from(step, 0);
    pass.depth = std::min(blocking_.depth, product.depth - step);
    if (step > 0) pass.addend = pass.out;
    return pass;
  }

  Product block_from(const Product& pass, int64_t row) const {
    return pass.part(row, 0, blocking_.rows_from(row, pass.rows), pass.columns);
  }

  Product group_from(const Product& block, int64_t column) const {
    return block.part(0, column, block.rows, std::min(blocking_.group, block.columns - column));
  }

  // Where a block stands in its pass. The first one packs b, a group at a time, and the others find it packed.
  struct Turn {
    bool is_first;
    bool is_last;
  };

  void run_pass(const Product& pass, const Product& next_pass) {
    Product block = block_from(pass, 0);
    for (int64_t row = 0; row < pass.rows;) {
      const Turn turn{row == 0, row + block.rows == pass.rows};
      row += block.rows;
      const Product next = turn.is_last ? (next_pass.rows > 0 ? block_from(next_pass, 0) : next_pass) : block_from(pass, row);
      interruption_point();
      run_block(block, turn, next);
      block = next;
    }
  }

  void run_block(Product block, Turn turn, const Product& next) {
    if (!blocking_.a_in_place) block.a = copy_of_a(block);
    for (int64_t column = 0; column < block.columns; column += blocking_.group) {
      Product group = group_from(block, column);
      Tiling tiling;
      if (blocking_.looks_ahead) tiling.fetches = look_ahead(block, column, turn, next);
      if (!blocking_.b_in_place || (group.columns & (kernels_.lanes - 1)) != 0) {
        void* panels = advance(b_buffer_.data(), kernels_.dtype, turn.is_first && turn.is_last ? 0 : column * group.depth);
        if (turn.is_first) pack_panels(kernels_, panels, group.b, group.depth, group.columns);
        group.b = {panels, kernels_.dtype, kernels_.tile_columns()};
        tiling.b_panel_stride = kernels_.tile_columns() * group.depth;
      }
      run_tiles(kernels_, group, tiling);
    }
  }

  // The copy is dense along the same axis, with an odd number of cache lines to a row.
  Matrix copy_of_a(const Product& block) const {
    const Matrix copy{a_buffer_.data(), kernels_.dtype, a_stride_};
    if (!has_dense_columns(block.a)) {
      copy_matrix(copy, block.a, block.rows, block.depth);
      return copy;
    }
    pack_rows(kernels_, copy, block.a.transposed(), block.depth, block.rows);
    return copy.transposed();
  }

  // What the next group needs, and this group's share of the next block's a.
  Fetches* look_ahead(const Product& block, int64_t column, Turn turn, const Product& next) {
    const int64_t end = std::min(column + blocking_.group, block.columns);
    const bool block_goes_on = end < block.columns;
    if (block_goes_on || next.rows > 0) {
      const Product group = block_goes_on ? group_from(block, end) : group_from(next, 0);
      if (block_goes_on ? turn.is_first : turn.is_last) lookahead_.add(group.b, group.depth, group.columns);
      lookahead_.add(group.out, group.rows, group.columns);
      if (group.addend.data != group.out.data) lookahead_.add(group.addend, group.rows, group.columns);
    }
    if (next.rows > 0) {
      const bool transposed = has_dense_columns(next.a);
      const int64_t lines = transposed ? next.depth : next.rows;
      const int64_t first = lines * column / block.columns, last = lines * end / block.columns;
      lookahead_.add((transposed ? next.a.transposed() : next.a).from(first, 0), last - first,
                     transposed ? next.rows : next.depth);
    }
    return lookahead_.spread_over(block.rows / kTileRows * divide_up(end - column, kernels_.tile_columns()) * block.depth);
  }

  const ProductKernels& kernels_;
  const Product& product_;
  Blocking blocking_;
  int64_t a_stride_;
  Scratch a_buffer_;
  Scratch b_buffer_;
  Lookahead lookahead_;
};

void multiply_into_dense_rows(const ProductKernels& kernels, Product product, int64_t pass_depth, const Product& following) {
  if (product.has_addend() && !product.addend.has_dense_rows_of(kernels.dtype)) {
    copy_matrix(product.out, product.addend, product.rows, product.columns);
    product.addend = product.out;
  }
  Passes(kernels, product, pass_depth).run(following);
}

// The sums stay in a buffer until they are complete, so that a 16-bit result is rounded once.
void multiply_through_buffer(const ProductKernels& kernels, const Product& product, int64_t pass_depth) {
  const int64_t height = even_share(product.rows, kStagedRows, kTileRows), width = Blocking(kernels, product, pass_depth).columns;
  const Scratch buffer(height * width * size_of(kernels.dtype));
  for (int64_t column = 0; column < product.columns; column += width) {
    for (int64_t row = 0; row < product.rows; row += height) {
      Product part = product.part(row, column, std::min(height, product.rows - row), std::min(width, product.columns - column));
      part.out = {buffer.data(), kernels.dtype, width};
      multiply_into_dense_rows(kernels, part, pass_depth, {});
      copy_matrix(product.out.from(row, column), part.out, part.rows, part.columns);
    }
  }
}

}  // namespace

void multiply_in_blocks(const ProductKernels& kernels, const Product& product, int64_t pass_depth, const Product& following) {
  if (product.out.has_dense_rows_of(kernels.dtype)) return multiply_into_dense_rows(kernels, product, pass_depth, following);
  multiply_through_buffer(kernels, product, pass_depth);
}

}  // namespace weft::runtime
WEFT_END_TARGET
