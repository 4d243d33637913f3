// What attention's forward and backward passes share: the operands, the blocks, and the scores of one panel.
// Both keep queries in the lanes of vectors. Keys and values are then the left operands of tiles, and need no packing.
#pragma once

#include <algorithm>
#include <span>

#include "runtime/core/view.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/products/product.h"

namespace weft::runtime::attention {

// Queries, and keys, in a block.
inline constexpr int64_t kBlock = 64;
// The multiply-adds that are worth handing to a thread.
inline constexpr int64_t kWorkPerTask = 64 << 10;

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

struct Place {
  int64_t batch;
  int64_t head;
  int64_t first_query;
  int64_t queries;
};

struct Problem {
  Problem(const Microkernels& microkernels, bool causal, std::span<const View, 3> qkv, const View& scale, const View* bias);

  int64_t panel_width() const { return kPanelVectors * products.lanes; }
  int64_t query_blocks() const { return divide_up(queries, kBlock); }
  // How many keys the first `count` queries see.
  int64_t keys_seen_by(int64_t count) const { return causal ? std::min(keys, count) : keys; }
  int64_t work_per_block() const { return std::min(queries, kBlock) * std::max<int64_t>(keys * (depth + value_depth), 1); }
  // The blocks of one key head's queries are numbered with the costliest first.
  Place place_of(int64_t batch, int64_t key_head, int64_t block) const;

  const ProductKernels& products;
  const SoftmaxKernels& softmax;
  const View& q;
  const View& k;
  const View& v;
  const View* bias;
  bool causal;
  float scale;
  int64_t batches;
  int64_t key_heads;
  int64_t heads_per_key;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t value_depth;
};

// The keys or the values of one head, as float32 in rows that lie close together.
class CompactHead {
 public:
  CompactHead(const View& view, int64_t rows);

  void load(int64_t batch, int64_t head);
  Matrix from(int64_t row) const { return matrix_.from(row, 0); }

 private:
  const View& view_;
  int64_t rows_;
  bool in_place_;
  Buffer copy_;
  Matrix matrix_;
  const void* loaded_ = nullptr;
};

// Copies from[queries, columns] to `to`, with a lane for each query and zeros up to the end of the last panel.
void load_into_lanes(const Problem& problem, const Buffer& to, const Matrix& from, int64_t queries, int64_t columns);

void scale_rows(const Buffer& buffer, int64_t rows, int64_t columns, float factor);

// Fills the panel of `scores` that starts at `lane`, for the block of keys that starts at `first_key`. It holds no keys that
// are hidden from all its queries. `scaled_queries` has a lane for each query.
ScorePanel score_panel(const Problem& problem, const Place& place, const CompactHead& keys, const Buffer& scaled_queries,
                       int64_t first_key, int64_t lane, const Buffer& scores);

}  // namespace weft::runtime::attention
