// Modules, memory, control flow and what threads do together.
#include <numeric>

#include "tests/cuda/doubles/ptx/tests/harness.h"

namespace weft::ptx {
namespace {

using Integers = std::vector<int>;

Integers count_to(int size) {
  Integers values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(Module, DescribesItsKernels) {
  for (const int architecture : {80, 90}) {
    const auto module = compile(R"(
      struct Pair { double a; char b; };
      KERNEL __launch_bounds__(128) k(char c, Pair pair, int* out) {
        __shared__ int parts[100];
        parts[t] = c + pair.b;
        __syncthreads();
        out[t] = parts[99 - t];
      })",
                                architecture);
    EXPECT_EQ(module->architecture(), architecture);
    EXPECT_EQ(module->kernel("other"), nullptr);
    const Signature& signature = module->kernel("k")->signature();
    EXPECT_EQ(signature.parameters[1].offset, 8U);
    EXPECT_EQ(signature.parameters[1].bytes, 16U);
    EXPECT_EQ(signature.parameter_bytes, 32U);
    EXPECT_EQ(signature.static_shared_bytes, 400U);
    EXPECT_EQ(signature.most_threads, 128);
    EXPECT_GT(signature.registers, 4);
    EXPECT_LT(signature.registers, 32);
  }
  EXPECT_THROW(load_module("not a cubin"), Error);
}

TEST(Execution, RunsEachThreadOfAGridOnceAndOutOfOrder) {
  Integers visits(3 * 2 * 2 * 5 * 3 * 3);
  Integers tickets(visits.size() + 1);
  run(R"(KERNEL k(int* visits, int* tickets) {
        const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        const int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + t;
        visits[i] += 1;
        tickets[i + 1] = atomicAdd(tickets, 1);
      })",
      {{3, 2, 2}, {5, 3, 3}}, visits, tickets);
  EXPECT_EQ(visits, Integers(visits.size(), 1));
  EXPECT_EQ(tickets[0], static_cast<int>(visits.size()));
  EXPECT_GE(tickets[1], 45);
}

TEST(Execution, ReportsTheRangesThatItTouched) {
  Integers memory(1000);
  const auto touches = run("KERNEL k(int* p) { p[500 + t] = p[t] + p[32 + t] + p[900]; }", {}, memory);
  const uint64_t base = Arguments::address_of(0);
  const std::vector<Arguments::Touch> expected{
      {base, 256, Access::Read}, {base + 3600, 4, Access::Read}, {base + 2000, 128, Access::Write}};
  EXPECT_EQ(touches, expected);
}

TEST(Execution, ReachesEverySpaceThroughCallsAndGenericPointers) {
  struct Table {
    int values[8];
  };
  Integers out(64);
  run(R"(
      struct Table { int values[8]; };
      __constant__ int constants[4] = {100, 200, 300, 400};
      __device__ const char* words[2] = {"a", "bc"};
      __device__ __noinline__ Table bump(Table table, const int* by, int i) { table.values[i] += *by; return table; }
      KERNEL k(int* out, const __grid_constant__ Table table) {
        extern __shared__ int dynamic[];
        int local[4];
        for (int i = 0; i < 4; ++i) local[i] = 1000 * i;
        dynamic[t] = -t;
        __syncthreads();
        const int* places[4] = {&local[t / 4 % 4], &dynamic[63 - t], &constants[t / 4 % 4], &table.values[t % 8]};
        out[t] = bump(table, places[t % 4], t % 8).values[t % 8] + words[t % 2][0];
      })",
      shape(1, 64, 256), out, Table{{1, 2, 3, 4, 5, 6, 7, 8}});
  for (int t = 0; t < 64; ++t) {
    const int added[] = {1000 * (t / 4 % 4), t - 63, 100 * (t / 4 % 4 + 1), t % 8 + 1};
    EXPECT_EQ(out[t], t % 8 + 1 + added[t % 4] + 'a' + t % 2) << t;
  }
}

TEST(Execution, MovesVectorsAndExtendsNarrowValues) {
  Integers words = count_to(128);
  std::vector<int8_t> bytes(32, -3);
  std::vector<int64_t> out(32);
  run(R"(KERNEL k(int4* words, const signed char* bytes, long long* out) {
        const int4 v = words[t];
        words[t] = {v.w, v.z, v.y, v.x};
        out[t] = bytes[t] * 1000LL + ((const unsigned char*)bytes)[31 - t];
      })",
      {}, words, bytes, out);
  for (int i = 0; i < 128; ++i) EXPECT_EQ(words[i], i ^ 3);
  EXPECT_EQ(out, std::vector<int64_t>(32, -3000 + 253));
}

