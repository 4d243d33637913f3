// Single instructions at their edges, and integer expressions against the host's compiler.
#include <random>

#include "tests/cuda/doubles/ptx/tests/harness.h"

namespace weft::ptx {
namespace {

struct Case {
  const char* code;  // leaves its result in h, r or d, of 16, 32 and 64 bits, or in the predicate p
  uint64_t expected;
};

void check(const std::vector<Case>& cases) {
  std::string source = "KERNEL k(unsigned long long* out) {";
  for (const Case& one : cases) {
    source += R"(asm volatile("{ .reg .pred p, q; .reg .b16 h, x, y; .reg .b32 r, a, b; .reg .b64 d, w;)";
    source += std::string("mov.pred p, 0; mov.b16 h, 0; mov.b32 r, 0; mov.b64 d, 0;") + one.code + ";";
    source += R"(cvt.u64.u16 w, h; or.b64 d, d, w; cvt.u64.u32 w, r; or.b64 %0, d, w; @p mov.b64 %0, 1; }" : "=l"(*out++));)";
  }
  std::vector<uint64_t> out(cases.size());
  run(source + "}", shape(1, 1), out);
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(out[i], cases[i].expected) << cases[i].code << " gave " << std::hex << out[i];
}

TEST(Instructions, Integers) {
  check({{"add.sat.s32 r, 0x7fffffff, 1", 0x7fffffff},
         {"mul.hi.s32 r, -2, 3", 0xffffffff},
         {"mul.wide.u16 r, 0xffff, 0xffff", 0xfffe0001},
         {"mad.wide.s32 d, -2, 3, 1", -5ULL},
         {"mul24.lo.s32 r, 0x01ffffff, 5", -5U},
         {"mad24.hi.u32 r, 0xffffff, 0x10000, 1", 0x1000000},
         {"dp4a.u32.s32 r, 0x010203ff, 0x010101ff, 1000", 751},
         {"dp2a.lo.u32.u32 r, 0xffff0002, 0x09090103, 1", 0x10006},
         {"dp2a.hi.s32.u32 r, 0xffff0002, 0x01030909, 1", 6},
         {"sad.s32 r, -3, 4, 10", 17},
         {"abs.s16 h, -7", 7},
         {"min.s16 h, -1, 1", 0xffff},
         {"div.s32 r, 0x80000000, -1", 0x80000000},
         {"rem.s64 d, 0x8000000000000000, -1", 0},
         {"add.cc.u32 a, 0xffffffff, 1; addc.cc.u32 b, 0xffffffff, 0; addc.u32 r, 5, 0", 6},
         {"sub.cc.u64 w, 0, 1; subc.cc.u64 w, 0, 0; subc.u64 d, 5, 0", 4},
         {"mad.lo.cc.u32 a, 0xffffffff, 0xffffffff, 0xffffffff; madc.hi.u32 r, 0xffffffff, 0xffffffff, 0", 0xffffffff}});
}

TEST(Instructions, Bits) {
  check({{"shl.b32 r, 1, 32", 0},
         {"shr.s16 h, 0x8000, 99", 0xffff},
         {"shr.u64 d, -1, 64", 0},
         {"shf.l.wrap.b32 r, 0x89abcdef, 0x01234567, 36", 0x12345678},
         {"shf.r.clamp.b32 r, 0x89abcdef, 0x01234567, 36", 0x01234567},
         {"bfe.s32 r, 0x0f00, 8, 4", 0xffffffff},
         {"bfe.u64 d, -1, 60, 10", 15},
         {"bfi.b32 r, 0xabc, 0x11111111, 24, 12", 0xbc111111},
         {"prmt.b32 r, 0x33221100, 0xf7665544, 0xf741", 0xfff74411},
         {"lop3.b32 r, 0xf0f0, 0xcccc, 0xaaaa, 0xca", 0xcaca},
         {"popc.b64 r, 0xf00000001", 5},
         {"clz.b32 r, 0", 32},
         {"bfind.s32 r, -256", 7},
         {"bfind.shiftamt.u32 r, 1", 31},
         {"bmsk.clamp.b32 r, 28, 40", 0xf0000000},
         {"szext.wrap.s32 r, 0x18, 36", 0xfffffff8},
         {"brev.b32 r, 6", 0x60000000},
         {"cnot.b32 r, 0", 1},
         {"mov.b32 a, 0x12345678; mov.b32 {x, y}, a; mov.b64 d, {y, x, x, y}", 0x1234567856781234}});
}

