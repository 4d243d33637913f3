// Chooses how a product is computed, and cuts it into parts for threads. No sum is cut, so threads never change a result.
#include "runtime/kernels/products/partition.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "runtime/kernels/products/blocking.h"

namespace weft::runtime {
namespace {

// The multiply-adds that take a microsecond or two, which is more than handing them to a thread does.
constexpr int64_t kTileWorkPerTask = 128 << 10;
constexpr int64_t kStripWorkPerTask = 8 << 10;
// What it costs to bring one element to the multipliers, in multiply-adds.
constexpr int64_t kCostOfPacking = 8;
constexpr int64_t kCostOfReading = 4;
// A transposed a is mostly a gradient, which other cores have just written.
constexpr int64_t kCostOfCrossing = 12;
// The elements of an output part that is large enough to hide those costs.
constexpr int64_t kLargePart = 512 * 512;

// Parts start at multiples of this, so that they share no cache line of a dense output.
constexpr int64_t kColumnUnit = 16;

template <bool kByColumns>
void integer_strip(const Strip& strip) {
  for (int64_t row = 0; row < strip.rows; ++row) {
    const uint64_t* a = static_cast<const uint64_t*>(strip.a) + row * strip.a_stride;
    uint64_t* c = static_cast<uint64_t*>(strip.c) + row * strip.c_stride;
    for (int64_t line = 0; line < (kByColumns ? strip.columns : strip.depth); ++line) {
      const uint64_t* b = static_cast<const uint64_t*>(strip.b) + line * strip.b_stride;
      const int64_t length = kByColumns ? strip.depth : strip.columns;
      for (int64_t i = 0; i < length; ++i) c[kByColumns ? line : i] += a[kByColumns ? i : line] * b[i];
    }
  }
}

// Every integer dtype wraps around as the low bits of int64 do.
constexpr ProductKernels kIntegerKernels{.dtype = DType::Int64,
                                         .lanes = 1,
                                         .tile_vectors = 1,
                                         .strip_by_rows = integer_strip<false>,
                                         .strip_by_columns = integer_strip<true>};

const ProductKernels& kernels_for(const Microkernels& microkernels, DType dtype) {
  if (!is_floating(dtype)) return kIntegerKernels;
  return dtype == DType::Float64 ? microkernels.float64 : microkernels.float32;
}

// The last steps of a dot product are slow, and more than a few rows repay that only if they are long.
bool suits_strips(int64_t rows, int64_t depth) { return rows <= (depth >= 256 ? kStripRows : kStripRows / 2); }

// Whether strips take dot products with the columns of b, or add up its rows.
bool is_read_by_columns(const Product& product) {
  if (product.columns == 1 || product.depth == 1) return product.depth > 1;
  return product.b.column_stride != 1 && (product.b.row_stride == 1 || product.b.row_stride < product.b.column_stride);
}

// Strips want few rows, and tiles want the output's rows dense.
bool is_better_transposed(const Product& product) {
  constexpr int64_t kShortestDot = 16;
  if (suits_strips(product.rows, product.depth)) return product.columns < product.rows;
  if (suits_strips(product.columns, product.depth) && (product.depth >= kShortestDot || product.a.row_stride == 1)) return true;
  // A linear layer's weights can then be read as they lie, and only its few tokens are transposed, on the way in and out.
  if (has_dense_columns(product.b) && product.rows <= 128 && product.columns >= 8 * product.rows && product.depth >= 256)
    return true;
  return product.out.column_stride != 1 && product.out.row_stride == 1;
}

}  // namespace

Partition::Partition(const Microkernels& microkernels, const Product& original, int64_t copies, int64_t threads)
    : kernels_(&kernels_for(microkernels, original.out.dtype)), transposed_(is_better_transposed(original)) {
  const Product product = transposed_ ? original.transposed() : original;
  in_strips_ = suits_strips(product.rows, product.depth) || product.depth == 0 || kernels_ == &kIntegerKernels;
  by_columns_ = is_read_by_columns(product);
  pass_depth_ = pass_depth_for(product);
  height_ = product.rows;
  width_ = product.columns;
  const int64_t work = product.rows * product.columns * std::max<int64_t>(product.depth, 1);
  const int64_t work_per_task = in_strips_ ? kStripWorkPerTask : kTileWorkPerTask;
  threads = std::min(threads, copies * work / work_per_task);
  parallel_ = threads > 1;
  if (!parallel_) return;

  if (!in_strips_) {
    cut_tiles(product, copies, threads);
  } else if (product.rows <= kStripRows) {
    width_ = round_up(divide_up(product.columns, divide_up(threads, copies)), kColumnUnit);
  } else {
    height_ = divide_up(product.rows, divide_up(threads, copies));
  }
  down_ = divide_up(product.rows, height_);
  across_ = divide_up(product.columns, width_);
  grain_ = divide_up(work_per_task * part_count(), work);
}

// Parts above one another pack the same columns of b, and parts side by side read the same rows of a.
void Partition::cut_tiles(const Product& product, int64_t copies, int64_t threads) {
  const int64_t cost_of_a = product.a.has_dense_rows_of(kernels_->dtype) ? kCostOfReading : kCostOfCrossing;
  // A large product makes several parts for each thread, so that one which falls behind can be relieved.
  threads *= std::clamp<int64_t>(copies * product.rows * product.columns / (threads * kLargePart), 1, 4);
  int64_t best = std::numeric_limits<int64_t>::max();
  for (int64_t across = 1; across <= threads; ++across) {
    const int64_t width = std::min(product.columns, round_up(divide_up(product.columns, across), kernels_->tile_columns()));
    const int64_t in_a_row = copies * divide_up(product.columns, width);
    for (const int64_t down : {divide_up(threads, in_a_row), threads / std::gcd(in_a_row, threads)}) {
      const int64_t height = std::max(divide_up(product.rows, down), kTileRows);
      const int64_t rounds = divide_up(in_a_row * divide_up(product.rows, height), threads);
      const int64_t cost = rounds * (height * width + kCostOfPacking * width + cost_of_a * height);
      if (cost >= best) continue;
      best = cost;
      height_ = height;
      width_ = width;
    }
  }
}

Product Partition::piece(const Product& original, int64_t part) const {
  const Product product = transposed_ ? original.transposed() : original;
  if (part_count() == 1) return product;
  const int64_t row = part / across_ * height_, column = part % across_ * width_;
  return product.part(row, column, std::min(height_, product.rows - row), std::min(width_, product.columns - column));
}

Product Partition::piece(const Product& original, double from, double to) const {
  const Product product = transposed_ ? original.transposed() : original;
  const bool by_rows = !in_strips_ && 2 * product.rows >= product.columns;
  const int64_t count = by_rows ? product.rows : product.columns,
                unit = by_rows ? kColumnUnit : std::max(kColumnUnit, kernels_->tile_columns());
  const auto place_of = [&](double fraction) {
    const auto nearest =
        static_cast<int64_t>(std::max(fraction, 0.0) * static_cast<double>(count) / static_cast<double>(unit) + 0.5) * unit;
    return fraction >= 1 ? count : std::min(nearest, count);
  };
  const int64_t first = place_of(from), length = place_of(to) - first;
  return by_rows ? product.part(first, 0, length, product.columns) : product.part(0, first, product.rows, length);
}

void Partition::multiply(const Product& piece, const Product& following) const {
  if (piece.rows == 0 || piece.columns == 0) return;
  in_strips_ ? multiply_in_strips(*kernels_, piece, by_columns_) : multiply_in_blocks(*kernels_, piece, pass_depth_, following);
}

}  // namespace weft::runtime
