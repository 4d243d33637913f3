// Attention and AttentionBackward. The kernels take any strides, so no operand is copied.
#include <algorithm>
#include <array>

#include "runtime/cuda/device/attention/arguments.h"
#include "runtime/cuda/kernels/attention/tiling.h"
#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/products/resident.h"
#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

// The inputs that both primitives have.
struct Inputs {
  explicit Inputs(const Request& request)
      : is_backward(request.operation.primitive == Primitive::AttentionBackward),
        q(request.inputs[is_backward ? 1 : 0]),
        k(request.inputs[is_backward ? 2 : 1]),
        v(request.inputs[is_backward ? 3 : 2]),
        scale(request.inputs[is_backward ? 6 : 3]),
        bias(&scale == &request.inputs.back() ? nullptr : &request.inputs.back()) {}

  int64_t head_size() const { return std::min(q.sizes[3], v.sizes[3]) < 0 ? -1 : std::max(q.sizes[3], v.sizes[3]); }

  bool is_backward;
  const View& q;
  const View& k;
  const View& v;
  const View& scale;
  const View* bias;
};

// With room for a kernel to count a few tiles past it.
int as_int(int64_t size) {
  if (size > INT32_MAX - 1024) throw CudaError("attention on a GPU takes fewer than 2^31 queries, keys or heads");
  return static_cast<int>(size);
}

// A stride that is never taken must not make rows look misaligned.
Heads heads_of(const View& view) {
  const auto stride = [&](size_t dimension) { return view.sizes[dimension] == 1 ? 0 : view.strides[dimension]; };
  return {view.data, stride(0), stride(1), stride(2), view.rank() < 4 || view.sizes[3] == 1 ? 1 : view.strides[3]};
}

class Call {
 public:
  Call(Gpu& gpu, const Request& request) : gpu_(gpu), inputs_(request) {
    const bool has_scale = is_number(inputs_.scale);
    const auto* scale = static_cast<const float*>(inputs_.scale.data);
    call_ = {.q = read(inputs_.q),
             .k = read(inputs_.k),
             .v = read(inputs_.v),
             .bias = inputs_.bias != nullptr ? read(*inputs_.bias) : Heads{},
             .scale_address = has_scale ? nullptr : scale,
             .scale = has_scale ? *scale : 0,
             .batches = as_int(inputs_.q.sizes[0]),
             .heads = as_int(inputs_.q.sizes[1]),
             .key_heads = as_int(inputs_.k.sizes[1]),
             .queries = as_int(inputs_.q.sizes[2]),
             .keys = as_int(inputs_.k.sizes[2]),
             .depth = as_int(inputs_.q.sizes[3]),
             .value_depth = as_int(inputs_.v.sizes[3]),
             .splits = 1,
             .causal = request.operation.causal};
  }

  void forward(const View& out, const View& lse) {
    call_.out = heads_of(out);
    call_.lse = heads_of(lse);
    if (call_.queries == 1 && !call_.causal) turn_heads_into_queries();
    const Tiling tiling = tiling_for(Pass::Forward, call_.queries);
    split_keys(tiling);
    if (call_.splits == 1) return attend(tiling, call_.heads, call_.queries, call_.keys, call_.value_depth);

    const int64_t rows = lse.element_count();
    const Scratch summaries(gpu_, call_.splits * rows * 2 * sizeof(float));
    const Scratch partial_outs(gpu_, call_.splits * rows * call_.value_depth * sizeof(float));
    call_.summaries = reinterpret_cast<float*>(summaries.data());
    call_.partial_outs = reinterpret_cast<float*>(partial_outs.data());
    attend(tiling, call_.heads, call_.queries, call_.keys, call_.value_depth);
    const Grid grid{{divide_up(rows, kRowsInSummaryBlock), divide_up(call_.value_depth, 4), 1}, kAttentionThreads};
    gpu_.run(gpu_.kernel(tiling.program(), "merge"), grid, call_);
  }

  void backward(const View& out_gradient, const View& out, const View& lse, std::span<const View> gradients) {
    call_.out_gradient = read(out_gradient);
    call_.out = read(out);
    call_.lse = read(lse);
    call_.q_gradient = heads_of(gradients[0]);
    call_.k_gradient = heads_of(gradients[1]);
    call_.v_gradient = heads_of(gradients[2]);
    const int64_t rows = int64_t{call_.batches} * call_.heads * round_up(call_.queries, kSummaryPadding);
    const Scratch summaries(gpu_, std::max<int64_t>(rows, 1) * 2 * sizeof(float));
    call_.summaries = reinterpret_cast<float*>(summaries.data());
    const Tiling for_queries = tiling_for(Pass::QueryGradient, call_.queries);
    gpu_.run(gpu_.kernel(for_queries.program(), "summarize"), {{rows / kRowsInSummaryBlock, 1, 1}, kAttentionThreads}, call_);
    attend(for_queries, call_.heads, call_.queries, call_.keys, call_.depth);
    attend(tiling_for(Pass::KeyGradient, call_.keys), call_.key_heads, call_.keys, call_.queries, inputs_.head_size());
  }

