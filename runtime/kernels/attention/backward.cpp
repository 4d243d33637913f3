// Attention's backward pass. It computes each block of probabilities again, from the log-sum-exp that the forward pass kept.
#include <algorithm>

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
        depth_(round_up(problem.depth, problem.products.lanes)),
        value_depth_(round_up(problem.value_depth, problem.products.lanes)),
        keys_(problem.k, problem.keys_seen_by(problem.queries)),
        values_(problem.v, problem.keys_seen_by(problem.queries)),
        query_rows_(kBlock, depth_),
        gradient_rows_(kBlock, value_depth_),
        out_rows_(kBlock, value_depth_),
        query_lanes_(problem.depth, kBlock),
        gradient_lanes_(problem.value_depth, kBlock),
        q_gradient_lanes_(problem.depth, kBlock),
        probabilities_(kBlock, kBlock),
        score_gradients_(kBlock, kBlock) {
    zero_matrix(query_rows_.from(0, problem.depth), kBlock, depth_ - problem.depth);
    zero_matrix(gradient_rows_.from(0, problem.value_depth), kBlock, value_depth_ - problem.value_depth);
  }

  // Takes every `step`-th block of the key head's queries.
  void run(int64_t batch, int64_t key_head, int64_t first_block, int64_t step, const KeySums& sums) {
    keys_.load(batch, key_head);
    values_.load(batch, key_head);
    zero_matrix(sums.k, problem_.keys, sums.k.row_stride);
    zero_matrix(sums.v, problem_.keys, sums.v.row_stride);
    for (int64_t block = first_block; block < problem_.heads_per_key * problem_.query_blocks(); block += step) {
      const Place place = problem_.place_of(batch, key_head, block);
      load_queries(place);
      const int64_t seen = problem_.keys_seen_by(place.first_query + place.queries);
      for (int64_t key = 0; key < seen; key += kBlock) {
        for (int64_t lane = 0; lane < place.queries; lane += problem_.panel_width()) differentiate_panel(place, key, lane);
        add_to_key_sums(place, key, std::min(kBlock, seen - key), sums);
      }
      if (seen == 0) zero_matrix(q_gradient_lanes_.from(), problem_.depth, kBlock);
      scale_rows(q_gradient_lanes_, problem_.depth, place.queries, problem_.scale);
      copy_matrix(rows_of(operands_.q_gradient, place), q_gradient_lanes_.from().transposed(), place.queries, problem_.depth);
    }
  }

 private:
  static Matrix rows_of(const View& view, const Place& place) {
    return head_of(view, place.batch, place.head).from(place.first_query, 0);
  }

  void load_queries(const Place& place) {
    const int64_t count = place.queries;
    copy_matrix(query_rows_.from(), rows_of(problem_.q, place), count, problem_.depth);
    scale_rows(query_rows_, count, problem_.depth, problem_.scale);
    load_into_lanes(problem_, query_lanes_, query_rows_.from(), count, problem_.depth);
    copy_matrix(gradient_rows_.from(), rows_of(operands_.gradient, place), count, problem_.value_depth);
    load_into_lanes(problem_, gradient_lanes_, gradient_rows_.from(), count, problem_.value_depth);

    const Matrix out =
        with_dense_rows(rows_of(operands_.out, place), DType::Float32, count, problem_.value_depth, out_rows_.at(0));
    const Matrix lse = rows_of(operands_.lse, place);
    for (int64_t i = 0; i < count; ++i) {
      lse_[i] = lse.elements<float>()[i * lse.row_stride];
      deltas_[i] = dot(gradient_rows_.at(i), out.elements<float>() + i * out.row_stride, problem_.value_depth);
    }
  }

  void differentiate_panel(const Place& place, int64_t key, int64_t lane) {
    const int64_t width = problem_.panel_width();
    const ScorePanel panel = score_panel(problem_, place, keys_, query_lanes_, key, lane, probabilities_);
    const Matrix gradients = score_gradients_.from(0, lane);
    run_tiles(problem_.products,
              {values_.from(key), gradient_lanes_.from(0, lane), {}, gradients, panel.keys, width, problem_.value_depth});
    problem_.softmax.differentiate(panel, score_gradients_.at(0, lane), lse_ + lane, deltas_ + lane);
    const Matrix sums = q_gradient_lanes_.from(0, lane);
    run_tiles(problem_.products,
              {keys_.from(key).transposed(), gradients, key == 0 ? Matrix{} : sums, sums, problem_.depth, width, panel.keys});
  }

  // On the diagonal, each strip of keys is seen only by the panels from its own on, and the others were never filled.
  void add_to_key_sums(const Place& place, int64_t key, int64_t count, const KeySums& sums) {
    const int64_t step = problem_.causal && key == place.first_query ? problem_.panel_width() : kBlock;
    for (int64_t first = 0; first < count; first += step) {
      const int64_t keys = std::min(step, count - first);
      const int64_t queries = place.queries - first;
      const Matrix k = sums.k.from(key + first, 0), v = sums.v.from(key + first, 0);
      run_tiles(problem_.products,
                {probabilities_.from(first, first), gradient_rows_.from(first), v, v, keys, value_depth_, queries});
      run_tiles(problem_.products, {score_gradients_.from(first, first), query_rows_.from(first), k, k, keys, depth_, queries});
    }
  }

  const Problem& problem_;
  const Operands& operands_;
  int64_t depth_;  // in whole vectors, as is the next
  int64_t value_depth_;
  CompactHead keys_;
  CompactHead values_;
  Buffer query_rows_;
  Buffer gradient_rows_;
  Buffer out_rows_;
  Buffer query_lanes_;
  Buffer gradient_lanes_;
  Buffer q_gradient_lanes_;
  Buffer probabilities_;
  Buffer score_gradients_;
  alignas(64) float lse_[kBlock] = {};
  alignas(64) float deltas_[kBlock] = {};  // for each query, the mean gradient of its probabilities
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
    float* total = buffer.at(first * problem_.keys);
    const int64_t length = problem_.keys * buffer.stride();
    for (int64_t part = 1; part < count; ++part) {
      WEFT_INDEPENDENT
      for (int64_t i = 0; i < length; ++i) total[i] += total[part * length + i];
    }
    copy_matrix(head_of(gradient, group / problem_.key_heads, group % problem_.key_heads), buffer.from(first * problem_.keys),
                problem_.keys, gradient.sizes[3]);
  }

  const Problem& problem_;
  Buffer k_;
  Buffer v_;
};

