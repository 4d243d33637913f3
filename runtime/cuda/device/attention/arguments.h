// What attention's kernels are given. The host includes this too.
#pragma once

namespace weft::runtime::cuda {

// [batch, head, row, column], with strides in elements.
struct Heads {
  void* data;
  long long batch_stride;
  long long head_stride;
  long long row_stride;
  long long column_stride;
};

// The backward pass keeps two floats for each query, and pads each head's queries to a multiple of this.
inline constexpr int kSummaryPadding = 64;
// A block of `summarize` or `merge` takes this many queries.
inline constexpr int kRowsInSummaryBlock = 32;

struct AttentionArguments {
  Heads q;
  Heads k;
  Heads v;
  Heads bias;
  Heads out;
  Heads lse;
  Heads out_gradient;
  Heads q_gradient;
  Heads k_gradient;
  Heads v_gradient;
  // Backward: [batch, head, padded query, 2]. Forward, where the keys are split: [split, batch, head, query, 2].
  float* summaries;
  float* partial_outs;         // [split, batch, head, query, value_depth]
  const float* scale_address;  // null where `scale` has it
  float scale;
  int batches;
  int heads;
  int key_heads;
  int queries;
  int keys;
  int depth;
  int value_depth;
  int splits;
  int keys_in_split;
  int heads_in_section;  // see `place_of_block`
  bool causal;
};

}  // namespace weft::runtime::cuda
