// Attention and AttentionBackward on a GPU, against the CPU's kernels.
#include <algorithm>
#include <limits>
#include <optional>

#include "runtime/cuda/gpu.h"
#include "runtime/cuda/toolkit/allocator.h"
#include "tests/cuda/unit/mirror.h"

namespace weft::runtime::test {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

struct Case {
  DType dtype = DType::Float32;
  int64_t batches = 1;
  int64_t heads = 1;
  int64_t key_heads = 1;
  int64_t queries = 5;
  int64_t keys = 7;
  int64_t depth = 8;
  int64_t value_depth = 8;
  bool causal = false;
  Layout layout = Layout::Dense;
  std::optional<Array> bias;
  Array scale = number(DType::Float32, 0.4);
  bool has_backward = true;
};

// The GPU rounds weights to the dtype before it multiplies by them, and the CPU does not.
double tolerance_for(DType dtype) { return (is_narrow_float(dtype) ? 2 : 1) * tolerance_of(dtype); }

void expect_attention(const Case& c) {
  const auto make = [&](int64_t heads, int64_t rows, int64_t columns) {
    return Array(c.dtype, {c.batches, heads, rows, columns}, c.layout);
  };
  const Array q = make(c.heads, c.queries, c.depth).randomize();
  const Array k = make(c.key_heads, c.keys, c.depth).randomize();
  const Array v = make(c.key_heads, c.keys, c.value_depth).randomize();
  const Array out = make(c.heads, c.queries, c.value_depth);
  const Array lse(DType::Float32, {c.batches, c.heads, c.queries}, c.layout);
  const auto with_settings = [&](std::vector<Array> inputs) {
    inputs.push_back(c.scale);
    if (c.bias) inputs.push_back(c.bias->expanded({c.batches, c.heads, c.queries, c.keys}));
    return inputs;
  };
  SCOPED_TRACE(c.causal ? "causal" : "not causal");
  const Operation forward{.primitive = Primitive::Attention, .causal = c.causal};
  const std::vector<Array> inputs = with_settings({q, k, v});
  EXPECT_TRUE(agrees(forward, inputs, {out, lse}, tolerance_for(c.dtype)));
  if (!c.has_backward) return;

  run(forward, {inputs.begin(), inputs.end()}, {out, lse});
  EXPECT_TRUE(
      agrees({.primitive = Primitive::AttentionBackward, .causal = c.causal},
             with_settings({make(c.heads, c.queries, c.value_depth).randomize(), q, k, v, out, lse}),
             {make(c.heads, c.queries, c.depth), make(c.key_heads, c.keys, c.depth), make(c.key_heads, c.keys, c.value_depth)},
             tolerance_for(c.dtype)));
}

TEST(GpuAttention, TakesEveryLength) {
  const std::vector<std::pair<int64_t, int64_t>> lengths{{1, 1},    {1, 40},   {17, 3}, {64, 64},
                                                         {70, 135}, {140, 97}, {0, 5},  {5, 0}};
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    for (const auto& [queries, keys] : lengths) {
      for (const bool causal : {false, true})
        expect_attention({.dtype = dtype, .queries = queries, .keys = keys, .depth = 16, .value_depth = 24, .causal = causal});
    }
  }
}

TEST(GpuAttention, TakesEveryHeadSize) {
  const std::vector<std::pair<int64_t, int64_t>> sizes{{1, 1},   {5, 3},    {0, 4},    {4, 0},  {32, 32},
                                                       {64, 40}, {80, 128}, {136, 20}, {8, 260}};
  for (const auto& [depth, value_depth] : sizes) {
    expect_attention(
        {.queries = 19, .keys = 35, .depth = depth, .value_depth = value_depth, .scale = number(DType::Float32, 0.1)});
  }
  expect_attention({.dtype = DType::Float16, .queries = 19, .keys = 35, .depth = 5, .value_depth = 11});
  for (const int64_t depth : {64, 128, 256}) {
    expect_attention({.dtype = DType::BFloat16,
                      .queries = 130,
                      .keys = 70,
                      .depth = depth,
                      .value_depth = depth,
                      .causal = true,
                      .scale = number(DType::Float32, 0.1)});
  }
}

TEST(GpuAttention, TakesEveryLayoutAndSharedKeys) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    for (const Layout layout : kLayouts) {
      expect_attention({.dtype = dtype, .batches = 2, .heads = 4, .key_heads = 2, .causal = true, .layout = layout});
      expect_attention({.dtype = dtype, .batches = 2, .heads = 6, .key_heads = 2, .queries = 1, .layout = layout});
    }
  }
  expect_attention({.heads = 3, .queries = 70, .keys = 70, .causal = true});
  expect_attention({.batches = 0});
  expect_attention({.heads = 0});
}

