// Reduce, Scan and Nonzero against the CPU's kernels.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/cuda/unit/mirror.h"

namespace weft::runtime::test {
namespace {

using enum DType;
using enum Reduction;

constexpr std::array kReductions{Sum, Product, Max, Min, ArgMax, ArgMin};

testing::AssertionResult reduces(Reduction reduction, uint32_t dimensions, const Array& x) {
  Dims sizes = x.sizes;
  for (size_t d = 0; d < x.rank(); ++d) sizes[d] = (dimensions >> d & 1) != 0 ? 1 : sizes[d];
  return agrees({.primitive = Primitive::Reduce, .reduction = reduction, .dimensions = dimensions}, {x},
                Array(reduction >= ArgMax ? Int64 : x.dtype, sizes, Layout::Gapped),
                reduction <= Product ? tolerance_of(x.dtype) : 0);
}

testing::AssertionResult scans(Reduction reduction, const Array& x, Layout layout = Layout::Dense) {
  return agrees({.primitive = Primitive::Scan, .reduction = reduction}, {x}, Array(x.dtype, x.sizes, layout),
                tolerance_of(x.dtype));
}

// Whole numbers, whose sums are exact and whose maxima tie.
Array counts(DType dtype, const Dims& sizes, Layout layout = Layout::Dense) {
  return Array(dtype, sizes, layout).assign(Array(Int32, sizes).randomize(-9, 10).values());
}

TEST(GpuReduce, EveryChoiceOfDimensions) {
  for (const Dims& sizes : std::vector<Dims>{{5, 3, 7}, {2, 70, 9}, {1, 4, 130}}) {
    for (const Layout layout : kLayouts) {
      for (uint32_t dimensions = 0; dimensions < 8; ++dimensions) {
        for (const Reduction reduction : {Sum, ArgMax})
          EXPECT_TRUE(reduces(reduction, dimensions, counts(Float32, sizes, layout)));
      }
    }
  }
}

TEST(GpuReduce, LongRowsAndColumnsInParts) {
  for (const Reduction reduction : {Sum, ArgMin}) {
    EXPECT_TRUE(reduces(reduction, 1, counts(Float32, {70001})));
    EXPECT_TRUE(reduces(reduction, 2, counts(Float32, {3, 20011})));
    EXPECT_TRUE(reduces(reduction, 1, counts(Float32, {1501, 37})));
    EXPECT_TRUE(reduces(reduction, 1, counts(Float32, {9001, 3})));
    EXPECT_TRUE(reduces(reduction, 5, counts(Float32, {300, 2, 67})));
    EXPECT_TRUE(reduces(reduction, 2, counts(Float32, {700, 5})));
  }
}

TEST(GpuReduce, Dtypes) {
  for (const Reduction reduction : kReductions) {
    EXPECT_TRUE(reduces(reduction, 2, Array(Float32, {3, 45}).randomize(0.5, 1.5)));
    EXPECT_TRUE(reduces(reduction, 2, Array(Int64, {3, 45}).randomize(1, 1e15)));
  }
  for (const Reduction reduction : {Sum, Max, Min}) EXPECT_TRUE(reduces(reduction, 1, Array(Bool, {3, 45}).randomize(0, 2)));
  for (const DType dtype : {UInt8, Int8, Int32, Float16, Float64})
    EXPECT_TRUE(reduces(Max, 2, Array(dtype, {3, 45}).randomize(-90, -1)));
  EXPECT_TRUE(reduces(ArgMin, 2, counts(BFloat16, {3, 45})));
  // In 16 bits this would stall at 256.
  EXPECT_TRUE(reduces(Sum, 1, Array(BFloat16, {5000}).randomize(1, 1)));
}

TEST(GpuReduce, NanWinsAndInfinityIsFound) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Values values(600, -kInfinity);
  std::fill_n(values.begin(), 200, kInfinity);
  values[477] = values[530] = std::nan("");
  for (const Reduction reduction : {Max, Min, ArgMax, ArgMin})
    EXPECT_TRUE(reduces(reduction, 2, Array(Float32, {3, 200}).assign(values)));
}

TEST(GpuReduce, NothingAndNumbers) {
  for (const Reduction reduction : {Sum, Product, Max, Min}) {
    for (const uint32_t dimensions : {1, 2, 3}) EXPECT_TRUE(reduces(reduction, dimensions, Array(Float32, {4, 0})));
  }
  EXPECT_TRUE(reduces(Sum, 0, counts(Float32, {})));
  EXPECT_TRUE(reduces(Sum, 2, number(Float32, 3, {5, 100})));
  EXPECT_TRUE(reduces(ArgMax, 3, counts(Float32, {5, 1}).expanded({5, 100})));
}

TEST(GpuScan, SizesAndLayouts) {
  for (const Dims& sizes : std::vector<Dims>{{0}, {2, 0}, {1}, {3, 5}, {2, 3, 130}, {300, 6}, {2, 2500}}) {
    for (const Layout in : kLayouts) {
      for (const Layout out : {Layout::Dense, Layout::Transposed}) EXPECT_TRUE(scans(Sum, counts(Float32, sizes, in), out));
    }
  }
  EXPECT_TRUE(scans(Sum, number(Float32, 0.1, {2, 50})));
}

TEST(GpuScan, LongRowsAndColumnsInParts) {
  EXPECT_TRUE(scans(Sum, counts(Int64, {50001})));
  EXPECT_TRUE(scans(Sum, counts(Int64, {2, 17000})));
  EXPECT_TRUE(scans(Sum, counts(Int64, {37, 1100}, Layout::Transposed)));
}

TEST(GpuScan, ReductionsAndDtypes) {
  Array x = Array(Float32, {2, 300}).randomize(0.8, 1.2);
  static_cast<float*>(x.data)[450] = std::nanf("");
  for (const Reduction reduction : {Product, Max, Min}) EXPECT_TRUE(scans(reduction, x));
  EXPECT_TRUE(scans(Sum, Array(BFloat16, {900}).randomize(1, 1)));
  EXPECT_TRUE(scans(Product, Array(Int32, {70}).randomize(1, 4)));
  EXPECT_TRUE(scans(Max, Array(Int8, {70}).randomize(-100, 0)));
}

TEST(GpuTeams, RandomShapes) {
  for (int round = 0; round < 24; ++round) {
    const int64_t length = random_size(20000), rows = random_size(40000 / length);
    const Array x = counts(Float32, {rows, random_size(3), length}, kLayouts[round % 4]);
    EXPECT_TRUE(reduces(round % 3 == 0 ? ArgMax : Sum, random_size(1000) % 8, x));
    EXPECT_TRUE(scans(Sum, x));
  }
}

TEST(GpuNonzero, ListsTruePositions) {
  for (const int64_t length : {0, 1, 37, 3000, 40001}) {
    for (const double high : {1.0, 1.01, 4.0}) {
      Array mask = Array(UInt8, {length}, length == 37 ? Layout::Gapped : Layout::Dense).randomize(0, high);
      mask.dtype = Bool;
      const int64_t count = length - std::ranges::count(mask.values(), 0);
      EXPECT_TRUE(agrees({.primitive = Primitive::Nonzero}, {mask}, Array(Int64, {count}, Layout::Gapped)));
    }
  }
}

}  // namespace
}  // namespace weft::runtime::test
