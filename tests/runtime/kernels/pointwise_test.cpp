// Pointwise functions and copies, against the scalar functions that they stand for.
#include <cmath>
#include <cstring>
#include <numbers>

#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {
namespace {

constexpr double kInf = INFINITY;
constexpr double kNan = NAN;

void pointwise(Function function, const std::vector<View>& inputs, const View& out) {
  run({.primitive = Primitive::Pointwise, .function = function}, inputs, {out});
}

Values result_of(Function function, DType dtype, const Values& a, const Values& b) {
  const Array out(is_comparison(function) ? DType::Bool : dtype, {std::ssize(a)});
  pointwise(function, {array_of(dtype, a), array_of(dtype, b)}, out);
  return out.values();
}

TEST(Pointwise, CopiesBetweenAllDtypesAndLayouts) {
  for (const DTypeTraits& from : kDTypes) {
    for (const DTypeTraits& to : kDTypes) {
      for (size_t i = 0; i < 16; ++i) {
        const Array x = Array(from.dtype, {2, 11, 35}, kLayouts[i % 4]).randomize(-300, 300);
        const Array out(to.dtype, x.sizes, kLayouts[i / 4]);
        pointwise(Function::Copy, {x}, out);
        ASSERT_TRUE(is_close(out.values(), Array(to.dtype, x.sizes).assign(x.values()).values())) << from.name << to.name << i;
      }
    }
  }
}

TEST(Pointwise, ConversionsRoundToEvenAndTruncate) {
  const auto through = [](DType dtype, const Values& values) {
    const Array out(dtype, {std::ssize(values)});
    pointwise(Function::Copy, {array_of(DType::Float32, values)}, out);
    return out.values();
  };
  EXPECT_TRUE(is_close(through(DType::BFloat16, {257, 259, 262.5, kNan, -kInf}), {256, 260, 262, kNan, -kInf}));
  EXPECT_TRUE(is_close(through(DType::Float16, {2049, 2051, 65519, 65521, 6e-8}), {2048, 2052, 65504, kInf, 0x1p-24}));
  EXPECT_TRUE(is_close(through(DType::UInt8, {-1.9, 257.5}), {255, 1}));
  EXPECT_TRUE(is_close(through(DType::Bool, {0.25, -0.0, kNan}), {1, 0, 1}));
}

void check_subtraction(const Dims& shape, const Dims& other, Layout layout, Layout out_layout) {
  const Array a = Array(DType::Float32, shape, layout).randomize();
  const Array b = Array(DType::Float32, other).randomize().expanded(shape);
  Values expected = a.values();
  const Values subtracted = b.values();
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<float>(expected[i] - subtracted[i]);
  const Array out = layout == out_layout ? a : Array(DType::Float32, shape, out_layout);
  pointwise(Function::Subtract, {a, b}, out);
  EXPECT_TRUE(is_close(out.values(), expected)) << testing::PrintToString(shape) << testing::PrintToString(other);
}

TEST(Pointwise, FollowsStridesAndBroadcastsAndWorksInPlace) {
  with_thread_counts([] {
    for (const Dims& shape : {Dims{1, 1, 1}, Dims{3, 0, 2}, Dims{2, 700, 3}, Dims{3, 67, 181}, Dims{2, 3, 2500}}) {
      for (const Dims& other : {shape, Dims{}, Dims{shape[2]}, Dims{shape[0], shape[1], 1}}) {
        for (const Layout layout : kLayouts) check_subtraction(shape, other, layout, Layout::Dense);
        check_subtraction(shape, other, Layout::Dense, Layout::Gapped);
      }
    }
  });
}

TEST(Pointwise, UnaryFunctionsKeepSpecialValues) {
  const std::vector<std::pair<Function, double (*)(double)>> references{
      {Function::Exp, exp},
      {Function::Exp2, exp2},
      {Function::Expm1, expm1},
      {Function::Log, log},
      {Function::Log2, log2},
      {Function::Log1p, log1p},
      {Function::Sin, sin},
      {Function::Cos, cos},
      {Function::Tanh, tanh},
      {Function::Erf, erf},
      {Function::Sqrt, sqrt},
      {Function::Floor, floor},
      {Function::Ceil, ceil},
      {Function::Round, nearbyint},
      {Function::Truncate, trunc},
      {Function::Absolute, fabs},
      {Function::Negate, [](double x) { return -x; }},
      {Function::Rsqrt, [](double x) { return 1 / sqrt(x); }},
      {Function::Sigmoid, [](double x) { return 1 / (1 + exp(-x)); }},
      {Function::Sign, [](double x) -> double { return (x > 0) - (x < 0); }}};
  for (const DType dtype : {DType::BFloat16, DType::Float32, DType::Float64}) {
    const Array x =
        array_of(dtype, {0.0, -0.0, 1e-10, -0.25, 0.5, -1, 1, 2.5, -3.5, 30, -100, 1e5, -1e5, kInf, -kInf, kNan, 7, 0.1, 3});
    for (const auto& [function, reference] : references) {
      Values expected = x.values();
      for (double& value : expected) value = reference(value);
      const Array out(dtype, x.sizes);
      pointwise(function, {x}, out);
      EXPECT_TRUE(is_close(out.values(), expected, tolerance_of(dtype) / 30 + (dtype == DType::BFloat16 ? 4e-3 : 0)))
          << traits_of(function).name;
      EXPECT_EQ(std::signbit(out.values()[1]), std::signbit(expected[1])) << traits_of(function).name;
    }
  }
}

TEST(Pointwise, FloatFunctionsOfTwo) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    EXPECT_TRUE(is_close(result_of(Function::Power, dtype, {kNan, -2, -2, 0, 1, -kInf}, {0, 3, 0.5, -1, kNan, 3}),
                         {1, -8, kNan, kInf, 1, -kInf}, 1e-6));
    EXPECT_TRUE(is_close(result_of(Function::FloorDivide, dtype, {1, -1, 1, -3}, {0.1, 0.1, 0, kInf}), {9, -10, kInf, -1}));
    EXPECT_TRUE(is_close(result_of(Function::Remainder, dtype, {-1, 1, 1}, {3, -3, 0}), {2, -2, kNan}));
    EXPECT_TRUE(is_close(result_of(Function::Maximum, dtype, {kNan, 1, 1}, {1, kNan, 2}), {kNan, kNan, 2}));
    EXPECT_TRUE(is_close(result_of(Function::Minimum, dtype, {kNan, 1, 1}, {1, kNan, 2}), {kNan, kNan, 1}));
    EXPECT_TRUE(is_close(result_of(Function::LessEqual, dtype, {kNan, 1, 2}, {1, 1, 1}), {0, 1, 0}));
  }
}

