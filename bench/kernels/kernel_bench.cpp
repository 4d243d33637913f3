// Times products and attention, as a share of what the multipliers can do on this machine in the same run.
//   kernel_bench [threads [regular expression for names]]
// Each figure is the best of many short runs, which keeps it steady on a busy machine. "Cold" runs start with their operands
// flushed from the caches. A training step lies between the two.
#include <fmt/core.h>
#include <immintrin.h>
#include <regex.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "runtime/core/cpu.h"
#include "runtime/core/memory.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/micro/microkernels.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_of(absl::FunctionRef<void()> work, int repeats = 1) {
  const Clock::time_point start = Clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(Clock::now() - start).count() / repeats;
}

// Multiply-adds in a second: one tile on each thread, whose operands never leave the first-level cache.
double peak_rate() {
  constexpr int64_t kDepth = 4096;
  const ProductKernels& kernels = (vector_level() == VectorLevel::Avx512 ? kAvx512Microkernels : kAvx2Microkernels).float32;
  alignas(64) float operand[64] = {}, sums[kTileRows * 64];
  const Tile tile{.a = operand, .a_row_stride = 1, .b = operand, .depth = kDepth, .c = sums, .c_stride = 64};
  const double seconds = seconds_of([&] { kernels.tiles[kTileRows - 1][kernels.tile_vectors - 1](tile); });
  return static_cast<double>(thread_count() * kTileRows * kernels.tile_columns() * kDepth) / seconds;
}

[[gnu::target("clflushopt")]] void flush(const Memory& memory) {
  for (size_t offset = 0; offset < memory.size(); offset += 64) _mm_clflushopt(memory.data() + offset);
  _mm_mfence();
}

class Bench {
 public:
  explicit Bench(const regex_t& filter) : filter_(filter) {}

  // `layout` says for a and b whether each is as it is (n) or transposed (t).
  void product(int64_t m, int64_t n, int64_t k, std::string_view layout, DType dtype = DType::Float32) {
    const std::string name = fmt::format("matmul {}x{}x{} {} {}", m, n, k, layout, name_of(dtype));
    if (!is_wanted(name)) return;
    const auto matrix = [&](int64_t rows, int64_t columns, char order) {
      return operand(dtype, {rows, columns}, order == 't' ? Dims{1, rows} : Dims{columns, 1});
    };
    const int64_t weight = dtype == DType::Float64 ? 2 : 1;
    report(name, weight * m * n * k, {.primitive = Primitive::Matmul}, {matrix(m, k, layout[0]), matrix(k, n, layout[1])},
           {matrix(m, n, 'n')});
    memory_.clear();
  }

  // A linear layer's three products: forward, the input's gradient and the weight's gradient.
  void layer(int64_t tokens, int64_t from, int64_t to) {
    product(tokens, to, from, "nt");
    product(tokens, from, to, "nn");
    product(to, from, tokens, "tn");
  }

