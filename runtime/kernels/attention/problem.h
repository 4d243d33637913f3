// What attention's forward and backward passes share: the operands, the blocks, and the scores of one block.
// Both keep keys in the lanes of vectors. Only keys and values are then ever transposed, and every result comes out in rows.
#pragma once

#include <algorithm>
#include <span>

#include "runtime/core/view.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/products/lookahead.h"
#include "runtime/kernels/products/product.h"

namespace weft::runtime::attention {

// The multiply-adds that are worth handing to a thread.
inline constexpr int64_t kWorkPerTask = 64 << 10;
// With more keys than this, fetching a head takes little time beside the work on it, and could not be done far enough ahead.
inline constexpr int64_t kMostKeysToFetch = 256;

// The matrix of one head, from a view of [batch, head, row, column], or of [batch, head, row] as one column.
inline Matrix head_of(const View& view, int64_t batch, int64_t head) {
  return {advance(view.data, view.dtype, batch * view.strides[0] + head * view.strides[1]), view.dtype, view.strides[2],
          view.rank() > 3 ? view.strides[3] : 1};
}

// A float32 matrix in scratch memory. A row takes an odd number of cache lines, so that a column spreads over all cache sets.
class Buffer {
 public:
  Buffer(int64_t rows, int64_t columns) : stride_(round_up(columns, 16) | 16), elements_(rows * stride_) {}

  float* at(int64_t row, int64_t column = 0) const { return &elements_[row * stride_ + column]; }
  Matrix from(int64_t row = 0, int64_t column = 0) const { return {at(row, column), DType::Float32, stride_}; }
  int64_t stride() const { return stride_; }

 private:
  int64_t stride_;
  ScratchArray<float> elements_;
};

// A block of one head's queries.
struct Place {
  int64_t batch;
  int64_t head;
  int64_t key_head;
  int64_t first_query;
  int64_t queries;

  Matrix rows_of(const View& view) const { return head_of(view, batch, head).from(first_query, 0); }
};

struct Problem {
  Problem(const Microkernels& microkernels, bool causal, std::span<const View, 3> qkv, const View& scale, const View* bias,
          int64_t block_queries);

  int64_t blocks_per_key_head() const { return heads_per_key * divide_up(queries, block_queries); }
  // How many keys the first `count` queries see.
  int64_t keys_seen_by(int64_t count) const { return causal ? std::min(keys, count) : keys; }
  int64_t work_per_block() const { return std::min(queries, block_queries) * std::max<int64_t>(keys * (depth + value_depth), 1); }
  // About how many steps the tiles take in one product over a block's scores.
  int64_t steps_in(const Place& place) const;
  // Groups number the key heads of all the batches. The blocks of each are numbered with the costliest first.
  Place place_of(int64_t group, int64_t block) const;

  // to[i, :] = from[i, :] * factors[i], for float32 with dense rows.
  void scale_rows(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns, const float* factors) const {
    softmax.scale_rows(to.elements<float>(), to.row_stride, from.elements<float>(), from.row_stride, rows, columns, factors);
  }

  const ProductKernels& products;
  const SoftmaxKernels& softmax;
  const View& q;
  const View& k;
  const View& v;
  const View* bias;
  bool causal;
  float scale;
  int64_t groups;
  int64_t key_heads;
  int64_t heads_per_key;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t value_depth;
  int64_t block_queries;
};

// Some rows of an operand as a tile's b wants them: float32, close together, and in whole vectors. They are copied if need be.
class CompactRows {
 public:
  CompactRows(const Problem& problem, const View& view, int64_t most_rows);

  void load(const Matrix& source, int64_t rows);
  Matrix from(int64_t row = 0) const { return matrix_.from(row, 0); }

 private:
  int64_t columns_;
  bool in_place_;
  Buffer copy_;
  Matrix matrix_;
};

// The keys or the values of one head, transposed into panels.
class KeyPanels {
 public:
  KeyPanels(const Problem& problem, const View& view);

  void load(const Matrix& source, float factor);
  // scores = addend + rows times the transposed keys from `first_key` on, wherever a query sees a key.
  void multiply(const Matrix& rows, int64_t first_key, const Matrix& addend, const Scores& scores, Fetches* fetches) const;

 private:
  const Problem& problem_;
  const ProductKernels& kernels_;
  int64_t keys_;
  int64_t depth_;
  ScratchArray<float> panels_;
};

inline Matrix matrix_of(const Scores& scores) { return {scores.values, DType::Float32, scores.stride}; }

// Room for the scores of a block of queries and a chunk of keys. A chunk is a multiple of a block, so that each query of a causal
// block sees some of every chunk that the block does.
class ScoreBuffer {
 public:
  ScoreBuffer(const Problem& problem, int64_t chunk);

  // Computes nothing.
  Scores shape_of(const Place& place, int64_t first_key) const;
  Scores compute(const Place& place, int64_t first_key, const Matrix& queries, const KeyPanels& scaled_keys,
                 Fetches* fetches) const;

 private:
  const Problem& problem_;
  int64_t chunk_;
  Buffer buffer_;
};

}  // namespace weft::runtime::attention
