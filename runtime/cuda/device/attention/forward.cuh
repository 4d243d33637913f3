// Attention's forward pass, with an online softmax. Where there are too few queries to fill the GPU, the keys are split among
// blocks as well, and `merge` joins their results.
#pragma once

#include "runtime/cuda/device/attention/scores.cuh"

template <typename Shape, int kSharedBytes>
class Forward {
 public:
  explicit WEFT_DEVICE Forward(const AttentionArguments& call) : call_(call) {
    const int tiles = (call.queries + Shape::kRows - 1) / Shape::kRows;
    place_ = place_of_block(call, call.heads, tiles);
    first_query_ = (tiles - 1 - place_.tile) * Shape::kRows;
    const int key_head = place_.head / (call.heads / call.key_heads);
    k_ = {head_of<T>(call.k, place_.batch, key_head), call.keys, call.depth};
    v_ = {head_of<T>(call.v, place_.batch, key_head), call.keys, call.value_depth};
#pragma unroll
    for (float32& largest : largest_) largest = -infinity();
  }

  WEFT_DEVICE void attend() {
    const int first_key = blockIdx.z * call_.keys_in_split;
    const int seen = call_.causal ? min(call_.keys, first_query_ + Shape::kRows) : call_.keys;
    const int end = first_key + min(seen - first_key, call_.keys_in_split);
    const float32 scale = scale_of(call_);
    if constexpr (!Shape::kSliced) queries().load_into(tiles().q);
    load_step(first_key, end, 0);
#pragma unroll 1
    for (int key = first_key, turn = 0; key < end; key += Shape::kStep, turn ^= 1) {
      await_loads();
      load_step(key + Shape::kStep, end, turn ^ 1);
      add_step(key, turn, scale);
    }
    await_loads();
#pragma unroll
    for (float32& sum : sums_) sum = sum_of_quad(sum);
    call_.splits == 1 ? store() : store_partial();
  }

  // A quad for each query.
  static WEFT_DEVICE void merge(const AttentionArguments& call) {
    const int64 rows = int64{call.batches} * call.heads * call.queries;
    const uint32 row = blockIdx.x * weft::runtime::cuda::kRowsInSummaryBlock + threadIdx.x / 4;
    if (row >= rows) return;
    const float2* summaries = reinterpret_cast<const float2*>(call.summaries) + row;
    float32 largest = -infinity();
    for (int split = 0; split < call.splits; ++split) largest = fmaxf(largest, summaries[split * rows].x);
    const int column = blockIdx.y * 4 + place_in_quad();
    const float32* parts = call.partial_outs + int64{row} * call.value_depth + column;
    float32 sum = 0;
    float32 value = 0;
    for (int split = 0; split < call.splits; ++split) {
      const float2 summary = summaries[split * rows];
      const float32 factor = Shape::weight_of(summary.x - shift_for(largest));
      sum += factor * summary.y;
      if (column < call.value_depth) value += factor * parts[split * rows * call.value_depth];
    }
    const int query = row % call.queries;
    const int head = row / call.queries % call.heads;
    const int batch = row / call.queries / call.heads;
    if (column < call.value_depth) *head_of<T>(call.out, batch, head).at(query, column) = convert<T>(value * normalizer(sum));
    if (column == 0) *head_of<float32>(call.lse, batch, head).at(query, 0) = lse_of(largest, sum);
  }

 private:
  using T = typename Shape::T;
  using Scores = typename Shape::Scores;
  using Result = typename Shape::Result;
  using PartialTile = Tile<float32, Shape::kRows, Shape::kWidth>;
  static constexpr int kLaneRows = Scores::kLaneRows;

  struct Tiles {
    typename Shape::OwnTile q;
    typename Shape::StepTile k[2];
    typename Shape::StepTile v[2];
  };
  static_assert(sizeof(Tiles) == kSharedBytes && sizeof(PartialTile) <= kSharedBytes);
  static WEFT_DEVICE Tiles& tiles() { return *reinterpret_cast<Tiles*>(tile_memory); }

  // A query that has seen nothing would subtract -inf from -inf, and has a sum of zero.
  static WEFT_DEVICE float32 shift_for(float32 largest) { return largest == -infinity() ? 0 : largest; }
  static WEFT_DEVICE float32 normalizer(float32 sum) { return sum == 0 ? 0 : __fdividef(1, sum); }
  static WEFT_DEVICE float32 lse_of(float32 largest, float32 sum) { return largest * (1 / Shape::kScoreUnit) + __logf(sum); }

