// Attention's backward pass. It computes each block of probabilities again, from the log-sum-exp that the forward pass kept.
#include <algorithm>

#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/attention/problem.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/target.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::attention {
namespace {

// With fewer key heads than this in all, the queries of each are shared out too. It is not the thread count, which would then
// change the order of the sums.
constexpr int64_t kEnoughTasks = 8;
constexpr int64_t kBlockQueries = kMostQueries;
constexpr int64_t kChunkKeys = kBlockQueries;

struct Operands {
  const View& gradient;
  const View& out;
  const View& lse;
  const View& q_gradient;
  const View& k_gradient;
  const View& v_gradient;
};

// The gradients of one key head, from some of its queries.
struct KeySums {
  Matrix k;
  Matrix v;
};

float dot(const float* a, const float* b, int64_t count) {
#pragma clang fp reassociate(on)
  float sum = 0;
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

class Backward {
 public:
  Backward(const Problem& problem, const Operands& operands)
      : problem_(problem),
        operands_(operands),
        most_queries_(std::min(kBlockQueries, problem.queries)),
        key_panels_(problem, problem.k),
        value_panels_(problem, problem.v),
        keys_(problem, problem.k, problem.keys_seen_by(problem.queries)),
        queries_(problem, problem.q, most_queries_),
        gradients_(problem, operands.gradient, most_queries_),
        spare_rows_(most_queries_, std::max(problem.depth, problem.value_depth)),
        probabilities_(problem, kChunkKeys),
        score_gradients_(problem, kChunkKeys) {}

  // Takes every `step`-th block of the group's queries. The first of them sees the most keys, and starts their sums.
  void run(int64_t group, int64_t first_block, int64_t step, const KeySums& sums) {
    const int64_t batch = group / problem_.key_heads, key_head = group % problem_.key_heads;
    key_panels_.load(head_of(problem_.k, batch, key_head), problem_.scale);
    value_panels_.load(head_of(problem_.v, batch, key_head), 1);
    keys_.load(head_of(problem_.k, batch, key_head), problem_.keys_seen_by(problem_.queries));
    int64_t started = 0;
    for (int64_t block = first_block; block < problem_.blocks_per_key_head(); block += step) {
      const Place place = problem_.place_of(group, block);
      load_queries(place);
      run_block(place, sums, block == first_block, look_ahead(group, place, block + step, sums));
      started = std::max(started, problem_.keys_seen_by(place.first_query + place.queries));
    }
    zero_matrix(sums.k.from(started, 0), problem_.keys - started, problem_.depth);
    zero_matrix(sums.v.from(started, 0), problem_.keys - started, problem_.value_depth);
  }

 private:
  void load_queries(const Place& place) {
    const int64_t count = place.queries;
    queries_.load(place.rows_of(problem_.q), count);
    gradients_.load(place.rows_of(operands_.gradient), count);
    const Matrix out =
        with_dense_rows(place.rows_of(operands_.out), DType::Float32, count, problem_.value_depth, spare_rows_.at(0));
    const Matrix lse = place.rows_of(operands_.lse), gradients = gradients_.from();
    for (int64_t i = 0; i < count; ++i) {
      lse_[i] = lse.elements<float>()[i * lse.row_stride];
      deltas_[i] = dot(gradients.elements<float>() + i * gradients.row_stride, out.elements<float>() + i * out.row_stride,
                       problem_.value_depth);
    }
  }

  // Where this block's results go, and what the next block reads, which may belong to the next group.
  Fetches* look_ahead(int64_t group, const Place& place, int64_t next_block, const KeySums& sums) {
    const bool few_keys = problem_.keys <= kMostKeysToFetch, group_goes_on = next_block < problem_.blocks_per_key_head();
    lookahead_.add(place.rows_of(operands_.q_gradient), place.queries, problem_.depth);
    if (few_keys && !group_goes_on) {
      lookahead_.add(sums.v, problem_.keys, problem_.value_depth);
      lookahead_.add(sums.k, problem_.keys, problem_.depth);
    }
    if (group_goes_on || group + 1 < problem_.groups) {
      const Place next = group_goes_on ? problem_.place_of(group, next_block) : problem_.place_of(group + 1, 0);
      lookahead_.add(next.rows_of(problem_.q), next.queries, problem_.depth);
      lookahead_.add(next.rows_of(operands_.gradient), next.queries, problem_.value_depth);
      lookahead_.add(next.rows_of(operands_.out), next.queries, problem_.value_depth);
      if (few_keys && !group_goes_on) {
        lookahead_.add(head_of(problem_.k, next.batch, next.key_head), problem_.keys, problem_.depth);
        lookahead_.add(head_of(problem_.v, next.batch, next.key_head), problem_.keys, problem_.value_depth);
      }
    }
    return lookahead_.spread_over(4 * problem_.steps_in(place));
  }

  void run_block(const Place& place, const KeySums& sums, bool starts_sums, Fetches* fetches) {
    const Matrix q_gradient = place.rows_of(operands_.q_gradient);
    const bool direct = q_gradient.has_dense_rows_of(DType::Float32);
    const Matrix q_sums = direct ? q_gradient : spare_rows_.from();
    const int64_t seen = problem_.keys_seen_by(place.first_query + place.queries);
    interruption_point();
    for (int64_t key = 0; key < seen; key += kChunkKeys) {
      const Scores probabilities = probabilities_.compute(place, key, queries_.from(), key_panels_, fetches);
      const Scores slopes = score_gradients_.shape_of(place, key);
      value_panels_.multiply(gradients_.from(), key, {}, slopes, fetches);
      problem_.softmax.differentiate(probabilities, slopes.values, lse_, deltas_, problem_.scale);
      run_tiles(
          problem_.products,
          {matrix_of(slopes), keys_.from(key), key == 0 ? Matrix{} : q_sums, q_sums, place.queries, problem_.depth, slopes.keys},
          {fetches, Triangle::A, slopes.first_seen});
      add_to_key_sums(probabilities, gradients_.from(), problem_.value_depth, sums.v.from(key, 0), starts_sums, fetches);
      add_to_key_sums(slopes, queries_.from(), problem_.depth, sums.k.from(key, 0), starts_sums, fetches);
    }
    if (seen == 0) zero_matrix(q_sums, place.queries, problem_.depth);
    if (!direct) copy_matrix(q_gradient, q_sums, place.queries, problem_.depth);
  }

  void add_to_key_sums(const Scores& weights, const Matrix& rows, int64_t columns, const Matrix& sums, bool starts,
                       Fetches* fetches) const {
    run_tiles(problem_.products,
              {matrix_of(weights).transposed(), rows, starts ? Matrix{} : sums, sums, weights.keys, columns, weights.queries},
              {fetches, Triangle::TransposedA, weights.first_seen});
  }

  const Problem& problem_;
  const Operands& operands_;
  int64_t most_queries_;
  KeyPanels key_panels_;
  KeyPanels value_panels_;
  CompactRows keys_;
  CompactRows queries_;
  CompactRows gradients_;
  Buffer spare_rows_;
  ScoreBuffer probabilities_;
  ScoreBuffer score_gradients_;
  Lookahead lookahead_;
  float lse_[kBlockQueries];
  float deltas_[kBlockQueries];  // for each query, the mean gradient of its probabilities
};

// Room for the sums of several tasks.
class KeySumBuffers {
 public:
  KeySumBuffers(const Problem& problem, int64_t count)
      : problem_(problem), k_(count * problem.keys, problem.depth), v_(count * problem.keys, problem.value_depth) {}

  KeySums at(int64_t index) const { return {k_.from(index * problem_.keys), v_.from(index * problem_.keys)}; }

  // Adds up `count` sums from `first` on, as the gradients of key head `group` of all the batches.
  void store(int64_t first, int64_t count, const Operands& operands, int64_t group) const {
    store(k_, first, count, operands.k_gradient, group);
    store(v_, first, count, operands.v_gradient, group);
  }

 private:
  void store(const Buffer& buffer, int64_t first, int64_t count, const View& gradient, int64_t group) const {
    for (int64_t part = first + 1; part < first + count; ++part) {
      for (int64_t key = 0; key < problem_.keys; ++key) {
        float* total = buffer.at(first * problem_.keys + key);
        const float* more = buffer.at(part * problem_.keys + key);
        WEFT_INDEPENDENT
        for (int64_t i = 0; i < gradient.sizes[3]; ++i) total[i] += more[i];
      }
    }
    copy_matrix(head_of(gradient, group / problem_.key_heads, group % problem_.key_heads), buffer.from(first * problem_.keys),
                problem_.keys, gradient.sizes[3]);
  }

  const Problem& problem_;
  Buffer k_;
  Buffer v_;
};

void differentiate_groups(const Problem& problem, const Operands& operands, int64_t begin, int64_t end) {
  const auto gradients_of = [&](int64_t group) {
    const int64_t batch = group / problem.key_heads, head = group % problem.key_heads;
    return KeySums{head_of(operands.k_gradient, batch, head), head_of(operands.v_gradient, batch, head)};
  };
  // Sums that several blocks add to are better off in a buffer, where their rows lie close together.
  const KeySums first = gradients_of(begin);
  const bool direct = problem.blocks_per_key_head() == 1 && first.k.has_dense_rows_of(DType::Float32) &&
                      first.v.has_dense_rows_of(DType::Float32);
  Backward backward(problem, operands);
  const KeySumBuffers sums(problem, direct ? 0 : 1);
  for (int64_t group = begin; group < end; ++group) {
    backward.run(group, 0, 1, direct ? gradients_of(group) : sums.at(0));
    if (!direct) sums.store(0, 1, operands, group);
  }
}

void differentiate(const Problem& problem, const Operands& operands) {
  const int64_t groups = problem.groups, blocks = problem.blocks_per_key_head();
  if (groups == 0) return;
  const int64_t work = std::max<int64_t>(blocks * problem.work_per_block(), 1);
  const int64_t parts = std::min({kEnoughTasks / groups, blocks, work / kWorkPerTask});
  if (parts <= 1) {
    return parallel_for(groups, divide_up(kWorkPerTask, work),
                        [&](int64_t begin, int64_t end) { differentiate_groups(problem, operands, begin, end); });
  }
  const KeySumBuffers sums(problem, groups * parts);
  parallel_tasks(groups * parts,
                 [&](int64_t task) { Backward(problem, operands).run(task / parts, task % parts, parts, sums.at(task)); });
  parallel_tasks(groups, [&](int64_t group) { sums.store(group * parts, parts, operands, group); });
}

}  // namespace
}  // namespace weft::runtime::attention

namespace weft::runtime::kernels {

void attention_backward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                        std::span<const View> outputs) {
  const attention::Problem problem(microkernels, causal, inputs.subspan<1, 3>(), inputs[6],
                                   inputs.size() > 7 ? &inputs[7] : nullptr, attention::kBlockQueries);
  attention::differentiate(problem, {inputs[0], inputs[4], inputs[5], outputs[0], outputs[1], outputs[2]});
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