TEST(Pointwise, PowersAndRemaindersAreThoseOfC) {
  const Values edges{0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0.375, -7.25, 101, -0x1p30, 0x1p-140, 0x1p100, kInf, -kInf, kNan};
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const auto rounded = [&](double exact) { return dtype == DType::Float32 ? static_cast<float>(exact) : exact; };
    for (const double y : edges) {
      const Values powers = result_of(Function::Power, dtype, edges, Values(edges.size(), y));
      const Values remainders = result_of(Function::Fmod, dtype, edges, Values(edges.size(), y));
      for (size_t i = 0; i < edges.size(); ++i) {
        for (const auto& [got, want] : {std::pair{powers[i], rounded(pow(edges[i], y))}, {remainders[i], fmod(edges[i], y)}}) {
          const bool is_near = got == want || std::abs(got / want - 1) < (dtype == DType::Float32 ? 2e-7 : 1e-15);
          EXPECT_TRUE(std::isnan(want) ? std::isnan(got) : is_near && std::signbit(got) == std::signbit(want))
              << edges[i] << " and " << y << " give " << got << ", not " << want;
        }
      }
    }
  }
}

TEST(Pointwise, IntegersWrapAndNeverTrap) {
  for (const DType dtype : {DType::Int8, DType::Int32, DType::Int64}) {
    const double bits = 8.0 * static_cast<double>(size_of(dtype)), lowest = -std::exp2(bits - 1);
    EXPECT_TRUE(is_close(result_of(Function::FloorDivide, dtype, {-7, 7, 7, lowest}, {2, -2, 0, -1}), {-4, -4, 0, lowest}));
    EXPECT_TRUE(is_close(result_of(Function::TruncateDivide, dtype, {-7, 7, lowest}, {2, 0, -1}), {-3, 0, lowest}));
    EXPECT_TRUE(is_close(result_of(Function::Remainder, dtype, {-7, 7, 7, lowest}, {3, -3, 0, -1}), {2, -2, 0, 0}));
    EXPECT_TRUE(is_close(result_of(Function::Fmod, dtype, {-7, 7}, {3, -3}), {-1, 1}));
    EXPECT_TRUE(is_close(result_of(Function::Power, dtype, {3, 2, -1, 1, 0, 2}, {4, -1, -3, -2, 0, bits}), {81, 0, -1, 1, 1, 0}));
    EXPECT_TRUE(is_close(result_of(Function::ShiftLeft, dtype, {1, 1, 1}, {bits - 1, bits, -1}), {lowest, 0, 0}));
    EXPECT_TRUE(is_close(result_of(Function::ShiftRight, dtype, {-8, -8, 8, 8}, {1, bits, bits, -1}), {-4, -1, 0, 0}));
    EXPECT_TRUE(is_close(result_of(Function::Add, dtype, {lowest}, {lowest}), {0}));
  }
  EXPECT_TRUE(is_close(result_of(Function::Add, DType::Bool, {0, 1, 1}, {0, 0, 1}), {0, 1, 1}));
  EXPECT_TRUE(is_close(result_of(Function::Multiply, DType::Bool, {0, 1, 1}, {0, 0, 1}), {0, 0, 1}));
}

