// The kernels here place each element by the PTX ISA's formulas for rows and columns.
#include <random>

#include "tests/cuda/doubles/ptx/tests/harness.h"

namespace weft::ptx {
namespace {

constexpr const char* kProduct = R"(
  __device__ unsigned pack(float low, float high) {
    unsigned bits;
    asm("cvt.rn." TYPE "x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
  }
  KERNEL k(const float* A, const float* B, float* C) {
    const int group = t >> 2, member = t % 4;
    unsigned a[4], b[2];
    if constexpr (K == 16) {
      float as[8], bs[4];
      for (int i = 0; i < 8; ++i) {
        as[i] = A[(i < 2 || (4 <= i && i < 6) ? group : group + 8) * K + member * 2 + (i & 1) + (i >= 4 ? 8 : 0)];
      }
      for (int i = 0; i < 4; ++i) bs[i] = B[(member * 2 + (i & 1) + (i >= 2 ? 8 : 0)) * 8 + group];
      for (int i = 0; i < 4; ++i) a[i] = pack(as[2 * i], as[2 * i + 1]);
      for (int i = 0; i < 2; ++i) b[i] = pack(bs[2 * i], bs[2 * i + 1]);
    } else {
      // With low bits that must not count.
      for (int i = 0; i < 4; ++i) a[i] = __float_as_uint(A[(group + i % 2 * 8) * K + (i < 2 ? member : member + 4)]) | 0x1fff;
      for (int i = 0; i < 2; ++i) b[i] = __float_as_uint(B[(i == 0 ? member : member + 4) * 8 + group]) | 0x1fff;
    }
    const auto c = [&](int i) -> float& { return C[(i < 2 ? group : group + 8) * 8 + member * 2 + (i & 1)]; };
    asm("mma.sync.aligned." SHAPE ".row.col.f32." TYPE "." TYPE ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c(0)), "+f"(c(1)), "+f"(c(2)), "+f"(c(3)) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  })";

std::vector<float> small_whole_numbers(size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 101) - 50;
  return values;
}

TEST(Matrices, ProductsMatchThePlainOne) {
  for (const auto& [type, depth] : {std::pair<std::string, int>{"f16", 16}, {"bf16", 16}, {"tf32", 8}}) {
    std::vector<float> a = small_whole_numbers(16 * depth, 1);
    std::vector<float> b = small_whole_numbers(depth * 8, 2);
    std::vector<float> c = small_whole_numbers(16 * 8, 3);
    std::vector<float> expected = c;
    for (int i = 0; i < 16 * 8; ++i) {
      for (int k = 0; k < depth; ++k) expected[i] += a[i / 8 * depth + k] * b[k * 8 + i % 8];
    }
    const std::string k = std::to_string(depth);
    run("#define K " + k + "\n#define SHAPE \"m16n8k" + k + "\"\n#define TYPE \"" + type + "\"\n" + kProduct, {}, a, b, c);
    EXPECT_EQ(c, expected) << type;
  }
}

TEST(Matrices, TilesLoadByRowsAndByColumns) {
  std::vector<uint16_t> out(32 * 16);
  run(R"(KERNEL k(unsigned* all) {
        __shared__ __align__(16) unsigned short rows[32][8];
        for (int column = 0; column < 8; ++column) rows[31 - t][column] = 10 * t + column;
        __syncwarp();
        const unsigned row = __cvta_generic_to_shared(rows[31 - t]);
        unsigned* r = all + 8 * t;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(row) : "memory");
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
                     : "=r"(r[4]), "=r"(r[5]) : "r"(t < 16 ? row : 1));
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[6]) : "r"(r[2]));
        __syncwarp();
        asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" :: "r"(row), "r"(r[3]) : "memory");
        __syncwarp();
        asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.b16 {%0}, [%1];" : "=r"(r[7]) : "l"(rows[31 - t]));
      })",
      {}, out);
  for (int i = 0; i < 32 * 16; ++i) {
    const int lane = i / 16;
    const int tile = i % 16 / 2;
    const int along = lane % 4 * 2 + i % 2;
    EXPECT_EQ(out[i], 80 * (tile % 4) + (tile < 4 ? 10 * (lane / 4) + along : 10 * along + lane / 4)) << i;
  }
}

}  // namespace
}  // namespace weft::ptx
