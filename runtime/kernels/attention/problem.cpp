// Stages attention's operands and computes its scores.
#include "runtime/kernels/attention/problem.h"

namespace weft::runtime::attention {
namespace {

// Rows that lie far apart crowd into a few sets of the caches, so that only a few of them can stay there.
bool is_compact(const ProductKernels& kernels, const View& view, int64_t rows) {
  constexpr int64_t kMostElements = 64 << 10;
  const Matrix head = head_of(view, 0, 0);
  if (!head.has_dense_rows_of(DType::Float32) || view.sizes[3] % kernels.lanes != 0) return false;
  return head.row_stride <= view.sizes[3] ||
         (head.row_stride <= 4 * kernels.tile_columns() && rows * head.row_stride <= kMostElements);
}

}  // namespace

Problem::Problem(const Microkernels& microkernels, bool causal, std::span<const View, 3> qkv, const View& scale, const View* bias,
                 int64_t block_queries)
    : products(microkernels.float32),
      softmax(microkernels.softmax),
      q(qkv[0]),
      k(qkv[1]),
      v(qkv[2]),
      bias(bias),
      causal(causal),
      scale(*static_cast<const float*>(scale.data)),
      groups(q.sizes[0] * k.sizes[1]),
      key_heads(k.sizes[1]),
      heads_per_key(key_heads == 0 ? 0 : q.sizes[1] / key_heads),
      queries(q.sizes[2]),
      keys(k.sizes[2]),
      depth(q.sizes[3]),
      value_depth(v.sizes[3]),
      block_queries(block_queries) {}

int64_t Problem::steps_in(const Place& place) const {
  return divide_up(place.queries, kTileRows) * keys_seen_by(place.first_query + place.queries / 2) *
         divide_up(depth, products.tile_columns());
}

Place Problem::place_of(int64_t group, int64_t block) const {
  const int64_t first_query = (divide_up(queries, block_queries) - 1 - block / heads_per_key) * block_queries;
  const int64_t key_head = group % key_heads;
  return {group / key_heads, key_head * heads_per_key + block % heads_per_key, key_head, first_query,
          std::min(block_queries, queries - first_query)};
}

CompactRows::CompactRows(const Problem& problem, const View& view, int64_t most_rows)
    : columns_(view.sizes[3]),
      in_place_(is_compact(problem.products, view, most_rows)),
      copy_(in_place_ ? 0 : most_rows, columns_) {
  if (!in_place_) zero_matrix(copy_.from(0, columns_), most_rows, round_up(columns_, problem.products.lanes) - columns_);
}

void CompactRows::load(const Matrix& source, int64_t rows) {
  matrix_ = in_place_ ? source : copy_.from();
  if (!in_place_) copy_matrix(matrix_, source, rows, columns_);
}

KeyPanels::KeyPanels(const Problem& problem, const View& view)
    : problem_(problem),
      kernels_(problem.products),
      keys_(problem.keys_seen_by(problem.queries)),
      depth_(view.sizes[3]),
      panels_(round_up(keys_, kernels_.tile_columns()) * depth_) {
  // The last panel's spare lanes, which `load` scales with the rest.
  const int64_t width = kernels_.tile_columns();
  if (keys_ % width != 0) std::fill_n(&panels_[keys_ / width * width * depth_], width * depth_, 0.0F);
}

void KeyPanels::load(const Matrix& source, float factor) {
  const int64_t width = kernels_.tile_columns();
  for (int64_t key = 0; key < keys_; key += width) {
    const Matrix panel{&panels_[key * depth_], DType::Float32, width};
    pack_panels(kernels_, panel.data, source.from(key, 0).transposed(), depth_, std::min(width, keys_ - key));
    if (factor != 1) problem_.scale_rows(panel, panel, 1, width * depth_, &factor);
  }
}

void KeyPanels::multiply(const Matrix& rows, int64_t first_key, const Matrix& addend, const Scores& scores,
                         Fetches* fetches) const {
  const Matrix panels{&panels_[first_key * depth_], DType::Float32, kernels_.tile_columns()};
  run_tiles(kernels_, {rows, panels, addend, matrix_of(scores), scores.queries, scores.keys, depth_},
            {fetches, Triangle::Out, scores.first_seen, kernels_.tile_columns() * depth_});
}

ScoreBuffer::ScoreBuffer(const Problem& problem, int64_t chunk)
    : problem_(problem),
      chunk_(chunk),
      buffer_(round_up(std::min(problem.block_queries, problem.queries), 4),
              std::min(chunk, problem.keys) + problem.products.lanes) {}

Scores ScoreBuffer::shape_of(const Place& place, int64_t first_key) const {
  const int64_t keys = std::min(chunk_, problem_.keys_seen_by(place.first_query + place.queries) - first_key);
  return {buffer_.at(0), buffer_.stride(), place.queries, keys, problem_.causal ? place.first_query + 1 - first_key : keys};
}

Scores ScoreBuffer::compute(const Place& place, int64_t first_key, const Matrix& queries, const KeyPanels& scaled_keys,
                            Fetches* fetches) const {
  const Scores scores = shape_of(place, first_key);
  Matrix bias;
  if (problem_.bias != nullptr) {
    bias = place.rows_of(*problem_.bias).from(0, first_key);
    if (!bias.has_dense_rows_of(DType::Float32)) {
      copy_matrix(buffer_.from(), bias, scores.queries, scores.keys);
      bias = buffer_.from();
    }
  }
  scaled_keys.multiply(queries, first_key, bias, scores, fetches);
  return scores;
}

}  // namespace weft::runtime::attention
