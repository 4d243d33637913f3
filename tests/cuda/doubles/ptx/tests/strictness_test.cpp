// Each rule that a kernel can break, and beside the subtler ones the nearest kernel that keeps it.
#include "tests/cuda/doubles/ptx/tests/harness.h"

namespace weft::ptx {
namespace {

// The text of the error, or nothing. `p` points to 64 zeros, and `zero` is one that the compiler cannot see.
std::string failure_of(const std::string& body, const Shape& shape = {}) {
  std::vector<int> memory(64);
  try {
    run("KERNEL k(int* p, int zero) {" + body + "}", shape, memory, 0);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void expect_failure(const std::string& body, const std::string& problem, const Shape& shape = {}) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, problem, failure_of(body, shape)) << body;
}

TEST(Strictness, AFailureSaysWhere) {
  const std::string failure = failure_of("if (blockIdx.x == 2) p[t + 25] = 1;", shape(3, 40));
  for (const char* part : {"kernel k, PTX line ", "st.global", "block (2, 0, 0)", "thread (39, 0, 0)"}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, failure);
  }
}

TEST(Strictness, UnknownInstructionsAndModifiersAreNamed) {
  expect_failure(R"(asm("fns.b32 %0, %1, %1, 1;" : "=r"(p[t]) : "r"(t));)", "unknown instruction fns.b32");
  expect_failure(R"(asm("prmt.b32.f4e %0, %1, %1, %1;" : "=r"(p[t]) : "r"(t));)", "unknown instruction prmt.b32.f4e");
}

TEST(Strictness, Trap) { expect_failure("if (t == 3) __trap();", "thread (3, 0, 0): the kernel traps"); }

TEST(Strictness, GlobalBounds) {
  expect_failure("p[t] = p[t + 33];", "out of bounds");
  expect_failure("p[t - 1] = 0;", "out of bounds");
  expect_failure("p[t] = *(int*)(long long)zero;", "out of bounds");
  EXPECT_EQ(failure_of("p[t] = p[t + 32];"), "");
}

TEST(Strictness, GlobalAlignment) {
  expect_failure("((int4*)(p + 2))[t % 8] = {1, 2, 3, 4};", "misaligned");
  expect_failure("p[t] = *(int*)((char*)p + 4 * t + (t == 9));", "thread (9, 0, 0)");
}

TEST(Strictness, SharedBounds) {
  expect_failure("__shared__ int a[31], b[32]; a[t] = b[t] = t; __syncthreads(); p[t] = a[zero] + b[zero];",
                 "byte 124 of a shared variable is out of bounds");
  expect_failure("extern __shared__ int a[]; a[t] = t;", "dynamic shared memory is out of bounds", shape(1, 32, 124));
}

TEST(Strictness, SharedAlignment) {
  expect_failure("extern __shared__ int a[]; ((int2*)(a + 1 + zero))[t] = {t, t};", "misaligned", shape(1, 32, 512));
}

TEST(Strictness, LocalBoundsAndAlignment) {
  expect_failure("int a[4] = {1, 2, 3, 4}; a[t] = 5; p[t] = a[zero];", "local address");
  expect_failure("int a[4] = {1, 2, 3, 4}; p[t] = *(int*)((char*)a + 2 + zero);", "misaligned");
}

TEST(Strictness, DivergentBarrier) {
  const std::string body = "if (t < 16 + blockDim.x / 64 * 16) { __syncthreads(); p[t] = 1; } __syncthreads();";
  expect_failure(body, "not all threads reach this barrier", shape(1, 32));
  expect_failure(body, "not all threads reach this barrier", shape(1, 64));
  EXPECT_EQ(failure_of("if (t >= 40) return; __syncthreads(); p[t] = 1;", shape(1, 96)), "");
}

TEST(Strictness, ShuffleMasks) {
  expect_failure("p[t] = __shfl_xor_sync(0xffff, t, 1);", "lacks the calling lane");
  expect_failure("if (t < 16) p[t] = __shfl_xor_sync(~0U, t, 1); __syncthreads();", "names lane 16, which does not take part");
  expect_failure("p[t] = __shfl_xor_sync(t < 16 ? ~0U : 0xffff0000, t, 1);", "whose own is 0xffff0000");
  expect_failure("if (t < 16) p[t] = __shfl_xor_sync(~0U, t, 16);", "reads lane 16, which does not take part");
}

TEST(Strictness, SharedRaces) {
  const std::string start = "volatile __shared__ int a[64]; a[t] = t;";
  const Shape two_warps = shape(1, 64);
  expect_failure(start + "p[t] = a[t ^ 1];", "wrote it, with no barrier since");
  EXPECT_EQ(failure_of(start + "__syncwarp(); p[t] = a[t ^ 1];"), "");
  expect_failure(start + "__syncwarp(); p[t] = a[t / 32 * 32 + 31 - t % 32] + a[32];", "wrote it", two_warps);
  expect_failure(start + "__syncwarp(0xffffU << t / 16 * 16); p[t] = a[t ^ 16];", "wrote it");
  EXPECT_EQ(failure_of(start + "__syncwarp(0xffffU << t / 16 * 16); p[t] = a[t ^ 8];"), "");
  expect_failure(start + "__syncthreads(); a[0] = t;", "wrote it");
  expect_failure(start + "__syncthreads(); p[t] = a[31]; a[t] = 0;", "and others read it");
  expect_failure(start + "__syncthreads(); p[t] = a[0]; __syncwarp(); a[t] = 0;", "is in a race", two_warps);
  EXPECT_EQ(failure_of(start + "__syncthreads(); p[t] = a[0]; __syncthreads(); a[t] = 0;", two_warps), "");
  expect_failure(start + "atomicAdd((int*)a, 1);", "wrote it");
  expect_failure(start + "__syncthreads(); atomicAdd((int*)a, t); if (t == 31) *p = a[0];", "and others wrote it");
  EXPECT_EQ(failure_of("volatile __shared__ char a[32]; a[t] = t; p[t] = a[t];"), "");
}

TEST(Strictness, UninitializedSharedMemory) {
  expect_failure("__shared__ int a[32]; if (blockIdx.x == 1) a[t] = t; __syncthreads(); atomicAdd(p, a[31 - t]);",
                 "is read uninitialized", shape(2, 32));
}

TEST(Strictness, AsynchronousCopyBeforeItsWait) {
  const std::string copy = R"(volatile __shared__ int a[32];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                 :: "r"(unsigned(__cvta_generic_to_shared((int*)a + t))), "l"(p + t));)";
  const std::string commit = R"(asm volatile("cp.async.commit_group;");)";
  const std::string wait = R"(asm volatile("cp.async.wait_group 0;");)";
  expect_failure(copy + commit + "__syncthreads(); p[t] = a[t];", "has not been waited for");
  expect_failure(copy + wait + "p[t] = a[t];", "has not been waited for");
  expect_failure(copy + commit + "__syncthreads();" + wait + "p[t] = a[t ^ 1];", "with no barrier since");
  EXPECT_EQ(failure_of(copy + commit + wait + "p[t] = a[t];"), "");
}

TEST(Strictness, RacesBetweenBlocks) {
  expect_failure("p[t] = blockIdx.x;", "another block of this launch wrote another value", shape(2, 32));
  EXPECT_EQ(failure_of("p[t] = t;", shape(2, 32)), "");
  EXPECT_EQ(failure_of("p[blockIdx.x * 16 + t] = blockIdx.x * 16 + t + 1;", shape(2, 32)), "");
  expect_failure("p[blockIdx.x * 32 + t] = p[(1 - blockIdx.x) * 32 + t];", "another block of this launch wrote there",
                 shape(2, 32));
  EXPECT_EQ(failure_of("((char*)p)[2 * t + blockIdx.x] += 1;", shape(2, 32)), "");
}

}  // namespace
}  // namespace weft::ptx
