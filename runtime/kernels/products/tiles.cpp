// Products in register tiles. A block of b is packed into the second-level cache, and strips of a pass over it.
// Each thread packs for itself, so there is nothing to wait for, and a is read in place unless its layout or dtype forbids.
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/products/product.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

constexpr int64_t kMostDepth = 384;
constexpr int64_t kPackedRows = 16 * kTileRows;
constexpr int64_t kStagedRows = 8 * kPackedRows;
// An operand that spans no more than this stays in the first-level cache as it lies.
constexpr int64_t kSmallBytes = 24 << 10;

int64_t block_depth(int64_t depth) {
  return depth <= kMostDepth ? depth : round_up(divide_up(depth, divide_up(depth, kMostDepth)), 16);
}

int64_t packed_bytes() {
  static const int64_t bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE) / 2, 128 << 10, 768 << 10);
  return bytes;
}

// Cuts `depth` dense lines into panels that are kWidth bytes wide. It takes a few lines at a time, because going down one whole
// panel would use a fraction of each cache line, at a stride that often maps them all to one set.
template <int64_t kWidth>
void cut_into_panels(std::byte* to, const std::byte* from, int64_t from_stride, int64_t panels, int64_t depth) {
  constexpr int64_t kLines = 8;
  for (int64_t first = 0; first < depth; first += kLines) {
    const int64_t last = std::min(first + kLines, depth);
    for (int64_t panel = 0; panel < panels; ++panel) {
#pragma nounroll
      for (int64_t line = first; line < last; ++line) {
        const std::byte* source = from + line * from_stride + panel * kWidth;
        __builtin_prefetch(source + kLines * from_stride);
        __builtin_memcpy_inline(to + (panel * depth + line) * kWidth, source, kWidth);
      }
    }
  }
}

// Copies from[depth, panels * width] into dense panels of [depth, width].
void pack_whole_panels(void* to, DType dtype, const Matrix& from, int64_t panels, int64_t width, int64_t depth) {
  const auto size = static_cast<int64_t>(size_of(dtype));
  const auto cut = [&](auto* routine) {
    routine(static_cast<std::byte*>(to), from.elements<std::byte>(), from.row_stride * size, panels, depth);
  };
  if (from.has_dense_rows_of(dtype)) {
    if (width * size == kTileRows * sizeof(float)) return cut(cut_into_panels<kTileRows * sizeof(float)>);
    if (width * size == kTileRows * sizeof(double)) return cut(cut_into_panels<kTileRows * sizeof(double)>);
    if (width * size == 64) return cut(cut_into_panels<64>);
    if (width * size == 256) return cut(cut_into_panels<256>);
  }
  for (int64_t panel = 0; panel < panels; ++panel) {
    copy_matrix({advance(to, dtype, panel * width * depth), dtype, width}, from.from(0, panel * width), depth, width);
  }
}

void pack_b(const ProductKernels& kernels, Product& block, Packing& packing, void* buffer) {
  const int64_t width = kernels.tile_columns();
  const int64_t panels = block.columns / width;
  pack_whole_panels(buffer, kernels.dtype, block.b, panels, width, block.depth);
  if (const int64_t rest = block.columns - panels * width; rest > 0) {
    const Matrix last{advance(buffer, kernels.dtype, panels * width * block.depth), kernels.dtype, width};
    zero_matrix(last, block.depth, width);
    copy_matrix(last, block.b.from(0, panels * width), block.depth, rest);
  }
  block.b = {buffer, kernels.dtype, width};
  packing.b_panel_stride = width * block.depth;
}

void pack_a(DType dtype, Product& block, Packing& packing, void* buffer) {
  if (block.a.dtype != dtype || block.a.row_stride != 1) {
    // The copy is dense along the same axis, which makes it a plain conversion.
    const Matrix copy = block.a.row_stride == 1 ? Matrix{buffer, dtype, 1, block.rows} : Matrix{buffer, dtype, block.depth, 1};
    if (copy.row_stride == 1) {
      copy_matrix(copy.transposed(), block.a.transposed(), block.depth, block.rows);
    } else {
      copy_matrix(copy, block.a, block.rows, block.depth);
    }
    block.a = copy;
    return;
  }
  int64_t row = 0;
  while (strip_height(block.rows - row) == kTileRows) row += kTileRows;
  pack_whole_panels(buffer, dtype, block.a.transposed(), row / kTileRows, kTileRows, block.depth);
  for (int64_t height = 0; row < block.rows; row += height) {
    height = strip_height(block.rows - row);
    copy_matrix({advance(buffer, dtype, row * block.depth), dtype, height}, block.a.from(row, 0).transposed(), block.depth,
                height);
  }
  block.a = {buffer, dtype, block.depth, 1};
  packing.a_in_strips = true;
}

