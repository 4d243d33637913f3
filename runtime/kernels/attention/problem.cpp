// Stages attention's operands and computes its scores.
#include "runtime/kernels/attention/problem.h"

#include "runtime/kernels/loops/target.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::attention {
namespace {

// Rows further apart than this many elements crowd into a few sets of the cache.
constexpr int64_t kFurthestRows = 96;

}  // namespace

Problem::Problem(const Microkernels& microkernels, bool causal, std::span<const View, 3> qkv, const View& scale, const View* bias)
    : products(microkernels.float32),
      softmax(microkernels.softmax),
      q(qkv[0]),
      k(qkv[1]),
      v(qkv[2]),
      bias(bias),
      causal(causal),
      scale(*static_cast<const float*>(scale.data)),
      batches(q.sizes[0]),
      key_heads(k.sizes[1]),
      heads_per_key(key_heads == 0 ? 0 : q.sizes[1] / key_heads),
      queries(q.sizes[2]),
      keys(k.sizes[2]),
      depth(q.sizes[3]),
      value_depth(v.sizes[3]) {}

Place Problem::place_of(int64_t batch, int64_t key_head, int64_t block) const {
  const int64_t first_query = (query_blocks() - 1 - block / heads_per_key) * kBlock;
  return {batch, key_head * heads_per_key + block % heads_per_key, first_query, std::min(kBlock, queries - first_query)};
}

CompactHead::CompactHead(const View& view, int64_t rows)
    : view_(view),
      rows_(rows),
      in_place_(head_of(view, 0, 0).has_dense_rows_of(DType::Float32) && view.strides[2] <= kFurthestRows),
      copy_(in_place_ ? 0 : rows, view.sizes[3]) {}

void CompactHead::load(int64_t batch, int64_t head) {
  const Matrix source = head_of(view_, batch, head);
  matrix_ = in_place_ ? source : copy_.from();
  if (!in_place_ && source.data != loaded_) copy_matrix(matrix_, source, rows_, view_.sizes[3]);
  loaded_ = source.data;
}

void load_into_lanes(const Problem& problem, const Buffer& to, const Matrix& from, int64_t queries, int64_t columns) {
  copy_matrix(to.from(), from.transposed(), columns, queries);
  zero_matrix(to.from(0, queries), columns, round_up(queries, problem.panel_width()) - queries);
}

void scale_rows(const Buffer& buffer, int64_t rows, int64_t columns, float factor) {
  for (int64_t row = 0; row < rows; ++row) {
    float* values = buffer.at(row);
    WEFT_INDEPENDENT
    for (int64_t i = 0; i < columns; ++i) values[i] *= factor;
  }
}

ScorePanel score_panel(const Problem& problem, const Place& place, const CompactHead& keys, const Buffer& scaled_queries,
                       int64_t first_key, int64_t lane, const Buffer& scores) {
  const int64_t width = problem.panel_width();
  const int64_t first_query = place.first_query + lane;
  const int64_t queries = std::min(width, place.queries - lane);
  const int64_t count = std::min(kBlock, problem.keys_seen_by(first_query + queries) - first_key);
  Product product{keys.from(first_key), scaled_queries.from(0, lane), {}, scores.from(0, lane), count, width, problem.depth};
  if (problem.bias != nullptr) {
    const Matrix bias = head_of(*problem.bias, place.batch, place.head).from(first_query, first_key);
    copy_matrix(product.out, bias.transposed(), count, queries);
    zero_matrix(product.out.from(0, queries), count, width - queries);
    product.addend = product.out;
  }
  run_tiles(problem.products, product);
  return {scores.at(0, lane), scores.stride(), count, problem.causal ? first_query - first_key : count};
}

}  // namespace weft::runtime::attention
WEFT_END_TARGET