TEST(Execution, DivergesAndMeetsAgain) {
  Integers out(96);
  run(R"(KERNEL k(int* out) {
        int steps = 0;
        for (int n = t + 1; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
        int extra;
        asm("{ .reg .b32 x; table: .branchtargets A, B, C; brx.idx %1, table;"
            "A: mov.b32 x, 1000; bra D; B: mov.b32 x, 2000; bra D; C: mov.b32 x, 3000; D: mov.b32 %0, x; }"
            : "=r"(extra) : "r"(t % 3));
        out[t] = __shfl_xor_sync(~0U, steps, 1) + extra;
      })",
      shape(1, 96), out);
  for (int t = 0; t < 96; ++t) {
    int steps = 0;
    for (int n = (t ^ 1) + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
    EXPECT_EQ(out[t], steps + 1000 * (t % 3 + 1)) << t;
  }
}

TEST(Execution, LanesWorkTogether) {
  Integers out(32 * 11);
  run(R"(KERNEL k(int* all) {
        int* out = all + 11 * t;
        out[0] = __shfl_up_sync(~0U, t, 3, 8);
        out[1] = __shfl_down_sync(~0U, t, 3, 16);
        out[2] = __shfl_sync(~0U, t, 13, 8);
        const unsigned group = 0xffU << t / 8 * 8;
        if (t / 8 != 1) out[3] = __shfl_xor_sync(group, t, 4);
        out[4] = __ballot_sync(group, t % 3 == 0);
        out[5] = __all_sync(group, t < 12) + 2 * __any_sync(group, t < 12);
        out[6] = __match_any_sync(~0U, t / 4);
        out[7] = __reduce_add_sync(group, t);
        out[8] = __reduce_min_sync(~0U, 5 - t);
        out[9] = __syncthreads_count(t % 4 == 0) + 100 * __syncthreads_or(t == 7) + 1000 * __syncthreads_and(t != 7);
        if (t >= 20) return;
        out[10] = __ballot_sync(~0U, true);
      })",
      {}, out);
  for (int t = 0; t < 32; ++t) {
    const int first = t / 8 * 8;
    const Integers expected{t % 8 >= 3 ? t - 3 : t,
                            t % 16 < 13 ? t + 3 : t,
                            first + 5,
                            first == 8 ? 0 : t ^ 4,
                            static_cast<int>(0x49249249U & 0xffU << first),
                            first == 0 ? 3 : (first == 8 ? 2 : 0),
                            static_cast<int>(0xfU << t / 4 * 4),
                            8 * first + 28,
                            -26,
                            108,
                            t < 20 ? 0xfffff : 0};
    EXPECT_EQ(Integers(out.begin() + 11 * t, out.begin() + 11 * (t + 1)), expected) << t;
  }
}

TEST(Execution, BarriersAndAtomicsOrderSharedMemory) {
  Integers in = count_to(512);
  Integers out{0, 0, 0, 1000};
  std::vector<float> total(1);
  run(R"(KERNEL k(const int* in, int* out, float* total) {
        __shared__ int parts[256], odd;
        if (t == 0) odd = 0;
        parts[t] = in[blockIdx.x * 256 + t];
        __syncthreads();
        atomicAdd(&odd, t % 2);
        for (int half = 128; half > 0; half /= 2) {
          if (t < half) parts[t] += parts[t + half];
          if (half > 32) __syncthreads(); else __syncwarp();
        }
        if (t == 0) atomicAdd(out, parts[0]), atomicAdd(out + 1, odd);
        atomicMax(out + 2, t - 7);
        atomicCAS(out + 3, 1000, 5);
        atomicAdd(total, 0.5F);
      })",
      shape(2, 256), in, out, total);
  EXPECT_EQ(out, (Integers{511 * 256, 256, 248, 5}));
  EXPECT_EQ(total[0], 256);
}

TEST(Execution, AsynchronousCopiesArriveByGroups) {
  Integers in = count_to(256);
  Integers out(256);
  run(R"(KERNEL k(const int4* in, int4* out) {
        __shared__ int4 tiles[2][32];
        for (int i = 0; i < 2; ++i) {
          const unsigned to = __cvta_generic_to_shared(&tiles[i][t]);
          asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(to), "l"(in + 32 * i + t), "r"(16 - 8 * i));
          asm volatile("cp.async.commit_group;");
        }
        asm volatile("cp.async.wait_group 1;" ::: "memory");
        out[t] = tiles[0][t];
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        out[63 - t] = tiles[1][31 - t];
      })",
      {}, in, out);
  for (int i = 0; i < 256; ++i) EXPECT_EQ(out[i], i < 128 || i % 4 < 2 ? i : 0) << i;
}

}  // namespace
}  // namespace weft::ptx