  // Causal where the lengths are equal, and then only the visible half counts as work. Heads lie as a projection leaves them.
  void attention(int64_t b, int64_t h, int64_t l, int64_t s, int64_t d) {
    const std::string name = fmt::format("attention b{} h{} l{} s{} d{}", b, h, l, s, d);
    if (!is_wanted(name)) return;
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

  // The limits for generated kernels: a copy and a read, of arrays that fit a cache and that do not.
  void limits() const {
    if (!is_wanted("limits")) return;
    double peak = 0;
    for (int round = 0; round < 2000; ++round) peak = std::max(peak, peak_rate());
    fmt::print("limits: multiply-adds {:.0f} GFLOP/s\n", peak * 2e-9);
    for (const size_t mebibytes : {2, 32, 256}) {
      const size_t bytes = mebibytes << 20, share = bytes / thread_count();
      const Memory from = Memory::allocate(bytes), to = Memory::allocate(bytes);
      std::memset(from.data(), 1, bytes);
      const auto rate = [&](absl::FunctionRef<void(int64_t)> task) {
        double best = 1e9;
        for (size_t round = 0; round < 8 + 256 / mebibytes; ++round) {
          best = std::min(best, seconds_of([&] { parallel_tasks(thread_count(), task); }));
        }
        return static_cast<double>(bytes) / best * 1e-9;
      };
      const double copying = 2 * rate([&](int64_t i) { std::memcpy(to.data() + i * share, from.data() + i * share, share); });
      const double reading = rate([&](int64_t i) {
        if (std::memchr(from.data() + i * share, 0, share) != nullptr) std::abort();
      });
      fmt::print("limits: arrays of {} MiB: a copy moves {:.0f} GB/s, and a read {:.0f} GB/s\n", mebibytes, copying, reading);
    }
  }

 private:
  bool is_wanted(const std::string& name) const { return regexec(&filter_, name.c_str(), 0, nullptr, 0) == 0; }

  View operand(DType dtype, const Dims& sizes, const Dims& strides) {
    View view{nullptr, dtype, sizes, strides};
    std::byte* data = memory_.emplace_back(Memory::allocate(view.element_count() * size_of(dtype))).data();
    for (int64_t i = 0, count = view.element_count(); i < count; ++i) {
      store_float(data + i * size_of(dtype), dtype, static_cast<double>(i * 37 % 101 - 20) / 101);
    }
    view.data = data;
    return view;
  }

  void report(const std::string& name, int64_t work, const Operation& operation, const std::vector<View>& inputs,
              const std::vector<View>& outputs) const {
    const auto run = [&] { run_primitive(operation, inputs, outputs); };
    const int repeats = work < (1 << 20) ? 16 : 1;
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(60);
    double cold = 1e9, warm = 1e9, peak = 0;
    for (int round = 0; round < 3 || Clock::now() < deadline; ++round) {
      for (const Memory& memory : memory_) flush(memory);
      cold = std::min(cold, seconds_of(run));
      for (int i = 0; i < 2; ++i) warm = std::min(warm, seconds_of(run, repeats));
      peak = std::max(peak, peak_rate());
    }
    const double shortest = static_cast<double>(work) / peak;
    fmt::print("{:<42}warm{:>10.2f} us{:>4.0f}%   cold{:>10.2f} us{:>4.0f}%   of {:.0f} GFLOP/s\n", name, warm * 1e6,
               100 * shortest / warm, cold * 1e6, 100 * shortest / cold, peak * 2e-9);
  }

  const regex_t& filter_;
  std::vector<Memory> memory_;
};

void run_all(Bench bench) {
  bench.limits();
  bench.layer(512, 256, 256);
  bench.layer(512, 256, 1024);
  bench.layer(512, 1024, 256);
  bench.layer(256, 256, 256);
  bench.layer(512, 64, 64);
  bench.layer(512, 64, 192);
  bench.layer(128, 128, 128);
  bench.layer(16, 64, 64);
  bench.layer(16, 64, 10);
  bench.layer(333, 211, 157);
  bench.layer(1024, 768, 768);
  for (const std::string_view layout : {"nt", "nn"}) {
    bench.product(1, 128, 128, layout);
    bench.product(1, 384, 128, layout);
    for (const int64_t tokens : {1, 4, 8, 16, 32}) bench.product(tokens, 3072, 768, layout);
    bench.product(1, 3072, 768, layout, DType::BFloat16);
    bench.product(512, 256, 256, layout, DType::BFloat16);
    bench.product(512, 256, 256, layout, DType::Float64);
  }
  bench.attention(8, 2, 64, 64, 32);
  bench.attention(4, 4, 128, 128, 64);
  bench.attention(1, 4, 1024, 1024, 64);
  bench.attention(1, 4, 1, 128, 32);
  bench.attention(1, 12, 1, 500, 64);
}

}  // namespace
}  // namespace weft::runtime

int main(int count, char** arguments) {
  regex_t filter;
  if (regcomp(&filter, count > 2 ? arguments[2] : "", REG_EXTENDED | REG_NOSUB) != 0) {
    fmt::print(stderr, "kernel_bench: '{}' is not a regular expression\n", arguments[2]);
    return 2;
  }
  if (count > 1) weft::runtime::set_thread_count(std::atoi(arguments[1]));
  weft::runtime::run_all(weft::runtime::Bench(filter));
  regfree(&filter);
}