// The keys of only two of these heads fit one section of the grid.
TEST(GpuAttention, TakesHeadsInSections) {
  expect_attention(
      {.heads = 3, .queries = 70, .keys = 50000, .depth = 16, .value_depth = 16, .causal = true, .has_backward = false});
}

TEST(GpuAttention, TakesAnyScale) {
  for (const double scale : {0.0, -0.7}) expect_attention({.causal = true, .scale = number(DType::Float32, scale)});
  expect_attention({.scale = Array(DType::Float32, {}).assign({1.5})});
}

TEST(GpuAttention, AddsABias) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    for (const Dims& sizes : {Dims{2, 2, 70, 37}, Dims{37}, Dims{2, 70, 1}}) {
      expect_attention({.dtype = dtype,
                        .batches = 2,
                        .heads = 2,
                        .queries = 70,
                        .keys = 37,
                        .causal = sizes.size() == 1,
                        .bias = Array(dtype, sizes, Layout::Transposed).randomize(-2, 2)});
    }
  }
  expect_attention({.bias = number(DType::Float32, 2)});
  expect_attention({.heads = 4, .key_heads = 2, .queries = 1, .bias = Array(DType::Float32, {4, 1, 7}).randomize()});
}

// Row 0 sees nothing, and row 1 nothing in its first step. Row 2 is masked by the lowest float, and so weighs all keys alike.
TEST(GpuAttention, HasRowsThatSeeNothing) {
  constexpr int64_t kKeys = 40;
  Values mask(4 * kKeys, 0);
  std::fill_n(mask.begin(), kKeys + 35, kHidden);
  std::fill_n(mask.begin() + 2 * kKeys, kKeys, -0x1.fep127);
  for (const DType dtype : {DType::Float32, DType::BFloat16})
    expect_attention({.dtype = dtype, .queries = 4, .keys = kKeys, .bias = Array(dtype, {4, kKeys}).assign(mask)});
}

TEST(GpuAttention, KeepsNaN) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  expect_attention({.queries = 2, .keys = 2, .bias = Array(DType::Float32, {2, 2}).assign({0, nan, 0, 1})});
}

TEST(GpuAttention, SplitsManyKeysAmongBlocks) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    expect_attention({.dtype = dtype,
                      .batches = 2,
                      .heads = 4,
                      .key_heads = 2,
                      .queries = 1,
                      .keys = 800,
                      .value_depth = 6,
                      .layout = Layout::Swapped,
                      .has_backward = false});
  }
  expect_attention({.dtype = DType::BFloat16, .queries = 66, .keys = 520, .has_backward = false});
  expect_attention({.queries = 2, .keys = 520, .value_depth = 132, .has_backward = false});
  // One row sees nothing, and the other nothing in its first split.
  Values mask(2 * 600, 0);
  std::fill_n(mask.begin(), 600 + 400, kHidden);
  expect_attention({.queries = 2, .keys = 600, .bias = Array(DType::Float32, {2, 600}).assign(mask), .has_backward = false});
}

// The product packs a factor and has a workspace, and the keys are split, so all of it needs scratch memory.
TEST(GpuAttention, ReplaysFromARecording) {
  if (!cuda::is_caching()) GTEST_SKIP() << "recordings need scratch memory that stays";
  const DType dtype = DType::Float32;
  const Array x = Array(dtype, {1, 1, 2, 64}, Layout::Gapped).randomize();
  const Array w = Array(dtype, {1, 1, 64, 8}).randomize();
  const Array k = Array(dtype, {1, 1, 600, 8}).randomize();
  const Array q(dtype, {1, 1, 2, 8}), out(dtype, q.sizes), lse(dtype, {1, 1, 2});
  const Array scale = number(dtype, 0.3);
  const auto step = [&](const auto&... views) {
    const std::array<View, 6> all{views...};
    run({.primitive = Primitive::Matmul}, {all[0], all[1]}, {all[2]});
    run({.primitive = Primitive::Attention}, {all[2], all[3], all[3], scale}, {all[4], all[5]});
  };
  const Mirror gpu_x(x), gpu_w(w), gpu_q(q), gpu_k(k), gpu_out(out), gpu_lse(lse);
  cuda::Gpu& gpu = cuda::gpu(0);
  // Scratch memory settles at its size on the second run.
  for (int i = 0; i < 2; ++i) step(gpu_x, gpu_w, gpu_q, gpu_k, gpu_out, gpu_lse);
  gpu.begin_recording();
  step(gpu_x, gpu_w, gpu_q, gpu_k, gpu_out, gpu_lse);
  const auto recording = gpu.end_recording();
  gpu.upload(gpu_w.data, Array(w).randomize().data, w.memory->size());
  recording->replay();
  step(x, w, q, k, out, lse);
  const Values expected = out.values();
  gpu_out.download_to(out);
  EXPECT_TRUE(is_close(out.values(), expected, tolerance_of(dtype)));
}

}  // namespace
}  // namespace weft::runtime::test
