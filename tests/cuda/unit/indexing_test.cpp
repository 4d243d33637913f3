// Gather, Scatter, Sort and the checks against the CPU's kernels.
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/cuda/primitives.h"
#include "runtime/cuda/toolkit/allocator.h"
#include "tests/cuda/unit/mirror.h"

namespace weft::runtime::test {
namespace {

using enum DType;

Array indices(const Dims& sizes, int64_t count) { return Array(Int64, sizes).randomize(0, static_cast<double>(count)); }

// The table has the indexed dimensions, and then the values' shape. Whole numbers add up exactly in any order.
void expect_lookups(const Array& table, const std::vector<Array>& given, Layout layout = Layout::Dense) {
  const Dims shape(table.sizes.begin() + std::ssize(given), table.sizes.end());
  std::vector<Array> inputs{table};
  for (const Array& index : given) inputs.push_back(index.expanded(shape));
  EXPECT_TRUE(agrees({.primitive = Primitive::Gather}, inputs, Array(table.dtype, shape, layout)));
  inputs[0] = Array(table.dtype, shape, layout).assign(Array(Int32, shape).randomize(-2, 3).values());
  for (const bool accumulate : {false, true})
    EXPECT_TRUE(agrees({.primitive = Primitive::Scatter, .accumulate = accumulate}, inputs, table));
}

Array memory_of(DType dtype, int64_t count) {
  return Array(dtype, {count}).assign(Array(Int32, {count}).randomize(0, 9).values());
}

// As an embedding addresses it.
Array rows_of(DType dtype, int64_t rows, int64_t tokens, int64_t width) {
  return window(memory_of(dtype, rows * width), 0, {rows, tokens, width}, {width, 0, 1});
}

TEST(GpuLookup, Rows) {
  for (const int64_t tokens : {0, 1, 2, 45}) {
    for (const int64_t width : {1, 7, 40}) {
      for (const Layout layout : {Layout::Dense, Layout::Transposed}) {
        expect_lookups(rows_of(Float32, 11, tokens, width), {indices({tokens, 1}, 11)}, layout);
      }
    }
  }
}

TEST(GpuLookup, Dtypes) {
  for (const DType dtype : {Bool, BFloat16, Int64, Float64}) expect_lookups(rows_of(dtype, 5, 30, 17), {indices({30, 1}, 5)});
}

TEST(GpuLookup, PopularRows) {
  for (const int64_t tokens : {16, 17, 32, 33, 500, 5000}) {
    for (const int64_t rows : {1, 3, 100}) expect_lookups(rows_of(Float32, rows, tokens, 5), {indices({tokens, 1}, rows)});
  }
}

TEST(GpuLookup, AlongOneDimension) {
  for (const int64_t count : {1, 4, 70}) {
    expect_lookups(window(memory_of(Float32, 6 * 3), 0, {3, 6, count}, {1, 3, 0}), {indices({6, count}, 3)});
    expect_lookups(window(memory_of(Float32, 6 * 3), 0, {3, count, 6}, {6, 0, 1}), {indices({count, 6}, 3)}, Layout::Gapped);
  }
  // With untouched dimensions on both sides.
  expect_lookups(window(memory_of(Float32, 3 * 2 * 5), 0, {2, 3, 50, 5}, {5, 10, 0, 1}), {indices({50, 1}, 2)});
}

TEST(GpuLookup, SeveralIndices) {
  const Array memory = memory_of(Float32, 4 * 5 * 6);
  expect_lookups(window(memory, 0, {4, 5, 7, 3, 6}, {30, 6, 0, 0, 1}), {indices({7, 1, 1}, 4), indices({3, 1}, 5)});
  expect_lookups(window(memory, 0, {4, 5, 6, 9}, {30, 6, 1, 0}), {indices({9}, 4), number(Int64, 2), indices({9}, 6)});
  expect_lookups(window(memory, 0, {4, 5, 6}, {30, 6, 1}), {indices({6}, 4), indices({6}, 5)});
  expect_lookups(window(memory, 0, {4, 30}, {30, 1}), {number(Int64, 3)});
}

TEST(GpuLookup, TablesThatOverlapThemselves) {
  expect_lookups(window(memory_of(Float32, 40), 0, {4, 9, 6}, {2, 3, 1}), {indices({9, 1}, 4)});
  expect_lookups(window(memory_of(Float32, 6), 0, {4, 9, 6}, {0, 0, 1}), {indices({9, 1}, 4)});
}

// Each dimension is followed by the table, varies the index, does both, or does neither.
TEST(GpuLookup, RandomShapes) {
  for (int round = 0; round < 40; ++round) {
    const int64_t count = random_size(50);
    Dims sizes{count}, strides{1}, index_sizes;
    int64_t extent = count;
    for (int64_t rank = random_size(3); rank > 0; --rank) {
      const int64_t size = random_size(30), kind = random_size(1000) % 4;
      sizes.push_back(size);
      strides.push_back(kind % 2 == 0 ? std::exchange(extent, extent * size) : 0);
      index_sizes.push_back(kind < 2 ? size : 1);
    }
    expect_lookups(window(memory_of(Float32, extent), 0, sizes, strides), {indices(index_sizes, count)}, kLayouts[round % 4]);
  }
}

TEST(GpuScatter, AddsAFewValuesInTheCpusOrder) {
  const Dims shape{60, 9};
  EXPECT_TRUE(agrees({.primitive = Primitive::Scatter, .accumulate = true},
                     {Array(Float32, shape).randomize(-1e4, 1e4), indices({60, 1}, 12).expanded(shape)},
                     rows_of(Float32, 12, 60, 9)));
}

TEST(GpuScatter, AddsNarrowFloatsIn32Bits) {
  const Array total = array_of(BFloat16, {0});
  const Mirror target(window(total, 0, {1, 1024}, {1, 0}));
  run({.primitive = Primitive::Scatter, .accumulate = true}, {number(BFloat16, 1, {1024}), number(Int64, 0, {1024})}, {target});
  target.download_to(total);
  EXPECT_TRUE(is_close(total.values(), {1024}));
}

testing::AssertionResult sorts(const Array& x, int64_t wanted, bool descending) {
  Dims sizes = x.sizes;
  sizes.back() = wanted;
  return agrees({.primitive = Primitive::Sort, .descending = descending}, {x}, Array(Int64, sizes, Layout::Gapped));
}

TEST(GpuSort, IsStableAtEveryLength) {
  for (const Dims& sizes :
       std::vector<Dims>{{2, 0}, {1}, {3, 1}, {200, 3}, {2, 3, 64}, {3, 65}, {2, 300}, {2048}, {2049}, {2, 7000}}) {
    const Array x = Array(Int32, sizes, sizes.back() < 300 ? Layout::Transposed : Layout::Dense).randomize(-50, 50);
    EXPECT_TRUE(sorts(x, sizes.back(), sizes.back() % 2 == 0));
  }
}

TEST(GpuSort, KeepsTheFirstFew) {
  EXPECT_TRUE(sorts(Array(Float32, {50, 8}).randomize(), 2, true));
  const Array x = Array(Float32, {2, 4100}).randomize();
  for (const int64_t wanted : {0, 1, 50, 3000}) EXPECT_TRUE(sorts(x, wanted, true));
}

TEST(GpuSort, RandomSizes) {
  for (int round = 0; round < 12; ++round) {
    const int64_t length = random_size(12000);
    const Array x =
        Array(Int32, {random_size(3), length}, kLayouts[round % 4]).randomize(0, static_cast<double>(random_size(9999)));
    EXPECT_TRUE(sorts(x, random_size(length), round % 3 == 0));
  }
}

TEST(GpuSort, OrdersEveryDtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Values floats{0, std::nan(""), -0.0, kInfinity, -1, 0, -std::nan(""), 1e-40, -kInfinity, -0.0, 2, -3};
  for (const bool descending : {false, true}) {
    for (const DType dtype : {BFloat16, Float32, Float64}) EXPECT_TRUE(sorts(array_of(dtype, floats), 12, descending));
    for (const DType dtype : {Bool, UInt8, Int8, Int64}) {
      EXPECT_TRUE(sorts(array_of(dtype, {3, -1, 0, 127, -128, 0, -0x1p63, 0x1p62, 1}), 9, descending));
    }
  }
}

std::optional<int64_t> bad_index(const Operation& operation, const std::vector<View>& inputs, const std::vector<View>& outputs) {
  try {
    run(operation, inputs, outputs);
  } catch (const CheckFailure& failure) {
    return failure.index;
  }
  return std::nullopt;
}

TEST(GpuCheck, WrapsValidIndices) {
  for (const DType dtype : {Int8, Int32, Int64}) {
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(agrees({.primitive = Primitive::CheckIndex, .wrap = true},
                         {Array(dtype, {7, 50}, layout).randomize(-9, 9), number(Int64, 9)}, Array(Int64, {7, 50})));
    }
  }
  EXPECT_TRUE(agrees({.primitive = Primitive::CheckIndex}, {indices({5}, 3), Array(Int64, {}).assign({3})}, Array(Int64, {5})));
}

TEST(GpuCheck, NamesTheFirstBadIndexInRowMajorOrder) {
  Values values(900, 1);
  values[299] = -1;
  values[300] = 17;
  const Mirror index(Array(Int64, {3, 300}, Layout::Transposed).assign(values));
  const Mirror out(Array(Int64, {3, 300}, Layout::Transposed));
  EXPECT_EQ(bad_index({.primitive = Primitive::CheckIndex}, {index, number(Int64, 5)}, {out}), -1);
  EXPECT_EQ(bad_index({.primitive = Primitive::CheckIndex, .wrap = true}, {index, number(Int64, 5)}, {out}), 17);
  EXPECT_EQ(bad_index({.primitive = Primitive::CheckIndex, .wrap = true}, {index, number(Int64, 18)}, {out}), std::nullopt);
}

TEST(GpuCheck, LeavesItsTagAndHarmlessIndices) {
  const Array result(Int64, {3});
  const Mirror index(array_of(Int64, {2, 99, 1})), out(result);
  for (const uint64_t tag : {7, 8}) {
    cuda::enqueue({.primitive = Primitive::CheckIndex}, std::vector<View>{index, number(Int64, 3)}, std::vector<View>{out}, tag);
  }
  cuda::gpu(0).post_checks();
  const cuda::FailedCheck failed = cuda::gpu(0).confirm_checks().value_or(cuda::FailedCheck());
  EXPECT_EQ(failed.tag, 7);
  EXPECT_EQ(failed.index, 99);
  out.download_to(result);
  EXPECT_TRUE(is_close(result.values(), {2, 0, 1}));
}

TEST(GpuCheck, FindsOneFalseCondition) {
  Values values(1000, 1);
  EXPECT_FALSE(bad_index({.primitive = Primitive::Check}, {Mirror(Array(Bool, {10, 100}, Layout::Gapped).assign(values))}, {}));
  values[999] = 0;
  EXPECT_TRUE(bad_index({.primitive = Primitive::Check}, {Mirror(Array(Bool, {10, 100}, Layout::Gapped).assign(values))}, {}));
}

TEST(GpuScatter, ReplaysFromARecording) {
  if (!cuda::is_caching()) GTEST_SKIP() << "Scratch memory then has no fixed address";
  const Operation add{.primitive = Primitive::Scatter, .accumulate = true};
  const Array table = rows_of(Float32, 4, 100, 3), index = indices({100, 1}, 4).expanded({100, 3}),
              one = number(Float32, 1, {100, 3});
  const Mirror gpu_table(table), gpu_index(index);
  // Scratch memory settles at its size on the second run.
  for (int i = 0; i < 2; ++i) run(add, {one, gpu_index}, {gpu_table});
  cuda::gpu(0).begin_recording();
  run(add, {one, gpu_index}, {gpu_table});
  cuda::gpu(0).end_recording()->replay();
  for (int i = 0; i < 3; ++i) run(add, {one, index}, {table});
  const Values expected = table.values();
  gpu_table.download_to(table);
  EXPECT_TRUE(is_close(table.values(), expected));
}

}  // namespace
}  // namespace weft::runtime::test
