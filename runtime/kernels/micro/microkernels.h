// The innermost loops of products and attention: a table of them for each vector width.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/core/dtype.h"

namespace weft::runtime {

inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kMostTileVectors = 4;

// c = addend + a b, for as many rows and vectors of columns as the kernel holds in registers. Strides count elements.
// The rows of b, c and the addend are dense. The addend may be null, or c itself.
struct Tile {
  const void* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const void* b;
  int64_t b_stride;
  int64_t depth;
  void* c;
  int64_t c_stride;
  const void* addend;
  int64_t addend_stride;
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

  int64_t tile_columns() const { return lanes * tile_vectors; }
};

inline constexpr int64_t kPanelVectors = 2;

// Attention scores with a row for each key and a lane for each query, so that a softmax needs no sum across lanes.
// Key i is hidden from the lanes before `i - diagonal`.
struct ScorePanel {
  float* scores;
  int64_t stride;
  int64_t keys;
  int64_t diagonal;
};

struct SoftmaxKernels {
  // Turns scores into weights relative to the running `largest`, and updates it and `sum`. Rescales the first `rows` rows of
  // `out`, which has the panel's stride, to match.
  void (*advance)(const ScorePanel& panel, float* largest, float* sum, float* out, int64_t rows);
  // Turns scores into probabilities, and the probabilities' gradients into those of the scores.
  void (*differentiate)(const ScorePanel& panel, float* gradients, const float* lse, const float* delta);
  // Turns one query's scores, padded with -inf to whole vectors, into weights relative to `largest`. Returns their sum.
  float (*weigh_row)(float* scores, int64_t count, float& largest);
};

struct Microkernels {
  ProductKernels float32;
  ProductKernels float64;
  SoftmaxKernels softmax;
};

extern const Microkernels kAvx2Microkernels;
extern const Microkernels kAvx512Microkernels;

}  // namespace weft::runtime
