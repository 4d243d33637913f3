// The rules behind `Blocking`. A copy costs about five cycles for each cache line, so an operand is read in place unless its
// lines lie so far apart that they crowd into a few sets of the caches, and many tiles read them.
#include "runtime/kernels/products/blocking.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

namespace weft::runtime {
namespace {

constexpr int64_t kLineBytes = 64;
// Operands of less than this in all are not worth a list of what to fetch.
constexpr int64_t kFewBytes = 64 << 10;

int64_t second_level_bytes() {
  static const int64_t bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 384 << 10, 1536 << 10);
  return bytes;
}

int64_t bytes_of(const Matrix& matrix, int64_t elements) { return elements * static_cast<int64_t>(size_of(matrix.dtype)); }

// A third of the cache holds b. The rest holds what is being fetched, and what streams through.
int64_t pass_columns(const Product& product, int64_t depth, int64_t size) {
  const int64_t room = second_level_bytes() / 3, segment = kSegmentBytes / size;
  if (depth * product.columns * size <= room) return product.columns;
  return even_share(product.columns, std::max<int64_t>(room / (depth * kSegmentBytes), 1) * segment, segment);
}

int64_t block_rows(const Product& product, int64_t depth) {
  // One segment of each line of a.
  if (has_dense_columns(product.a)) return 64;
  // Rows that lie a multiple of some power of two apart share that fraction of the cache's sets.
  const auto alignment_of = [](const Matrix& matrix) {
    return std::countr_zero(static_cast<uint32_t>(bytes_of(matrix, matrix.row_stride))) % 32;
  };
  const int alignment = std::max(alignment_of(product.a), alignment_of(product.out));
  const int64_t fitting = (second_level_bytes() / 4 >> alignment) / kTallTileRows * kTallTileRows;
  return std::clamp<int64_t>(fitting, kTallTileRows, depth <= 128 ? 96 : 48);
}

bool is_compact(const Matrix& a) { return a.column_stride <= 1 || (a.row_stride == 1 && bytes_of(a, a.column_stride) <= 512); }

bool can_leave_a(const ProductKernels& kernels, const Matrix& a, int64_t columns) {
  if (a.dtype != kernels.dtype) return false;
  const int64_t most_readings = bytes_of(a, a.column_stride) <= 2048 ? 4 : 2;
  return is_compact(a) || (has_dense_columns(a) && columns <= most_readings * kernels.tile_columns());
}

bool can_leave_b(const ProductKernels& kernels, const Product& product) {
  const Matrix& b = product.b;
  if (!b.has_dense_rows_of(kernels.dtype)) return false;
  if (product.rows <= 2 * kTileRows) return true;
  const bool is_aligned = (reinterpret_cast<uintptr_t>(b.data) | bytes_of(b, b.row_stride)) % kLineBytes == 0;
  if (!is_aligned && product.rows > 8 * kTileRows) return false;
  return b.row_stride <= (is_compact(product.a) && product.rows <= 256 ? 4 : 1) * kernels.tile_columns();
}

}  // namespace

int64_t pass_depth_for(const Product& product) {
  constexpr int64_t kFew = 64;
  // With few rows, most time goes into reading b, which is fastest along whole rows. With few columns, the same holds for a.
  if (product.rows <= kFew && product.b.column_stride == 1 && product.columns > 4 * kFew) return even_share(product.depth, 64, 4);
  // Each step through a transposed a takes a cache line of its own.
  if (has_dense_columns(product.a)) return even_share(product.depth, 128, 4);
  return even_share(product.depth, product.columns <= kFew ? 1024 : 256, 4);
}

Blocking::Blocking(const ProductKernels& kernels, const Product& product, int64_t pass_depth) : depth(pass_depth) {
  const auto size = static_cast<int64_t>(size_of(kernels.dtype));
  columns = pass_columns(product, depth, size);
  // In a shallow product most time goes into writing the output, which is fastest along whole rows.
  const bool is_shallow = product.depth <= 16;
  rows = is_shallow ? 96 : block_rows(product, depth);
  group = is_shallow ? round_up(columns, kernels.tile_columns()) : kSegmentBytes / size;
  a_in_place = can_leave_a(kernels, product.a, columns);
  b_in_place = can_leave_b(kernels, product);
  looks_ahead = ((product.rows + product.columns) * product.depth + product.rows * product.columns) * size > kFewBytes;
}

}  // namespace weft::runtime