TEST(Pointwise, WhereSelectsInEveryDtype) {
  for (const DTypeTraits& type : kDTypes) {
    const Array out(type.dtype, {3});
    pointwise(Function::Where,
              {array_of(DType::Bool, {1, 0, 1}), array_of(type.dtype, {1, 1, 0}), array_of(type.dtype, {0, 0, 1})}, out);
    EXPECT_TRUE(is_close(out.values(), {1, 0, 0})) << type.name;
  }
}

TEST(Pointwise, NarrowArithmeticRoundsOnce) {
  const Array out(DType::BFloat16, {1});
  pointwise(Function::Add, {array_of(DType::BFloat16, {256}), array_of(DType::Float32, {1.001})}, out);
  EXPECT_TRUE(is_close(out.values(), {258}));
}

// The known answers that Random123 publishes for Philox4x32-10.
TEST(Pointwise, RandomNumbersArePhilox) {
  struct Case {
    uint64_t index, stream, seed, first, second;
  };
  for (Case known :
       {Case{0, 0, 0, 0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}, Case{~0UL, ~0UL, ~0UL, 0x41c83b0e408f276d, 0x6d5451fda20bc7c6},
        Case{0x85a308d3243f6a88, 0x0370734413198a2e, 0x299f31d0a4093822, 0x94fdccebd16cfe09, 0x24126ea15001e420}}) {
    constexpr int64_t kCount = 301;
    const auto repeated = [](uint64_t& value) { return View{&value, DType::Int64, {kCount}, {0}}; };
    const auto draw = [&](Function function, DType dtype) {
      const Array out(dtype, {kCount});
      pointwise(function, {repeated(known.index), repeated(known.seed), repeated(known.stream)}, out);
      return out;
    };
    const Array bits = draw(Function::RandomBits, DType::Int64);
    for (const int64_t i : {int64_t{0}, kCount - 1}) EXPECT_EQ(static_cast<uint64_t*>(bits.data)[i], known.first);
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      const auto unit = [&](uint64_t words) {
        return dtype == DType::Float32 ? std::ldexp((words & 0xffffffff) >> 8, -24) : std::ldexp(words >> 11, -53);
      };
      const double normal = std::sqrt(-2 * std::log(1 - unit(known.first))) * std::cos(2 * std::numbers::pi * unit(known.second));
      EXPECT_TRUE(is_close(draw(Function::RandomUniform, dtype).values(), Values(kCount, unit(known.first))));
      EXPECT_TRUE(is_close(draw(Function::RandomNormal, dtype).values(), Values(kCount, normal), tolerance_of(dtype)));
    }
  }
}

}  // namespace
}  // namespace weft::runtime::test
