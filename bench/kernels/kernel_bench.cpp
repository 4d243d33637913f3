// Times products and attention, as a share of what the multipliers can do on this machine in the same run.
//   kernel_bench [threads [part of a name]]
// Each figure is the best of many short runs, which keeps it steady on a busy machine.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

#include "runtime/core/cpu.h"
#include "runtime/core/memory.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/micro/microkernels.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime {
namespace {

double best_seconds(absl::FunctionRef<void()> work) {
  using Clock = std::chrono::steady_clock;
  constexpr double kShortestRun = 20e-6;
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(40);
  double best = 1e9;
  for (int runs = 0, repeats = 1; runs < 4 || Clock::now() < deadline; ++runs) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < repeats; ++i) work();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds / repeats);
    if (seconds < kShortestRun) repeats *= 2;
  }
  return best;
}

// Multiply-adds in a second: one tile on each thread, whose operands never leave the first-level cache.
double peak_rate() {
  constexpr int64_t kDepth = 4096;
  const ProductKernels& kernels = (vector_level() == VectorLevel::Avx512 ? kAvx512Microkernels : kAvx2Microkernels).float32;
  alignas(64) float operand[64] = {}, sums[kTileRows * 64];
  const Tile tile{operand, 1, 0, operand, 0, kDepth, sums, 64, nullptr, 0};
  const double seconds = best_seconds([&] { kernels.tiles[kTileRows - 1][kernels.tile_vectors - 1](tile); });
  return static_cast<double>(thread_count() * kTileRows * kernels.tile_columns() * kDepth) / seconds;
}

class Bench {
 public:
  explicit Bench(std::string filter) : filter_(std::move(filter)) {}

  // `layout` says for a and b whether each is as it is (n) or transposed (t).
  void product(int64_t m, int64_t n, int64_t k, std::string_view layout, DType dtype = DType::Float32) {
    const std::string name = fmt::format("matmul {}x{}x{} {} {}", m, n, k, layout, name_of(dtype));
    if (name.find(filter_) == std::string::npos) return;
    const auto matrix = [&](int64_t rows, int64_t columns, char order) {
      return operand(dtype, {rows, columns}, order == 't' ? Dims{1, rows} : Dims{columns, 1});
    };
    const int64_t weight = dtype == DType::Float64 ? 2 : 1;
    report(name, weight * m * n * k, {.primitive = Primitive::Matmul}, {matrix(m, k, layout[0]), matrix(k, n, layout[1])},
           {matrix(m, n, 'n')});
    memory_.clear();
  }

  // Causal where the lengths are equal, and then only the visible half counts as work. Heads lie as a projection leaves them.
  void attention(int64_t b, int64_t h, int64_t l, int64_t s, int64_t d) {
    const std::string name = fmt::format("attention b{} h{} l{} s{} d{}", b, h, l, s, d);
    if (name.find(filter_) == std::string::npos) return;
    const auto heads = [&](int64_t length) { return operand(DType::Float32, {b, h, length, d}, {length * h * d, d, h * d, 1}); };
    const View q = heads(l), k = heads(s), v = heads(s), out = heads(l);
    const View lse = operand(DType::Float32, {b, h, l}, {h * l, l, 1}), scale = operand(DType::Float32, {}, {});
    const int64_t work = b * h * l * s * d / (l == s ? 2 : 1);
    report(name, 2 * work, {.primitive = Primitive::Attention, .causal = l == s}, {q, k, v, scale}, {out, lse});
    if (l > 1) {
      report(name + " backward", 5 * work, {.primitive = Primitive::AttentionBackward, .causal = l == s},
             {heads(l), q, k, v, out, lse, scale}, {heads(l), heads(s), heads(s)});
    }
    memory_.clear();
  }

 private:
  View operand(DType dtype, const Dims& sizes, const Dims& strides) {
    View view{nullptr, dtype, sizes, strides};
    std::byte* data = memory_.emplace_back(Memory::allocate(view.element_count() * size_of(dtype))).data();
    for (int64_t i = 0, count = view.element_count(); i < count; ++i) {
      store_float(data + i * size_of(dtype), dtype, static_cast<double>(i * 37 % 101 - 20) / 101);
    }
    view.data = data;
    return view;
  }

  static void report(const std::string& name, int64_t work, const Operation& operation, const std::vector<View>& inputs,
                     const std::vector<View>& outputs) {
    const double seconds = best_seconds([&] { run_primitive(operation, inputs, outputs); });
    const double rate = static_cast<double>(work) / seconds;
    fmt::print("{:<44}{:>11.2f} us{:>8.1f} GFLOP/s{:>5.0f}% of peak\n", name, seconds * 1e6, rate * 2e-9,
               100 * rate / peak_rate());
  }

  std::string filter_;
  std::vector<Memory> memory_;
};

void run_all(Bench bench) {
  // A linear layer's three products: forward, the input's gradient and the weight's gradient.
  for (const auto& [tokens, from, to] : {std::array<int64_t, 3>{512, 256, 256},
                                         {512, 256, 1024},
                                         {512, 1024, 256},
                                         {512, 64, 64},
                                         {512, 64, 192},
                                         {512, 192, 64},
                                         {16, 64, 64},
                                         {16, 64, 10},
                                         {1024, 768, 768}}) {
    bench.product(tokens, to, from, "nt");
    bench.product(tokens, from, to, "nn");
    bench.product(to, from, tokens, "tn");
  }
  for (const std::string_view layout : {"nt", "nn"}) {
    bench.product(1, 128, 128, layout);
    bench.product(1, 384, 128, layout);
    bench.product(1, 3072, 768, layout);
    bench.product(1, 3072, 768, layout, DType::BFloat16);
    bench.product(8, 3072, 768, layout);
    bench.product(512, 256, 256, layout, DType::BFloat16);
    bench.product(512, 256, 256, layout, DType::Float64);
  }
  bench.attention(8, 2, 64, 64, 32);
  bench.attention(4, 4, 128, 128, 64);
  bench.attention(1, 4, 1024, 1024, 64);
  bench.attention(1, 4, 1, 128, 32);
}

}  // namespace
}  // namespace weft::runtime

int main(int count, char** arguments) {
  if (count > 1) weft::runtime::set_thread_count(std::atoi(arguments[1]));
  weft::runtime::run_all(weft::runtime::Bench(count > 2 ? arguments[2] : ""));
}