// The product's output has dense rows of the kernels' dtype, and so has its addend.
void multiply_columns(const ProductKernels& kernels, const Product& product) {
  const DType dtype = kernels.dtype;
  const auto size = static_cast<int64_t>(size_of(dtype));
  const int64_t step = block_depth(product.depth);
  const bool a_in_place =
      product.a.dtype == dtype && (product.a.column_stride == 1 || product.a.column_stride * step * size <= kSmallBytes);
  const bool b_in_place = product.b.has_dense_rows_of(dtype) && product.columns % kernels.lanes == 0 &&
                          product.b.row_stride * step * size <= kSmallBytes;
  const Scratch a_buffer(a_in_place ? 0 : kPackedRows * step * size);
  const Scratch b_buffer(b_in_place ? 0 : round_up(product.columns, kernels.tile_columns()) * step * size);
  for (int64_t first = 0; first < product.depth; first += step) {
    Product block = product;
    block.a = product.a.from(0, first);
    block.b = product.b.from(first, 0);
    block.depth = std::min(step, product.depth - first);
    if (first > 0) block.addend = product.out;
    Packing packing;
    if (!b_in_place) pack_b(kernels, block, packing, b_buffer.data());
    const int64_t height = a_in_place ? product.rows : kPackedRows;
    for (int64_t row = 0; row < product.rows; row += height) {
      Product part = block.part(row, 0, std::min(height, product.rows - row), product.columns);
      if (!a_in_place) pack_a(dtype, part, packing, a_buffer.data());
      run_tiles(kernels, part, packing);
    }
  }
}

void multiply_into_dense_rows(const ProductKernels& kernels, Product product) {
  if (product.has_addend() && !product.addend.has_dense_rows_of(kernels.dtype)) {
    copy_matrix(product.out, product.addend, product.rows, product.columns);
    product.addend = product.out;
  }
  multiply_columns(kernels, product);
}

// The sums stay in a buffer until they are complete, so that a 16-bit result is rounded once.
void multiply_through_buffer(const ProductKernels& kernels, const Product& product) {
  const Scratch buffer(std::min(kStagedRows, product.rows) * product.columns * size_of(kernels.dtype));
  for (int64_t row = 0; row < product.rows; row += kStagedRows) {
    Product part = product.part(row, 0, std::min(kStagedRows, product.rows - row), product.columns);
    part.out = {buffer.data(), kernels.dtype, product.columns};
    multiply_into_dense_rows(kernels, part);
    copy_matrix(product.out.from(row, 0), part.out, part.rows, part.columns);
  }
}

// A tile whose last vector reaches past the output's edge is computed in a buffer.
void run_edge_tile(const ProductKernels& kernels, Tile tile, int64_t rows, int64_t columns) {
  alignas(64) std::byte buffer[kTileRows * kMostTileVectors * 64] = {};
  const Matrix staged{buffer, kernels.dtype, kernels.tile_columns()};
  const Matrix out{tile.c, kernels.dtype, tile.c_stride};
  if (tile.addend != nullptr) {
    copy_matrix(staged, {const_cast<void*>(tile.addend), kernels.dtype, tile.addend_stride}, rows, columns);
    tile.addend = buffer;
  }
  tile.c = buffer;
  tile.c_stride = tile.addend_stride = staged.row_stride;
  kernels.tiles[rows - 1][divide_up(columns, kernels.lanes) - 1](tile);
  copy_matrix(out, staged, rows, columns);
}

}  // namespace

int64_t packed_columns(const ProductKernels& kernels, int64_t depth) {
  constexpr int64_t kMostColumns = 1024;
  const int64_t fitting =
      packed_bytes() / (std::max<int64_t>(block_depth(depth), 1) * static_cast<int64_t>(size_of(kernels.dtype)));
  return std::clamp(fitting, kernels.tile_columns(), kMostColumns) / kernels.tile_columns() * kernels.tile_columns();
}

void run_tiles(const ProductKernels& kernels, const Product& product, Packing packing) {
  const auto size = static_cast<int64_t>(size_of(kernels.dtype));
  const int64_t width = kernels.tile_columns();
  const int64_t b_step = (packing.b_panel_stride != 0 ? packing.b_panel_stride : width) * size;
  Tile tile{.a_row_stride = packing.a_in_strips ? 1 : product.a.row_stride,
            .b_stride = product.b.row_stride,
            .depth = product.depth,
            .c_stride = product.out.row_stride,
            .addend_stride = product.addend.row_stride};
  for (int64_t row = 0, height = 0; row < product.rows; row += height) {
    height = strip_height(product.rows - row);
    tile.a = product.a.elements<std::byte>() + row * product.a.row_stride * size;
    tile.a_depth_stride = packing.a_in_strips ? height : product.a.column_stride;
    const std::byte* b = product.b.elements<std::byte>();
    for (int64_t column = 0; column < product.columns; column += width, b += b_step) {
      tile.b = b;
      tile.c = product.out.elements<std::byte>() + (row * tile.c_stride + column) * size;
      if (product.has_addend()) tile.addend = product.addend.elements<std::byte>() + (row * tile.addend_stride + column) * size;
      // The number of lanes is a power of two.
      const auto columns = static_cast<uint64_t>(std::min(width, product.columns - column));
      if ((columns & (kernels.lanes - 1)) == 0) {
        kernels.tiles[height - 1][(columns >> __builtin_ctzll(kernels.lanes)) - 1](tile);
      } else {
        run_edge_tile(kernels, tile, height, static_cast<int64_t>(columns));
      }
    }
  }
}

void multiply_in_tiles(const ProductKernels& kernels, const Product& product) {
  const int64_t blocks = divide_up(product.columns, packed_columns(kernels, product.depth));
  const int64_t width = round_up(divide_up(product.columns, blocks), kernels.tile_columns());
  for (int64_t column = 0; column < product.columns; column += width) {
    const Product block = product.part(0, column, product.rows, std::min(width, product.columns - column));
    if (product.out.has_dense_rows_of(kernels.dtype)) {
      multiply_into_dense_rows(kernels, block);
    } else {
      multiply_through_buffer(kernels, block);
    }
  }
}

}  // namespace weft::runtime
WEFT_END_TARGET
