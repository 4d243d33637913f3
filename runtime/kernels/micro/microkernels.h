// The innermost loops of products and attention: a table of them for each vector width.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/core/dtype.h"

namespace weft::runtime {

inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kMostTileVectors = 4;
// A narrow tile needs more rows to keep the multipliers busy.
inline constexpr int64_t kTallTileRows = 12;
inline constexpr int64_t kTallTileVectors = 2;

inline constexpr int64_t kSegmentBytes = 256;

// Segments of memory that later work needs. Tiles fetch them into the second-level cache as they multiply, one in `gap` steps.
struct Fetches {
  const std::byte* const* next = nullptr;
  const std::byte* const* end = nullptr;
  int64_t gap = 0;
};

// c = addend + a b, for as many rows and vectors of columns as the kernel holds in registers. Strides count elements.
// The rows of b, c and the addend are dense, and b is read in whole vectors. The addend may be null, or c itself.
struct Tile {
  const void* a = nullptr;
  int64_t a_row_stride = 0;
  int64_t a_depth_stride = 0;
  const void* b = nullptr;
  int64_t b_stride = 0;
  int64_t depth = 0;
  void* c = nullptr;
  int64_t c_stride = 0;
  const void* addend = nullptr;
  int64_t addend_stride = 0;
  int64_t ragged = 0;  // the columns in the last vector, if it is not whole
  Fetches* fetches = nullptr;
};

// c += a b for a few rows, where reading b is the whole cost. The rows of a and c are dense.
struct Strip {
  const void* a;
  int64_t a_stride;
  const void* b;
  int64_t b_stride;
  void* c;
  int64_t c_stride;
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

using TileKernel = void (*)(const Tile& tile);
using StripKernel = void (*)(const Strip& strip);

struct ProductKernels {
  DType dtype;
  int64_t lanes;
  int64_t tile_vectors;
  StripKernel strip_by_rows;                                              // b has dense rows
  StripKernel strip_by_columns;                                           // b has dense columns
  std::array<std::array<TileKernel, kMostTileVectors>, kTileRows> tiles;  // by rows and by vectors, each less one
  std::array<TileKernel, kTallTileVectors> tall_tiles;                    // null where there are too few registers
  // Copies rows that are as wide as a tile.
  void (*copy_panel)(void* to, int64_t to_stride, const void* from, int64_t from_stride, int64_t rows);
  // Turns squares of a vector's size that lie side by side into squares that lie above one another in a panel.
  void (*transpose_squares)(void* to, const void* from, int64_t from_stride, int64_t squares);

  int64_t tile_columns() const { return lanes * tile_vectors; }
};

inline constexpr int64_t kMostQueries = 128;

// Attention scores, with a row for each query and a lane for each key. Row i sees the first `first_seen + i` of the keys, and
// at least one. The kernels leave zeros in the next vector's worth of places. There is room for rows in fours, and for a vector
// past the last one that holds a key.
struct Scores {
  float* values;
  int64_t stride;
  int64_t queries;
  int64_t keys;
  int64_t first_seen;
};

// Each array has an element for every row of the scores, up to whole vectors.
struct SoftmaxKernels {
  // Turns scores into weights relative to the running `largest`, and updates it and `sums`. Earlier weights are to be multiplied
  // by `factors`.
  void (*advance)(const Scores& scores, float* largest, float* sums, float* factors);
  // Turns scores into probabilities, and the probabilities' gradients into `scale` times those of the scores.
  void (*differentiate)(const Scores& scores, float* gradients, const float* lse, const float* deltas, float scale);
  // Turns one query's scores, padded with -inf to whole vectors, into weights relative to `largest`. Returns their sum.
  float (*weigh_row)(float* scores, int64_t count, float& largest);
  // to[i, :] = from[i, :] * factors[i]
  void (*scale_rows)(float* to, int64_t to_stride, const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                     const float* factors);
};

struct Microkernels {
  ProductKernels float32;
  ProductKernels float64;
  SoftmaxKernels softmax;
};

extern const Microkernels kAvx2Microkernels;
extern const Microkernels kAvx512Microkernels;

}  // namespace weft::runtime
