// Attention's backward pass. One kernel's blocks own queries and another's own keys, and each computes the weights again. That
// takes seven products where five would do with atomic sums, and in return a result is the same in every run.
#pragma once

#include "runtime/cuda/device/attention/scores.cuh"

// A query's summary is its log-sum-exp, as a score, and the dot product of its result with that result's gradient.
WEFT_DEVICE int padded_queries(const AttentionArguments& call) {
  using weft::runtime::cuda::kSummaryPadding;
  return (call.queries + kSummaryPadding - 1) / kSummaryPadding * kSummaryPadding;
}

WEFT_DEVICE float2* summaries_of(const AttentionArguments& call, int batch, int head) {
  return reinterpret_cast<float2*>(call.summaries) + (int64{batch} * call.heads + head) * padded_queries(call);
}

// This lane's quarter of the dot product of two first rows.
template <typename T>
WEFT_DEVICE float32 dot_in_quad(const Matrix<T>& a, const Matrix<T>& b, int width) {
  if (a.has_vectors_of(kChunkBytes) && b.has_vectors_of(kChunkBytes) && width % (kChunkBytes / sizeof(T)) == 0)
    return dot_in_chunks<4, 2>(a.data, b.data, width);
  float32 sum = 0;
#pragma unroll 1
  for (int column = place_in_quad(); column < width; column += 4) sum += widen(*a.at(0, column)) * widen(*b.at(0, column));
  return sum;
}

// A quad for each query. Those that see nothing, and the padding, get a shift that makes all their weights zero.
template <typename Shape>
WEFT_DEVICE void summarize_queries(const AttentionArguments& call) {
  using T = typename Shape::T;
  using weft::runtime::cuda::kRowsInSummaryBlock;
  const uint32 blocks = padded_queries(call) / kRowsInSummaryBlock;
  const int query = blockIdx.x % blocks * kRowsInSummaryBlock + threadIdx.x / 4;
  const int head = blockIdx.x / blocks % call.heads;
  const int batch = blockIdx.x / blocks / call.heads;
  float32 lse = -infinity();
  float32 dot = 0;
  if (query < call.queries) {
    lse = *head_of<float32>(call.lse, batch, head).at(query, 0);
    dot = dot_in_quad(head_of<T>(call.out, batch, head).from(query, 0), head_of<T>(call.out_gradient, batch, head).from(query, 0),
                      call.value_depth);
  }
  dot = sum_of_quad(dot);
  if (place_in_quad() == 0)
    summaries_of(call, batch, head)[query] = {lse == -infinity() ? infinity() : lse * Shape::kScoreUnit, dot};
}

// The two sides mirror each other. Each has rows that make scores (q or k), and rows that make the gradients of the weights (the
// gradient of out, or v).
template <typename Shape, bool kOwnsKeys, int kSharedBytes>
class Backward {
 public:
  explicit WEFT_DEVICE Backward(const AttentionArguments& call) : call_(call) {
    const int tiles = (own_count() + Shape::kRows - 1) / Shape::kRows;
    place_ = place_of_block(call, kOwnsKeys ? call.key_heads : call.heads, tiles);
    first_row_ = (kOwnsKeys ? place_.tile : tiles - 1 - place_.tile) * Shape::kRows;
    const int group = call.heads / call.key_heads;
    if constexpr (kOwnsKeys) {
      first_ = {place_.head * group, call.causal ? first_row_ : 0};
      end_ = {first_.head + group, call.queries};
    } else {
      first_ = {place_.head / group, 0};
      end_ = {first_.head + 1, call.causal ? min(call.keys, first_row_ + Shape::kRows) : call.keys};
    }
    if (first_.row >= end_.row) end_.head = first_.head;
  }

  WEFT_DEVICE void run() {
    const float32 scale = scale_of(call_);
    if constexpr (!Shape::kSliced) {
      own_side().scoring.load_into(tiles().own[0]);
      own_side().weighing.load_into(tiles().own[1]);
    }
    load_step(first_, 0);
    if constexpr (!kOwnsKeys) read_own_summaries();
    int turn = 0;
#pragma unroll 1
    for (Step step = first_; step.head < end_.head; step = after(step), turn ^= 1) {
      await_loads();
      load_step(after(step), turn ^ 1);
      add_step(step, turn, scale);
    }
    await_loads();
    store(scale);
  }

 private:
  using T = typename Shape::T;
  using Scores = typename Shape::Scores;
  using Result = typename Shape::Result;
  using StepTile = typename Shape::StepTile;
  static_assert(weft::runtime::cuda::kSummaryPadding % Shape::kStep == 0);

  // Where streamed rows start.
  struct Step {
    int head;
    int row;
  };
  struct Side {
    Rows<T> scoring;
    Rows<T> weighing;
  };
  struct Tiles {
    typename Shape::OwnTile own[2];
    StepTile streamed[2][2];
  };
  static_assert(sizeof(Tiles) == kSharedBytes);
  static WEFT_DEVICE Tiles& tiles() { return *reinterpret_cast<Tiles*>(tile_memory); }

  WEFT_DEVICE int own_count() const { return kOwnsKeys ? call_.keys : call_.queries; }
  WEFT_DEVICE int warp_row() const { return first_row_ + Shape::warp_row(); }

  WEFT_DEVICE Side side_of(const Heads& scoring, const Heads& weighing, int count, int head, int row) const {
    return {Rows<T>{head_of<T>(scoring, place_.batch, head), count, call_.depth}.from(row, 0),
            Rows<T>{head_of<T>(weighing, place_.batch, head), count, call_.value_depth}.from(row, 0)};
  }
  WEFT_DEVICE Side side_of(bool keys, int head, int row) const {
    return keys ? side_of(call_.k, call_.v, call_.keys, head, row)
                : side_of(call_.q, call_.out_gradient, call_.queries, head, row);
  }
  WEFT_DEVICE Side own_side() const { return side_of(kOwnsKeys, place_.head, first_row_); }
  WEFT_DEVICE Side streamed_side(Step step) const { return side_of(!kOwnsKeys, kOwnsKeys ? step.head : first_.head, step.row); }

