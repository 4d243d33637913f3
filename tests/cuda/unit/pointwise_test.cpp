// Pointwise, Write, Iota and Transfer against the CPU's kernels.
#include <cmath>
#include <limits>

#include "runtime/cuda/kernels/launch.h"
#include "tests/cuda/unit/mirror.h"

namespace weft::runtime::test {
namespace {

using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Operation function(Function which) { return {.primitive = Primitive::Pointwise, .function = which}; }

bool takes(Domain domain, DType dtype) {
  if (domain == Domain::Special) return false;
  if (is_floating(dtype)) return domain <= Domain::Float;
  if (dtype == Bool) return domain == Domain::Any || domain == Domain::IntegerOrBool;
  return domain != Domain::Float;
}

Values edge_cases(DType dtype) {
  if (is_floating(dtype)) return {0, -0.0, 1, -1, 0.5, -2.5, 3.5, 7, 0.3, -19.25, 1e-3, 60, kInfinity, -kInfinity, std::nan("")};
  const double lowest = -std::ldexp(1, 8 * static_cast<int>(size_of(dtype)) - 1);
  return {0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 32, 63, 64, 127, lowest};
}

// On every pair of edge cases.
void expect_function(Function which, DType dtype) {
  const Array cases = array_of(dtype, edge_cases(dtype));
  const int64_t count = cases.sizes[0];
  std::vector<Array> inputs{window(cases, 0, {count, count}, {0, 1})};
  if (traits_of(which).arity == 2) inputs.push_back(window(cases, 0, {count, count}, {1, 0}));
  EXPECT_TRUE(agrees(function(which), inputs, Array(is_comparison(which) ? Bool : dtype, {count, count}), tolerance_of(dtype)));
}

TEST(GpuPointwise, EveryFunction) {
  for (size_t i = 0; i < kFunctions.size(); ++i) {
    for (const DType dtype : {Float32, Int64}) {
      if (takes(kFunctions[i].domain, dtype)) expect_function(static_cast<Function>(i), dtype);
    }
  }
}

TEST(GpuPointwise, OtherDtypes) {
  using enum Function;
  for (const Function which : {Add, Multiply, Not, Less}) expect_function(which, Bool);
  for (const Function which : {FloorDivide, Remainder, ShiftRight, Negate}) expect_function(which, UInt8);
  for (const Function which : {FloorDivide, Power, ShiftLeft, ShiftRight}) expect_function(which, Int8);
  for (const Function which : {TruncateDivide, Absolute}) expect_function(which, Int32);
  for (const Function which : {Add, Sigmoid, Maximum}) expect_function(which, BFloat16);
  for (const Function which : {Divide, Equal}) expect_function(which, Float16);
  for (const Function which : {Exp, Erf, FloorDivide}) expect_function(which, Float64);
}

TEST(GpuPointwise, NarrowFloatsTakeWideOperands) {
  EXPECT_TRUE(agrees(function(Function::Multiply), {Array(BFloat16, {70}).randomize(), number(Float32, 1.001, {70})},
                     Array(BFloat16, {70})));
}

TEST(GpuPointwise, WhereTakesAnyByteAsTrue) {
  Array condition = Array(UInt8, {3, 50}).randomize(0, 4);
  condition.dtype = Bool;
  EXPECT_TRUE(agrees(function(Function::Where),
                     {condition, Array(Float32, {3, 50}).randomize(), number(Float32, -kInfinity, {3, 50})},
                     Array(Float32, {3, 50})));
}

TEST(GpuPointwise, DrawsTheCpusRandomNumbers) {
  const std::vector inputs{Array(Int64, {99}).randomize(0, 1e15), number(Int64, -12345678901, {99}), number(Int64, 7, {99})};
  EXPECT_TRUE(agrees(function(Function::RandomBits), inputs, Array(Int64, {99})));
  for (const DType dtype : {Float32, Float64}) {
    EXPECT_TRUE(agrees(function(Function::RandomUniform), inputs, Array(dtype, {99})));
    EXPECT_TRUE(agrees(function(Function::RandomNormal), inputs, Array(dtype, {99}), tolerance_of(dtype)));
  }
}

TEST(GpuPointwise, ConvertsFromAndToEveryDtype) {
  for (const DTypeTraits& other : kDTypes) {
    const Array floats = array_of(Float32, {0, -0.0, 0.4, -1.5, 2.5, 127, 300.7, -70000, 1.00390625, 1e9});
    EXPECT_TRUE(agrees(function(Function::Copy), {floats}, Array(other.dtype, floats.sizes)));
    const Array source = Array(other.dtype, {37}).randomize(-200, 200);
    EXPECT_TRUE(agrees(function(Function::Copy), {source}, Array(other.dtype == Float32 ? Int64 : Float32, {37})));
  }
}

TEST(GpuPointwise, SizesAndLayouts) {
  for (const DType dtype : {Float32, BFloat16}) {
    for (const Dims& sizes : std::vector<Dims>{{}, {0}, {3, 0, 2}, {1}, {2051}, {5, 1, 7}, {3, 4, 16}, {2, 33, 19}}) {
      for (const Layout in : kLayouts) {
        for (const Layout out : kLayouts) {
          EXPECT_TRUE(agrees(function(Function::Add), {Array(dtype, sizes, in).randomize(), Array(dtype, sizes).randomize()},
                             Array(dtype, sizes, out)));
        }
      }
    }
  }
}

TEST(GpuPointwise, MisalignedOperands) {
  const Array x = Array(Float32, {110}).randomize();
  for (const int64_t first : {1, 2, 3}) {
    EXPECT_TRUE(agrees(function(Function::Add), {window(x, first, {100}, {1}), window(x, 4, {100}, {1})},
                       window(Array(Float32, {110}), 4 - first, {100}, {1})));
  }
}

TEST(GpuPointwise, InPlace) {
  const Array x = Array(Float32, {9, 30}, Layout::Transposed).randomize();
  EXPECT_TRUE(agrees(function(Function::Add), {x, Array(Float32, x.sizes).randomize()}, x));
  EXPECT_TRUE(agrees({.primitive = Primitive::Write}, {x}, x));
}

TEST(GpuPointwise, TwelveDimensionsThatDoNotMerge) {
  const Dims sizes(12, 2);
  Dims reversed;
  for (int d = 0; d < 12; ++d) reversed.push_back(int64_t{1} << d);
  EXPECT_TRUE(agrees({.primitive = Primitive::Write}, {window(Array(Int32, sizes).randomize(0, 1e6), 0, sizes, reversed)},
                     Array(Int32, sizes)));
}

TEST(GpuPointwise, WritesArraysAndNumbers) {
  for (const DType dtype : {Bool, Float16, Int32, Float64}) {
    for (const Layout layout : kLayouts) {
      for (const Array& values : {Array(dtype, {9, 13}).randomize(-2, 2), number(dtype, 0, {9, 13}), number(dtype, -0.0, {9, 13}),
                                  number(dtype, 3, {9, 13}), Array(dtype, {1}).randomize(1, 9).expanded({9, 13})}) {
        EXPECT_TRUE(agrees({.primitive = Primitive::Write}, {values}, Array(dtype, {9, 13}, layout)));
      }
    }
  }
}

TEST(GpuPointwise, Iota) {
  for (const int64_t count : {0, 1, 33, 1000}) {
    for (const Layout layout : {Layout::Dense, Layout::Gapped}) {
      EXPECT_TRUE(agrees({.primitive = Primitive::Iota}, {}, Array(Int64, {count}, layout)));
    }
  }
}

// Tensors this large would take hours on the doubles, so only the addresses are computed.
TEST(GpuWalk, FindsRunsOnBothSidesOf32Bits) {
  const std::string program = cuda::program_of("walk.cuh") + R"(
      extern "C" __global__ void find(int64* numbers, const Walk walk) {
        const Run run = locate<4>(walk, numbers[threadIdx.x]);
        numbers[threadIdx.x] = run.offsets[0] + run.length;
      })";
  for (const Dims& sizes : std::vector<Dims>{{1021, 1023, 2047}, {46337, 5, 37073}, {3, 7, 9000000001}, {2000003, 1000003, 6}}) {
    const Axis line{sizes[2], {1}};
    Nest outer;
    outer.add({sizes[1], {sizes[2] + 1}});
    outer.add({sizes[0], {(sizes[2] + 1) * sizes[1] + 1}});
    const cuda::Walk walk = cuda::walk_along(line, outer, 4);
    EXPECT_EQ(walk.is_narrow, sizes[0] == 1021);
    const Array numbers = Array(Int64, {64}).randomize(0, static_cast<double>(walk.runs));
    static_cast<int64_t*>(numbers.data)[0] = walk.runs - 1;
    Values expected = numbers.values();
    for (double& value : expected) {
      const int64_t in_line = (line.size + 3) / 4, column = static_cast<int64_t>(value) % in_line * 4;
      value = static_cast<double>(outer.offsets_of(static_cast<int64_t>(value) / in_line)[0] + std::min(column + 4, line.size));
    }
    const Mirror mirror(numbers);
    cuda::gpu(0).run(cuda::gpu(0).kernel(program, "find"), {.threads = 64}, mirror.data, walk);
    mirror.download_to(numbers);
    EXPECT_TRUE(is_close(numbers.values(), expected));
  }
}

TEST(GpuTransfer, CarriesEveryLayoutBetweenEveryKindOfDevice) {
  const Operation transfer{.primitive = Primitive::Transfer};
  const Dims sizes{3, 5, 7};
  std::vector sources{Array(BFloat16, {5, 1}).randomize().expanded(sizes)};
  for (const Layout layout : kLayouts) sources.push_back(Array(BFloat16, sizes, layout).randomize());
  for (const Array& source : sources) {
    for (const Layout layout : {Layout::Dense, Layout::Transposed, Layout::Swapped}) {
      SCOPED_TRACE(describe(source));
      const Array result(BFloat16, sizes, layout);
      const Mirror on_gpu(source);
      for (const View& from : {View(source), View(on_gpu)}) {
        const Mirror to(Array(BFloat16, sizes, layout), cuda::gpu_count() - 1);
        run(transfer, {from}, {to});
        to.download_to(result);
        EXPECT_TRUE(is_close(result.values(), source.values()));
      }
      const Array on_host(BFloat16, sizes, layout);
      run(transfer, {on_gpu}, {on_host});
      EXPECT_TRUE(is_close(on_host.values(), source.values()));
    }
  }
}

}  // namespace
}  // namespace weft::runtime::test
