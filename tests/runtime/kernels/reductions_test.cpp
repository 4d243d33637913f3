// Reductions and scans, against loops over one element at a time.
#include <cmath>

#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {
namespace {

constexpr double kInf = INFINITY;

Array reduce(Reduction reduction, uint32_t dimensions, const Array& x) {
  Dims sizes = x.sizes;
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = (dimensions >> i & 1) != 0 ? 1 : sizes[i];
  const Array out(reduction >= Reduction::ArgMax ? DType::Int64 : x.dtype, sizes);
  run({.primitive = Primitive::Reduce, .reduction = reduction, .dimensions = dimensions}, {x}, {out});
  return out;
}

double reduce_plainly(Reduction reduction, const Values& values) {
  const bool largest = reduction == Reduction::Max || reduction == Reduction::ArgMax;
  double sum = 0, product = 1, best = values[0], position = 0, next = 0;
  for (const double value : values) {
    sum += value;
    product *= value;
    if (!std::isnan(best) && (std::isnan(value) || (largest ? value > best : value < best))) best = value, position = next;
    ++next;
  }
  return std::array{sum, product, best, best, position, position}[static_cast<size_t>(reduction)];
}

// For three dimensions.
void check(const Array& x, std::initializer_list<Reduction> reductions) {
  const Values values = x.values();
  for (uint32_t dimensions = 0; dimensions < 8; ++dimensions) {
    const Array shape = reduce(Reduction::Max, dimensions, x);
    const Array owners = Array(DType::Int64, shape.sizes).assign([&] {
      Values numbers(shape.element_count());
      for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i);
      return numbers;
    }());
    std::vector<Values> groups(shape.element_count());
    const double* next = values.data();
    for (const double owner : owners.expanded(x.sizes).values()) groups[static_cast<size_t>(owner)].push_back(*next++);
    for (const Reduction reduction : reductions) {
      const Array out = reduce(reduction, dimensions, x);
      Values expected;
      for (const Values& group : groups) expected.push_back(reduce_plainly(reduction, group));
      ASSERT_TRUE(is_close(out.values(), Array(out.dtype, out.sizes).assign(expected).values(), tolerance_of(out.dtype)))
          << name_of(x.dtype) << " reduction " << static_cast<int>(reduction) << " over " << dimensions << " of "
          << testing::PrintToString(x.sizes) << testing::PrintToString(x.strides);
    }
  }
}

TEST(Reduce, MatchesPlainLoopsInEveryDtypeAndLayout) {
  for (const DTypeTraits& type : kDTypes) {
    for (const Layout layout : kLayouts) {
      check(Array(type.dtype, {2, 17, 37}, layout).randomize(-9, 9),
            {Reduction::Sum, Reduction::Max, Reduction::Min, Reduction::ArgMax, Reduction::ArgMin});
      check(Array(type.dtype, {2, 1, 19}, layout).randomize(1, 2.1), {Reduction::Product});
    }
  }
}

TEST(Reduce, LongOnesAreCutIntoChunks) {
  with_thread_counts([] {
    check(Array(DType::Int32, {1, 131, 523}).randomize(0, 50000), {Reduction::Sum, Reduction::ArgMax});
    check(Array(DType::Float32, {1, 23001, 3}).randomize(0, 1), {Reduction::Sum, Reduction::ArgMin});
  });
}

TEST(Reduce, TheFirstNanWins) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    Array x(dtype, {2, 19, 70});
    Values values = x.randomize().values();
    for (size_t i = 5; i < values.size(); i += 47) values[i] = NAN;
    check(x.assign(values), {Reduction::Max, Reduction::Min, Reduction::ArgMax, Reduction::ArgMin});
    check(x.assign(Values(values.size(), -kInf)), {Reduction::Max, Reduction::ArgMax});
  }
}

TEST(Reduce, ALongSumNeitherStallsNorDependsOnThreads) {
  const Array x = Array(DType::Float32, {300001}).randomize();
  Values sums;
  with_thread_counts([&] {
    sums.push_back(reduce(Reduction::Sum, 1, x).values()[0]);
    EXPECT_TRUE(is_close(reduce(Reduction::Sum, 1, array_of(DType::Float32, {1}).expanded({20000000})).values(), {2e7}));
  });
  EXPECT_EQ(sums[0], sums[1]);
}

TEST(Reduce, NoElementsGiveTheIdentity) {
  const auto identity = [](Reduction reduction, DType dtype) { return reduce(reduction, 1, Array(dtype, {0, 2})).values()[1]; };
  EXPECT_EQ(identity(Reduction::Sum, DType::Float32), 0);
  EXPECT_EQ(identity(Reduction::Product, DType::BFloat16), 1);
  EXPECT_EQ(identity(Reduction::Max, DType::Float16), -kInf);
  EXPECT_EQ(identity(Reduction::Max, DType::Bool), 0);
  EXPECT_EQ(identity(Reduction::Min, DType::Bool), 1);
  EXPECT_EQ(identity(Reduction::Max, DType::Int8), -128);
  EXPECT_EQ(identity(Reduction::Max, DType::UInt8), 0);
  EXPECT_EQ(identity(Reduction::Min, DType::UInt8), 255);
}

TEST(Scan, MatchesPlainLoops) {
  for (const DType dtype : {DType::Int32, DType::Float32}) {
    for (const Reduction reduction : {Reduction::Sum, Reduction::Product, Reduction::Max, Reduction::Min}) {
      constexpr int64_t kLength = 530;
      const Array x = Array(dtype, {21, kLength}, Layout::Transposed).randomize(-1, 1.9);
      const Array out(dtype, x.sizes, Layout::Gapped);
      run({.primitive = Primitive::Scan, .reduction = reduction}, {x}, {out});
      Values expected = x.values();
      for (size_t i = 0; i < expected.size(); ++i) {
        if (i % kLength != 0) expected[i] = reduce_plainly(reduction, {expected[i - 1], expected[i]});
      }
      EXPECT_TRUE(is_close(out.values(), expected, tolerance_of(dtype)));
    }
  }
}

}  // namespace
}  // namespace weft::runtime::test