  WEFT_DEVICE Step after(Step step) const {
    return step.row + Shape::kStep < end_.row ? Step{step.head, step.row + Shape::kStep} : Step{step.head + 1, first_.row};
  }

  WEFT_DEVICE void load_step(Step step, int turn) const {
    if (step.head < end_.head) {
      const Side side = streamed_side(step);
      side.scoring.from(0, Shape::slice_column()).load_into(tiles().streamed[turn][0]);
      side.weighing.from(0, Shape::slice_column()).load_into(tiles().streamed[turn][1]);
    }
    commit_loads();
  }

  WEFT_DEVICE void read_own_summaries() {
    const float2* summaries = summaries_of(call_, place_.batch, place_.head);
#pragma unroll
    for (int i = 0; i < Scores::kLaneRows; ++i) summaries_[i] = summaries[min(warp_row() + Scores::row_of(i), call_.queries - 1)];
  }

  WEFT_DEVICE void read_streamed_summaries(Step step) {
    const float2* summaries = summaries_of(call_, place_.batch, step.head) + step.row;
#pragma unroll
    for (int j = 0; j < Scores::kLaneColumns; j += 2) {
      const float4 pair = *reinterpret_cast<const float4*>(summaries + Scores::column_of(j));
      summaries_[j] = {pair.x, pair.y};
      summaries_[j + 1] = {pair.z, pair.w};
    }
  }

  WEFT_DEVICE bool needs(Step step) const {
    const bool meets = kOwnsKeys ? warp_row() < step.row + Shape::kStep : step.row < warp_row() + Shape::kWarpRows;
    return warp_row() < own_count() && (meets || !call_.causal);
  }

  WEFT_DEVICE void add_step(Step step, int turn, float32 scale) {
    Scores weights;
    Scores slopes;
    if constexpr (Shape::kSliced) {
      StepTile& spare = *reinterpret_cast<StepTile*>(&tiles().own[1]);
      Shape::add_sliced_scores(weights, own_side().scoring, streamed_side(step).scoring, tiles().own[0], spare, needs(step));
      Shape::add_sliced_scores(slopes, own_side().weighing, streamed_side(step).weighing, tiles().own[0], spare, needs(step));
    }
    if (!needs(step)) return;
    const StepTile(&streamed)[2] = tiles().streamed[turn];
    if constexpr (kOwnsKeys) read_streamed_summaries(step);
    if constexpr (!Shape::kSliced) Shape::add_scores(weights, tiles().own[0], streamed[0]);
    weigh(weights, step, scale);
    if constexpr (kOwnsKeys) Shape::add_weighted(v_gradient_, weights, streamed[1]);
    if constexpr (!Shape::kSliced) Shape::add_scores(slopes, tiles().own[1], streamed[1]);
    Scores::for_each(
        [&](int i, int j) { slopes.at(i, j) = weights.at(i, j) * (slopes.at(i, j) - summaries_[kOwnsKeys ? j : i].y); });
    Shape::add_weighted(scoring_gradient_, slopes, streamed[0]);
  }

  WEFT_DEVICE Rows<T> bias_at(Step step) const {
    const Matrix<T> bias = head_of<T>(call_.bias, place_.batch, kOwnsKeys ? step.head : place_.head);
    return Rows<T>{kOwnsKeys ? bias.transposed() : bias, own_count(), kOwnsKeys ? call_.queries : call_.keys}.from(warp_row(),
                                                                                                                   step.row);
  }

  WEFT_DEVICE void weigh(Scores& scores, Step step, float32 scale) const {
    Shape::scale_and_bias(scores, scale, bias_at(step));
    Scores::for_each([&](int i, int j) {
      // Rounding can lift a huge score far above its log-sum-exp.
      float32 exponent = scores.at(i, j) - summaries_[kOwnsKeys ? j : i].x;
      asm("min.NaN.f32 %0, %0, 0f00000000;" : "+f"(exponent));
      scores.at(i, j) = Shape::weight_of(exponent);
    });
    if constexpr (!kOwnsKeys) {
      Shape::hide_keys(scores, call_, warp_row(), step.row, 0);
    } else if (call_.causal && step.row < warp_row() + Shape::kWarpRows) {
      Scores::for_each([&](int i, int j) {
        if (step.row + Scores::column_of(j) < warp_row() + Scores::row_of(i)) scores.at(i, j) = 0;
      });
    }
  }

  WEFT_DEVICE void store(float32 scale) {
    Result::for_each([&](int i, int j) { scoring_gradient_.at(i, j) *= scale; });
    scoring_gradient_.put(tiles().own[0], Shape::warp_row(), 0);
    if constexpr (kOwnsKeys) v_gradient_.put(tiles().own[1], Shape::warp_row(), 0);
    __syncthreads();
    const Side side =
        side_of(kOwnsKeys ? call_.k_gradient : call_.q_gradient, call_.v_gradient, own_count(), place_.head, first_row_);
    side.scoring.from(0, Shape::slice_column()).store_from(tiles().own[0]);
    if constexpr (kOwnsKeys) side.weighing.from(0, Shape::slice_column()).store_from(tiles().own[1]);
  }

  const AttentionArguments& call_;
  Place place_;
  int first_row_;
  Step first_;
  Step end_;
  float2 summaries_[kOwnsKeys ? Scores::kLaneColumns : Scores::kLaneRows];
  Result scoring_gradient_;
  Result v_gradient_;
};