void differentiate(const Problem& problem, const Operands& operands) {
  const int64_t groups = problem.batches * problem.key_heads;
  if (groups == 0) return;
  const int64_t blocks = problem.heads_per_key * problem.query_blocks();
  const int64_t work = std::max<int64_t>(blocks * problem.work_per_block(), 1);
  const int64_t parts = std::min({kEnoughTasks / groups, blocks, work / kWorkPerTask});
  if (parts <= 1) {
    return parallel_for(groups, divide_up(kWorkPerTask, work), [&](int64_t begin, int64_t end) {
      Backward backward(problem, operands);
      const KeySumBuffers sums(problem, 1);
      for (int64_t group = begin; group < end; ++group) {
        backward.run(group / problem.key_heads, group % problem.key_heads, 0, 1, sums.at(0));
        sums.store(0, 1, operands, group);
      }
    });
  }
  const KeySumBuffers sums(problem, groups * parts);
  parallel_tasks(groups * parts, [&](int64_t task) {
    const int64_t group = task / parts;
    Backward(problem, operands).run(group / problem.key_heads, group % problem.key_heads, task % parts, parts, sums.at(task));
  });
  parallel_tasks(groups, [&](int64_t group) { sums.store(group * parts, parts, operands, group); });
}

}  // namespace
}  // namespace weft::runtime::attention

namespace weft::runtime::kernels {

void attention_backward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                        std::span<const View> outputs) {
  const attention::Problem problem(microkernels, causal, inputs.subspan<1, 3>(), inputs[6],
                                   inputs.size() > 7 ? &inputs[7] : nullptr);
  attention::differentiate(problem, {inputs[0], inputs[4], inputs[5], outputs[0], outputs[1], outputs[2]});
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
