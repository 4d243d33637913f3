// Attention's forward pass, with an online softmax: a block of queries meets the keys a block at a time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/attention/problem.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::attention {
namespace {

constexpr float kHidden = -std::numeric_limits<float>::infinity();
// With this few queries it does not pay to transpose the keys, and each query goes alone.
constexpr int64_t kFewQueries = 3;
constexpr int64_t kBlockQueries = 64;
constexpr int64_t kChunkKeys = 4 * kBlockQueries;

// A query that sees nothing has a sum of zero.
float normalizer(float sum) { return sum == 0 ? 0 : 1 / sum; }

class Forward {
 public:
  Forward(const Problem& problem, const View& out, const View& lse)
      : problem_(problem),
        out_(out),
        lse_(lse),
        keys_(problem, problem.k),
        values_(problem, problem.v, problem.keys_seen_by(problem.queries)),
        queries_(problem, problem.q, kBlockQueries),
        scores_(problem, kChunkKeys),
        weighted_(kBlockQueries, problem.value_depth) {}

  // `next` is the block that this thread is likely to take afterwards.
  void run(const Place& place, const Place& next) {
    load_keys(place);
    queries_.load(place.rows_of(problem_.q), place.queries);
    std::fill_n(largest_, kBlockQueries, kHidden);
    std::fill_n(sums_, kBlockQueries, 0.0F);
    if (problem_.keys == 0) zero_matrix(weighted_.from(), place.queries, problem_.value_depth);

    Fetches* const fetches = look_ahead(place, next);
    const int64_t seen = problem_.keys_seen_by(place.first_query + place.queries);
    interruption_point();
    for (int64_t key = 0; key < seen; key += kChunkKeys) add_chunk(place, key, fetches);
    store_out(place);
    store_lse(place);
  }

 private:
  void load_keys(const Place& place) {
    if (place.batch == loaded_.batch && place.key_head == loaded_.key_head) return;
    keys_.load(head_of(problem_.k, place.batch, place.key_head), problem_.scale);
    values_.load(head_of(problem_.v, place.batch, place.key_head), problem_.keys_seen_by(problem_.queries));
    loaded_ = place;
  }

  // The costliest block of a head comes first, and has the most time to fetch the next head's keys and values.
  Fetches* look_ahead(const Place& place, const Place& next) {
    lookahead_.add(place.rows_of(out_), place.queries, problem_.value_depth);
    lookahead_.add(next.rows_of(problem_.q), next.queries, problem_.depth);
    const int64_t following = place.batch * problem_.key_heads + place.key_head + 1;
    if (following != fetched_group_ && following < problem_.groups && problem_.keys <= kMostKeysToFetch) {
      const Place head = problem_.place_of(following, 0);
      lookahead_.add(head_of(problem_.k, head.batch, head.key_head), problem_.keys, problem_.depth);
      lookahead_.add(head_of(problem_.v, head.batch, head.key_head), problem_.keys, problem_.value_depth);
      fetched_group_ = following;
    }
    return lookahead_.spread_over(2 * problem_.steps_in(place));
  }

  void add_chunk(const Place& place, int64_t key, Fetches* fetches) {
    const Scores scores = scores_.compute(place, key, queries_.from(), keys_, fetches);
    problem_.softmax.advance(scores, largest_, sums_, factors_);
    const Matrix weighted = weighted_.from();
    if (key > 0) problem_.scale_rows(weighted, weighted, place.queries, problem_.value_depth, factors_);
    run_tiles(problem_.products,
              {matrix_of(scores), values_.from(key), key == 0 ? Matrix{} : weighted, weighted, place.queries,
               problem_.value_depth, scores.keys},
              {fetches, Triangle::A, scores.first_seen});
  }

  void store_out(const Place& place) {
    for (int64_t i = 0; i < kBlockQueries; ++i) factors_[i] = normalizer(sums_[i]);
    const Matrix out = place.rows_of(out_);
    const bool direct = out.has_dense_rows_of(DType::Float32);
    problem_.scale_rows(direct ? out : weighted_.from(), weighted_.from(), place.queries, problem_.value_depth, factors_);
    if (!direct) copy_matrix(out, weighted_.from(), place.queries, problem_.value_depth);
  }