  WEFT_DEVICE Rows<T> own_rows(const Heads& heads, int width) const {
    return Rows<T>{head_of<T>(heads, place_.batch, place_.head), call_.queries, width}.from(first_query_, 0);
  }
  WEFT_DEVICE Rows<T> queries() const { return own_rows(call_.q, call_.depth); }
  WEFT_DEVICE int warp_query() const { return first_query_ + Shape::warp_row(); }

  WEFT_DEVICE void load_step(int key, int end, int turn) const {
    if (key < end) {
      if constexpr (!Shape::kSliced) k_.from(key, 0).load_into(tiles().k[turn]);
      v_.from(key, Shape::slice_column()).load_into(tiles().v[turn]);
    }
    commit_loads();
  }

  WEFT_DEVICE void add_step(int key, int turn, float32 scale) {
    const bool is_needed = warp_query() < call_.queries && (!call_.causal || key < warp_query() + Shape::kWarpRows);
    Scores scores;
    if constexpr (Shape::kSliced)
      Shape::add_sliced_scores(scores, queries(), k_.from(key, 0), tiles().q, tiles().k[0], is_needed);
    if (!is_needed) return;
    if constexpr (!Shape::kSliced) Shape::add_scores(scores, tiles().q, tiles().k[turn]);
    Shape::scale_and_bias(scores, scale, own_rows(call_.bias, call_.keys).from(Shape::warp_row(), key));
    Shape::hide_keys(scores, call_, warp_query(), key, -infinity());
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i) weigh_row(scores, i);
    Shape::add_weighted(result_, scores, tiles().v[turn]);
  }

  // The maximum passes over a NaN score, which still spoils the sum.
  WEFT_DEVICE void weigh_row(Scores& scores, int i) {
    float32 largest = largest_[i];
#pragma unroll
    for (int j = 0; j < Scores::kLaneColumns; ++j) largest = fmaxf(largest, scores.at(i, j));
    largest = largest_of_quad(largest);
    const float32 shift = shift_for(largest);
    const float32 factor = Shape::weight_of(largest_[i] - shift);
    largest_[i] = largest;
    sums_[i] *= factor;
    result_.scale_row(i, factor);
#pragma unroll
    for (int j = 0; j < Scores::kLaneColumns; ++j) {
      scores.at(i, j) = Shape::weight_of(scores.at(i, j) - shift);
      sums_[i] += scores.at(i, j);
    }
  }

  // Calls `visit(i, query)` in one lane of the grid for each query.
  template <typename Visit>
  WEFT_DEVICE void for_each_query(Visit visit) const {
    if (place_in_quad() != 0 || Shape::slice_column() != 0) return;
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i) {
      if (warp_query() + Scores::row_of(i) < call_.queries) visit(i, warp_query() + Scores::row_of(i));
    }
  }

  WEFT_DEVICE void store() {
    const Matrix<float32> lse = head_of<float32>(call_.lse, place_.batch, place_.head);
    for_each_query([&](int i, int query) { *lse.at(query, 0) = lse_of(largest_[i], sums_[i]); });
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i) result_.scale_row(i, normalizer(sums_[i]));
    result_.put(tiles().q, Shape::warp_row(), 0);
    __syncthreads();
    own_rows(call_.out, call_.value_depth).from(0, Shape::slice_column()).store_from(tiles().q);
  }

  WEFT_DEVICE void store_partial() const {
    const int64 first_row = ((int64{blockIdx.z} * call_.batches + place_.batch) * call_.heads + place_.head) * call_.queries;
    float2* summaries = reinterpret_cast<float2*>(call_.summaries) + first_row;
    for_each_query([&](int i, int query) { summaries[query] = {largest_[i], sums_[i]}; });
    PartialTile& tile = *reinterpret_cast<PartialTile*>(tile_memory);
    result_.put(tile, Shape::warp_row(), 0);
    __syncthreads();
    const Matrix<float32> outs{call_.partial_outs + first_row * call_.value_depth, call_.value_depth, 1};
    Rows<float32>{outs, call_.queries, call_.value_depth}.from(first_query_, Shape::slice_column()).store_from(tile);
  }

  const AttentionArguments& call_;
  Place place_;
  int first_query_;
  Rows<T> k_;
  Rows<T> v_;
  Result result_;
  float32 largest_[kLaneRows];
  float32 sums_[kLaneRows] = {};  // this lane's part, until the end
};
