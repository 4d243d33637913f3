// Attention's forward pass, with an online softmax: a block of queries meets the keys a block at a time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/threads.h"
#include "runtime/kernels/attention/problem.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::attention {
namespace {

constexpr float kHidden = -std::numeric_limits<float>::infinity();
// With this few queries most lanes of a panel would be empty, and each query goes alone.
constexpr int64_t kFewQueries = 3;

// A query that sees nothing has a sum of zero.
float normalizer(float sum) { return sum == 0 ? 0 : 1 / sum; }

class Forward {
 public:
  Forward(const Problem& problem, const View& out, const View& lse)
      : problem_(problem),
        out_(out),
        lse_(lse),
        keys_(problem.k, problem.keys_seen_by(problem.queries)),
        values_(problem.v, problem.keys_seen_by(problem.queries)),
        queries_(problem.depth, kBlock),
        scores_(kBlock, kBlock),
        weighted_(problem.value_depth, kBlock) {}

  void run(const Place& place) {
    keys_.load(place.batch, place.head / problem_.heads_per_key);
    values_.load(place.batch, place.head / problem_.heads_per_key);
    const Matrix q = head_of(problem_.q, place.batch, place.head).from(place.first_query, 0);
    load_into_lanes(problem_, queries_, q, place.queries, problem_.depth);
    scale_rows(queries_, problem_.depth, place.queries, problem_.scale);
    std::fill_n(largest_, kBlock, kHidden);
    std::fill_n(sums_, kBlock, 0.0F);
    if (problem_.keys == 0) zero_matrix(weighted_.from(), problem_.value_depth, kBlock);

    const int64_t seen = problem_.keys_seen_by(place.first_query + place.queries);
    for (int64_t key = 0; key < seen; key += kBlock) {
      for (int64_t lane = 0; lane < place.queries; lane += problem_.panel_width()) add_panel(place, key, lane);
    }
    store_out(place);
    store_lse(place);
  }

 private:
  void add_panel(const Place& place, int64_t key, int64_t lane) {
    const ScorePanel panel = score_panel(problem_, place, keys_, queries_, key, lane, scores_);
    problem_.softmax.advance(panel, largest_ + lane, sums_ + lane, weighted_.at(0, lane), key == 0 ? 0 : problem_.value_depth);
    const Matrix weighted = weighted_.from(0, lane);
    run_tiles(problem_.products, {values_.from(key).transposed(), scores_.from(0, lane), key == 0 ? Matrix{} : weighted, weighted,
                                  problem_.value_depth, problem_.panel_width(), panel.keys});
  }

  void store_out(const Place& place) {
    const int64_t count = place.queries;
    float factors[kBlock];
    for (int64_t i = 0; i < kBlock; ++i) factors[i] = normalizer(sums_[i]);
    for (int64_t row = 0; row < problem_.value_depth; ++row) {
      float* weighted = weighted_.at(row);
      WEFT_INDEPENDENT
      for (int64_t i = 0; i < count; ++i) weighted[i] *= factors[i];
    }
    const Matrix out = head_of(out_, place.batch, place.head).from(place.first_query, 0);
    copy_matrix(out, weighted_.from().transposed(), count, problem_.value_depth);
  }

  void store_lse(const Place& place) {
    const void* sums = sums_;
    transcendental_kernel(Function::Log, DType::Float32)(sums_, &sums, place.queries);
    const Matrix lse = head_of(lse_, place.batch, place.head).from(place.first_query, 0);
    for (int64_t i = 0; i < place.queries; ++i) lse.elements<float>()[i * lse.row_stride] = largest_[i] + sums_[i];
  }

  const Problem& problem_;
  const View& out_;
  const View& lse_;
  CompactHead keys_;
  CompactHead values_;
  Buffer queries_;
  Buffer scores_;
  Buffer weighted_;
  alignas(64) float largest_[kBlock];
  alignas(64) float sums_[kBlock];
};

// Two products of a vector and a matrix, which read the keys and the values where they lie.
void attend_alone(const Problem& problem, int64_t batch, int64_t head, int64_t query, const View& out, const View& lse) {
  const int64_t key_head = head / problem.heads_per_key;
  const int64_t keys = problem.keys_seen_by(query + 1);
  const int64_t padded = round_up(keys, problem.products.lanes);
  const Buffer scaled(1, problem.depth), scores(1, padded), weighted(1, problem.value_depth);
  copy_matrix(scaled.from(), head_of(problem.q, batch, head).from(query, 0), 1, problem.depth);
  scale_rows(scaled, 1, problem.depth, problem.scale);

  const Matrix bias = problem.bias != nullptr ? head_of(*problem.bias, batch, head).from(query, 0) : Matrix{};
  multiply_in_strips(problem.products, {scaled.from(), head_of(problem.k, batch, key_head).transposed(), bias, scores.from(), 1,
                                        keys, problem.depth});
  std::fill(scores.at(0, keys), scores.at(0, padded), kHidden);
  float largest = 0;
  const float sum = problem.softmax.weigh_row(scores.at(0), padded, largest);

  multiply_in_strips(problem.products,
                     {scores.from(), head_of(problem.v, batch, key_head), {}, weighted.from(), 1, problem.value_depth, keys});
  scale_rows(weighted, 1, problem.value_depth, normalizer(sum));
  copy_matrix(head_of(out, batch, head).from(query, 0), weighted.from(), 1, problem.value_depth);
  *head_of(lse, batch, head).from(query, 0).elements<float>() = largest + std::log(sum);
}

void attend_one_by_one(const Problem& problem, const View& out, const View& lse) {
  // A multiply-add that loads its own operand costs several of a tile's.
  constexpr int64_t kCostOfLoading = 4;
  const int64_t heads = problem.key_heads * problem.heads_per_key;
  const int64_t grain = divide_up(kWorkPerTask / kCostOfLoading, problem.work_per_block());
  parallel_for(problem.batches * heads, grain, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      for (int64_t query = 0; query < problem.queries; ++query)
        attend_alone(problem, index / heads, index % heads, query, out, lse);
    }
  });
}

void attend_in_blocks(const Problem& problem, const View& out, const View& lse) {
  const int64_t blocks = problem.heads_per_key * problem.query_blocks();
  const int64_t grain = divide_up(kWorkPerTask, problem.work_per_block());
  parallel_for(problem.batches * problem.key_heads * blocks, grain, [&](int64_t begin, int64_t end) {
    Forward forward(problem, out, lse);
    for (int64_t index = begin; index < end; ++index) {
      const int64_t group = index / blocks;
      forward.run(problem.place_of(group / problem.key_heads, group % problem.key_heads, index % blocks));
    }
  });
}

}  // namespace
}  // namespace weft::runtime::attention

namespace weft::runtime::kernels {

void attention_forward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                       std::span<const View> outputs) {
  if (outputs[1].element_count() == 0) return;
  const attention::Problem problem(microkernels, causal, inputs.first<3>(), inputs[3], inputs.size() > 4 ? &inputs[4] : nullptr);
  if (problem.queries <= attention::kFewQueries) return attention::attend_one_by_one(problem, outputs[0], outputs[1]);
  attention::attend_in_blocks(problem, outputs[0], outputs[1]);
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