 private:
  Heads read(const View& view) {
    if (!is_number(view)) return heads_of(view);
    return heads_of(numbers_.at(number_count_++).emplace(gpu_, view).view());
  }

  Tiling tiling_for(Pass pass, int64_t rows) const {
    return {pass, inputs_.q.dtype, inputs_.bias != nullptr, inputs_.head_size(), rows};
  }

  // In decoding, the heads that share keys then read them once.
  void turn_heads_into_queries() {
    call_.queries = call_.heads / call_.key_heads;
    call_.heads = call_.key_heads;
    for (Heads* heads : {&call_.q, &call_.bias, &call_.out, &call_.lse}) {
      heads->row_stride = heads->head_stride;
      heads->head_stride *= call_.queries;
    }
  }

  // Aims at two blocks for each multiprocessor, each with enough keys to be worth the second launch.
  void split_keys(const Tiling& tiling) {
    constexpr int64_t kLeastKeys = 256;
    const int64_t blocks =
        int64_t{call_.batches} * call_.heads * divide_up(call_.queries, tiling.block_rows()) * tiling.slices(call_.value_depth);
    const int64_t wanted = std::min(2 * gpu_.properties().multiprocessors / blocks, call_.keys / kLeastKeys);
    call_.keys_in_split = call_.keys;
    if (wanted < 2 || call_.causal || call_.value_depth == 0) return;
    call_.keys_in_split = as_int(round_up(divide_up(call_.keys, wanted), tiling.step_rows()));
    call_.splits = as_int(divide_up(call_.keys, call_.keys_in_split));
  }

  // Blocks own `rows` rows of each of `heads` heads, and go through `streamed_rows` of the other side.
  void attend(const Tiling& tiling, int64_t heads, int64_t rows, int64_t streamed_rows, int64_t columns) {
    constexpr int64_t kSectionBytes = int64_t{16} << 20;
    const int64_t all_heads = call_.batches * heads;
    if (all_heads * rows == 0) return;
    const auto head_bytes = static_cast<int64_t>(streamed_rows * (call_.depth + call_.value_depth) * size_of(inputs_.q.dtype));
    call_.heads_in_section = as_int(std::clamp<int64_t>(kSectionBytes / (head_bytes + 1), 1, all_heads));
    const Grid grid{{all_heads * divide_up(rows, tiling.block_rows()), tiling.slices(columns), call_.splits},
                    kAttentionThreads,
                    tiling.shared_bytes()};
    gpu_.run(gpu_.kernel(tiling.program(), "attend"), grid, call_);
  }

  Gpu& gpu_;
  Inputs inputs_;
  std::array<std::optional<Resident>, 7> numbers_;
  size_t number_count_ = 0;
  AttentionArguments call_{};
};

void enqueue_attention(Gpu& gpu, const Request& request) {
  if (request.operation.primitive == Primitive::AttentionBackward) {
    Call(gpu, request).backward(request.inputs[0], request.inputs[4], request.inputs[5], request.outputs);
  } else if (request.outputs[1].element_count() > 0) {
    Call(gpu, request).forward(request.outputs[0], request.outputs[1]);
  }
}

std::vector<std::string> attention_programs(const Request& request) {
  const Inputs inputs(request);
  std::vector<std::string> programs;
  const auto add = [&](const std::vector<std::string>& more) { programs.insert(programs.end(), more.begin(), more.end()); };
  const auto add_pass = [&](Pass pass, int64_t rows) {
    add(Tiling::programs(pass, inputs.q.dtype, inputs.bias != nullptr, inputs.head_size(), rows));
  };
  for (const View& view : request.inputs) {
    if (&view != &inputs.scale) add(Resident::programs_for({&view, 1}));
  }
  const int64_t queries = inputs.q.sizes[2];
  if (inputs.is_backward) {
    add_pass(Pass::QueryGradient, queries);
    add_pass(Pass::KeyGradient, inputs.k.sizes[2]);
  } else {
    add_pass(Pass::Forward, queries == 1 ? -1 : queries);  // a single query may become one for each head
  }
  return programs;
}

}  // namespace

const Family kAttentionFamily{enqueue_attention, attention_programs};

}  // namespace weft::runtime::cuda
