// Covers a product that is in cache with register tiles, a strip of rows at a time.
#include <algorithm>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/products/product.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

// The last two strips share their rows, since a low tile leaves the multipliers waiting.
constexpr int64_t strip_height(int64_t rows_left) {
  if (rows_left <= kTileRows) return rows_left;
  return rows_left < kTileRows + 4 ? (rows_left + 1) / 2 : kTileRows;
}

}  // namespace

void run_tiles(const ProductKernels& kernels, const Product& product, const Tiling& tiling) {
  const auto size = static_cast<int64_t>(size_of(kernels.dtype));
  const int64_t width = kernels.tile_columns();
  // The number of lanes is a power of two.
  const int64_t last_lane = kernels.lanes - 1, lane_bits = __builtin_ctzll(kernels.lanes);
  const int64_t b_step = (tiling.b_panel_stride != 0 ? tiling.b_panel_stride : width) * size;
  const bool is_narrow = kernels.tall_tiles[0] != nullptr && product.columns <= kTallTileVectors * kernels.lanes;
  Tile tile{.a_row_stride = product.a.row_stride,
            .a_depth_stride = product.a.column_stride,
            .b_stride = product.b.row_stride,
            .c_stride = product.out.row_stride,
            .addend_stride = product.addend.row_stride,
            .fetches = tiling.fetches};
  for (int64_t row = 0, height = 0; row < product.rows; row += height) {
    const int64_t left = product.rows - row;
    const bool tall = is_narrow && (left == kTallTileRows || left >= kTallTileRows + 4);
    height = tall ? kTallTileRows : strip_height(left);
    const TileKernel* const tiles = tall ? kernels.tall_tiles.data() : kernels.tiles[height - 1].data();
    const int64_t reach = tiling.first_length + row + height - 1;
    const int64_t end =
        tiling.triangle == Triangle::Out ? std::min(product.columns, (reach + last_lane) & ~last_lane) : product.columns;
    const int64_t skipped = tiling.triangle == Triangle::TransposedA ? std::max<int64_t>(row + 1 - tiling.first_length, 0) : 0;
    tile.depth = tiling.triangle == Triangle::A ? std::min(product.depth, reach) : product.depth - skipped;
    tile.a = product.a.elements<std::byte>() + (row * tile.a_row_stride + skipped * tile.a_depth_stride) * size;
    const std::byte* b = product.b.elements<std::byte>() + skipped * tile.b_stride * size;
    for (int64_t column = 0; column < end; column += width, b += b_step) {
      const int64_t columns = std::min(width, end - column);
      tile.b = b;
      tile.c = product.out.elements<std::byte>() + (row * tile.c_stride + column) * size;
      if (product.has_addend()) tile.addend = product.addend.elements<std::byte>() + (row * tile.addend_stride + column) * size;
      tile.ragged = columns & last_lane;
      tiles[(columns - 1) >> lane_bits](tile);
    }
  }
}

}  // namespace weft::runtime
WEFT_END_TARGET