TEST(Instructions, Floats) {
  check({{"add.rp.f32 r, 0f3f800000, 0f00000001", 0x3f800001},
         {"add.rp.ftz.f32 r, 0f3f800000, 0f00000001", 0x3f800000},
         {"fma.rm.f32 r, 0f3f800000, 0f3f800000, 0f80000001", 0x3f7fffff},
         {"div.rz.f64 d, 1.0, 10.0", 0x3fb9999999999999},
         {"div.rn.f64 d, 1.0, 10.0", 0x3fb999999999999a},
         {"mul.ftz.f32 r, 0f00800000, 0.5", 0},
         {"abs.ftz.f32 r, 0f80000001", 0},
         {"add.sat.f32 r, 0.75, 0.75", 0x3f800000},
         {"mul.sat.f32 r, 0f7f800000, 0.0", 0},
         {"min.f32 r, 0f7fc00000, 2.0", 0x40000000},
         {"min.f32 r, 0f00000000, 0f80000000", 0x80000000},
         {"max.f64 d, 0d8000000000000000, 0d0000000000000000", 0},
         {"min.NaN.f32 a, 0f7fc00000, 2.0; testp.notanumber.f32 p, a", 1},
         {"ex2.approx.f32 r, -149.0", 1},
         {"ex2.approx.ftz.f32 r, -127.0", 0},
         {"ex2.approx.ftz.f32 r, 0fff800000", 0},
         {"ex2.approx.ftz.f32 r, 128.0", 0x7f800000},
         {"rsqrt.approx.f32 r, 4.0", 0x3f000000},
         {"div.approx.f32 r, 0f7f000000, 0f7f000000", 0},
         {"setp.ne.f32 p, 0f7fc00000, 1.0", 0},
         {"setp.geu.f32 p, 0f7fc00000, 1.0", 1},
         {"mov.pred q, 0; setp.hi.and.u32 q|p, 1, -1, !q", 1},
         {"set.lt.f32.s32 r, -1, 1", 0x3f800000},
         {"mov.b32 a, 0x40003c00; fma.rn.f16x2 r, a, a, a", 0x46004000},
         {"mov.b16 x, 0x3fc0; mul.bf16 h, x, x", 0x4010},
         {"mov.b16 x, 0xbc00; mov.b16 y, 0x3c00; setp.lt.f16 p, x, y", 1}});
}