  void store_lse(const Place& place) {
    const void* sums = sums_;
    transcendental_kernel(Function::Log, DType::Float32)(sums_, &sums, place.queries);
    const Matrix lse = place.rows_of(lse_);
    for (int64_t i = 0; i < place.queries; ++i) lse.elements<float>()[i * lse.row_stride] = largest_[i] + sums_[i];
  }

  const Problem& problem_;
  const View& out_;
  const View& lse_;
  KeyPanels keys_;
  CompactRows values_;
  CompactRows queries_;
  ScoreBuffer scores_;
  Buffer weighted_;
  Place loaded_{.batch = -1};
  int64_t fetched_group_ = -1;
  Lookahead lookahead_;
  alignas(64) float largest_[kBlockQueries];
  alignas(64) float sums_[kBlockQueries];
  alignas(64) float factors_[kBlockQueries] = {};
};

// Two products of a vector and a matrix, which read the keys and the values where they lie.
void attend_alone(const Problem& problem, int64_t batch, int64_t head, int64_t query, const View& out, const View& lse) {
  const int64_t key_head = head / problem.heads_per_key;
  const int64_t keys = problem.keys_seen_by(query + 1);
  const int64_t padded = round_up(keys, problem.products.lanes);
  const Buffer scaled(1, problem.depth), scores(1, padded), weighted(1, problem.value_depth);
  copy_matrix(scaled.from(), head_of(problem.q, batch, head).from(query, 0), 1, problem.depth);
  problem.scale_rows(scaled.from(), scaled.from(), 1, problem.depth, &problem.scale);

  const Matrix bias = problem.bias != nullptr ? head_of(*problem.bias, batch, head).from(query, 0) : Matrix{};
  const Matrix k = head_of(problem.k, batch, key_head), v = head_of(problem.v, batch, key_head);
  multiply_in_strips(problem.products, {scaled.from(), k.transposed(), bias, scores.from(), 1, keys, problem.depth},
                     !has_dense_columns(k));
  std::fill(scores.at(0, keys), scores.at(0, padded), kHidden);
  float largest = 0;
  const float sum = problem.softmax.weigh_row(scores.at(0), padded, largest);

  multiply_in_strips(problem.products, {scores.from(), v, {}, weighted.from(), 1, problem.value_depth, keys},
                     has_dense_columns(v));
  const float factor = normalizer(sum);
  problem.scale_rows(weighted.from(), weighted.from(), 1, problem.value_depth, &factor);
  copy_matrix(head_of(out, batch, head).from(query, 0), weighted.from(), 1, problem.value_depth);
  *head_of(lse, batch, head).from(query, 0).elements<float>() = largest + std::log(sum);
}

void attend_one_by_one(const Problem& problem, const View& out, const View& lse) {
  // A multiply-add that loads its own operand costs several of a tile's.
  constexpr int64_t kCostOfLoading = 8;
  const int64_t heads = problem.key_heads * problem.heads_per_key;
  const int64_t grain = divide_up(kWorkPerTask / kCostOfLoading, problem.work_per_block());
  parallel_for(problem.groups * problem.heads_per_key, grain, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      for (int64_t query = 0; query < problem.queries; ++query)
        attend_alone(problem, index / heads, index % heads, query, out, lse);
    }
  });
}

void attend_in_blocks(const Problem& problem, const View& out, const View& lse) {
  const int64_t blocks = problem.blocks_per_key_head(), count = problem.groups * blocks;
  parallel_for(count, divide_up(kWorkPerTask, problem.work_per_block()), [&](int64_t begin, int64_t end) {
    Forward forward(problem, out, lse);
    const auto place_of = [&](int64_t index) { return problem.place_of(index / blocks, index % blocks); };
    for (int64_t index = begin; index < end; ++index) forward.run(place_of(index), place_of(std::min(index + 1, count - 1)));
  });
}

}  // namespace
}  // namespace weft::runtime::attention

namespace weft::runtime::kernels {

void attention_forward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                       std::span<const View> outputs) {
  if (outputs[1].element_count() == 0) return;
  const attention::Problem problem(microkernels, causal, inputs.first<3>(), inputs[3], inputs.size() > 4 ? &inputs[4] : nullptr,
                                   attention::kBlockQueries);
  if (problem.queries <= attention::kFewQueries) return attention::attend_one_by_one(problem, outputs[0], outputs[1]);
  attention::attend_in_blocks(problem, outputs[0], outputs[1]);
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