TEST(Instructions, Conversions) {
  check({{"mov.b32 a, 0x180; cvt.s32.s8 r, a", 0xffffff80},
         {"mov.b32 a, 0x180; cvt.u8.u32 r, a", 0x80},
         {"cvt.u64.s32 d, -1", ~0ULL},
         {"cvt.sat.u16.s32 h, -5", 0},
         {"cvt.sat.s32.u64 r, -5", 0x7fffffff},
         {"cvt.rni.s32.f32 r, 2.5", 2},
         {"cvt.rmi.s64.f64 d, -2.5", -3ULL},
         {"cvt.rzi.u32.f32 r, -2.5", 0},
         {"cvt.rzi.s32.f32 r, 0f7f000000", 0x7fffffff},
         {"cvt.rzi.s32.f32 r, 0f7fc00000", 0},
         {"cvt.rzi.s64.f32 d, 0f7fc00000", 1ULL << 63},
         {"cvt.rn.f32.u64 r, -1", 0x5f800000},
         {"cvt.rz.f32.u64 r, -1", 0x5f7fffff},
         {"cvt.rp.f32.f64 r, 0d3ff0000000000001", 0x3f800001},
         {"cvt.sat.f32.f32 r, 3.0", 0x3f800000},
         {"cvt.rn.f16.f32 h, 65520.0", 0x7c00},
         {"cvt.rz.f16.f32 h, 1000000.0", 0x7bff},
         {"cvt.rn.f16.f32 h, 0f33800000", 1},
         {"cvt.rn.f16.f64 h, 0d3ff0020000000001", 0x3c01},
         {"cvt.rn.bf16.f32 h, 0f3f808000", 0x3f80},
         {"cvt.rn.bf16.f32 h, 0f3f818000", 0x3f82},
         {"cvt.rn.bf16.f32 h, 0fff800001", 0x7fff},
         {"cvt.rn.bf16x2.f32 r, 1.0, 2.0", 0x3f804000},
         {"cvt.rn.relu.f16x2.f32 r, -1.0, 2.0", 0x00004000},
         {"cvt.rna.tf32.f32 r, 0f3f801000", 0x3f802000},
         {"mov.b16 x, 0xc500; cvt.f32.f16 r, x", 0xc0a00000}});
}

// The same text is compiled for the host and for the device.
// clang-format off
#define EXPRESSIONS(X)                                                                                                    \
  X(a + b) X(a - b) X(a * b) X(a / (b | 1)) X(a % (b | 1)) X(int64_t(a) / int64_t(b | 2)) X(int64_t(a) % int64_t(b | 2))      \
  X(a / 7) X(int64_t(a) / -10) X(uint32_t(a) / uint32_t(b | 1)) X(int(a) / (int(b >> 40) + 1)) X(int(a) % (int(b >> 50) + 1)) \
  X(short(a) / (short(b) | 1)) X(uint8_t(a) % (uint8_t(b) | 1)) X(int(a) % 13) X(a << b % 64) X(int64_t(a) >> b % 64)        \
  X(int(a) >> b % 32) X(int64_t(int(a)) * int(b)) X(int8_t(a) < int8_t(b)) X(int64_t(a) >= int64_t(b)) X(a < b ? a : b)      \
  X(~a ^ (b & a >> 3)) X(a << 13 | a >> 51) X(uint64_t(double(a >> 1))) X(int64_t(float(int64_t(a) >> 1))) \
  X(int64_t(float(uint32_t(a))))
// clang-format on
#define AS_TEXT(expression) "*out++ = " #expression ";"
#define AS_VALUE(expression) static_cast<uint64_t>(expression),

TEST(Instructions, IntegerExpressionsAgreeWithTheHost) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> inputs;
  std::vector<uint64_t> expected;
  for (int i = 0; i < 1024; ++i) {
    const uint64_t a = static_cast<int64_t>(random()) >> i % 61;
    const uint64_t b = static_cast<int64_t>(random()) >> i % 59;
    inputs.insert(inputs.end(), {a, b});
    expected.insert(expected.end(), {EXPRESSIONS(AS_VALUE)});
  }
  std::vector<uint64_t> out(expected.size());
  run(R"(using uint64_t = unsigned long long; using int64_t = long long; using uint32_t = unsigned;
         using uint8_t = unsigned char; using int8_t = signed char;
         KERNEL k(const uint64_t* in, uint64_t* out, size_t each) {
           const uint64_t a = in[2 * t], b = in[2 * t + 1];
           out += t * each;)" EXPRESSIONS(AS_TEXT) "}",
      shape(1, 1024), inputs, out, out.size() / 1024);
  for (size_t i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], expected[i]) << "expression " << i % (out.size() / 1024);
}

}  // namespace
}  // namespace weft::ptx
