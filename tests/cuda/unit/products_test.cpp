// Matmul, GroupedMatmul and GroupedOuter on a GPU, against the CPU's kernels.
#include "tests/cuda/counts.h"
#include "tests/cuda/unit/mirror.h"

namespace weft::runtime::test {
namespace {

constexpr Operation kMatmul{.primitive = Primitive::Matmul};
constexpr Operation kGroupedMatmul{.primitive = Primitive::GroupedMatmul};
constexpr Operation kGroupedOuter{.primitive = Primitive::GroupedOuter};
constexpr std::array kFloats{DType::Float16, DType::BFloat16, DType::Float32, DType::Float64};

Array random(DType dtype, const Dims& sizes, Layout layout = Layout::Dense) {
  return is_floating(dtype) ? Array(dtype, sizes, layout).randomize() : Array(dtype, sizes, layout).randomize(0, 100);
}

Dims joined(Dims batch, int64_t rows, int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

void expect_product(const std::vector<Array>& inputs, Layout layout = Layout::Dense) {
  Dims sizes = inputs[0].sizes;
  sizes.back() = inputs[1].sizes.back();
  EXPECT_TRUE(agrees(kMatmul, inputs, Array(inputs[0].dtype, sizes, layout), tolerance_of(inputs[0].dtype)));
}

TEST(GpuMatmul, TakesEveryLayout) {
  for (const DType dtype : {DType::Float32, DType::Int32}) {
    for (const Dims& batch : {Dims{}, Dims{2}, Dims{2, 3}}) {
      for (const Layout a : kLayouts) {
        for (const Layout b : kLayouts) {
          for (const Layout out : kLayouts)
            expect_product({random(dtype, joined(batch, 5, 7), a), random(dtype, joined(batch, 7, 3), b)}, out);
        }
      }
    }
  }
}

// cuBLASLt's double offers no algorithm at a depth of 13, and wants a workspace from 64 on.
TEST(GpuMatmul, TakesEveryDTypeAndSize) {
  const std::vector<Dims> shapes{{1, 1, 1}, {1, 9, 4}, {6, 9, 1},    {4, 1, 5},  {0, 3, 2},
                                 {3, 0, 2}, {2, 3, 0}, {33, 13, 40}, {16, 64, 8}};
  for (const DTypeTraits& traits : kDTypes) {
    const DType dtype = traits.dtype;
    if (dtype == DType::Bool || dtype == DType::UInt16) continue;
    for (const Dims& shape : shapes) {
      for (const Layout layout : {Layout::Dense, Layout::Transposed}) {
        const Array a = random(dtype, {shape[0], shape[1]}, layout);
        const Array b = random(dtype, {shape[1], shape[2]}, layout);
        expect_product({a, b}, layout);
        expect_product({a, b, random(dtype, {shape[2]}).expanded({shape[0], shape[2]})});
      }
    }
  }
}

TEST(GpuMatmul, MultipliesIntegersInLargeTiles) {
  for (const DType dtype : {DType::Int32, DType::Int64})
    expect_product({random(dtype, {16, 130, 9}), random(dtype, {16, 9, 66}, Layout::Transposed)});
}

TEST(GpuMatmul, MultipliesOneRowByAWeight) {
  for (const DType dtype : {DType::BFloat16, DType::Float32}) {
    for (const int64_t depth : {8, 1032, 30}) {
      const Array x = random(dtype, {1, depth});
      const Array weight = random(dtype, {depth, 257}, Layout::Transposed);
      expect_product({x, weight});
      expect_product({x, weight, random(dtype, {1, 257})}, Layout::Gapped);
    }
  }
}

TEST(GpuMatmul, BroadcastsFactors) {
  const DType dtype = DType::Float32;
  const Array a = random(dtype, {2, 3, 4, 5});
  for (const Dims& sizes : {Dims{5, 6}, Dims{3, 5, 6}, Dims{2, 1, 5, 6}, Dims{1, 6}, Dims{5, 1}})
    expect_product({a, random(dtype, sizes).expanded({2, 3, 5, 6})});
  expect_product({a, number(dtype, 2, {2, 3, 5, 6})});
  expect_product({window(a, 0, {4, 5}, {1, 1}), random(dtype, {5, 2})});
}

TEST(GpuMatmul, TakesEveryAddend) {
  for (const DType dtype : {DType::BFloat16, DType::Float64, DType::Int8}) {
    for (const Dims& batch : {Dims{}, Dims{3}, Dims{2, 2}}) {
      const Array a = random(dtype, joined(batch, 4, 5));
      const Array b = random(dtype, joined(batch, 5, 6));
      const Dims sizes = joined(batch, 4, 6);
      for (const Layout layout : kLayouts) {
        for (const Dims& own : {Dims{}, Dims{6}, Dims{4, 1}, Dims{4, 6}, sizes})
          expect_product({a, b, random(dtype, own).expanded(sizes)}, layout);
        expect_product({a, b, number(dtype, 3, sizes)}, layout);
        const Array in_place = random(dtype, sizes, layout);
        EXPECT_TRUE(agrees(kMatmul, {a, b, in_place}, in_place, tolerance_of(dtype)));
      }
    }
  }
}

// One shape, so that a plan for aligned operands is at hand when the others come.
TEST(GpuMatmul, FollowsAlignment) {
  const DType dtype = DType::Float16;
  const Array memory = random(dtype, {1024});
  for (const int64_t first : {0, 8, 4, 1}) {
    const auto from = [&](int64_t start, const Dims& strides) { return window(memory, start, {16, 16}, strides); };
    expect_product({from(first, {16, 1}), from(256, {16, 1}), from(512, {0, 1})});
    expect_product({from(0, {16, 1}), from(256 + first, {16, 1}), from(512, {0, 1})});
    expect_product({from(0, {16, 1}), from(256, {16, 1}), from(512 + first, {0, 1})});
    EXPECT_TRUE(agrees(kMatmul, {from(0, {16, 1}), from(256, {16, 1})}, window(Array(dtype, {300}), first, {16, 16}, {16, 1}),
                       tolerance_of(dtype)));
  }
}

TEST(GpuMatmul, PlansOnceAndCopiesNothingThatCuBlasCanRead) {
  const Array a = random(DType::BFloat16, {11, 24}, Layout::Transposed);
  const Array b = window(random(DType::BFloat16, {24, 40}), 0, {24, 16}, {40, 1});
  const std::vector inputs{a, b, random(DType::BFloat16, {16}).expanded({11, 16})};
  const auto counts = [] {
    return std::array{doubles::count_of("matmuls"), doubles::count_of("heuristics"), doubles::count_of("kernel_launches")};
  };
  expect_product(inputs);
  const auto [products, heuristics, launches] = counts();
  if (products == 0) GTEST_SKIP() << "only the doubles count";
  expect_product(inputs);
  EXPECT_EQ(counts(), (std::array{products + 1, heuristics, launches}));
}

TEST(GpuProducts, RoundToTf32OnlyWhereAllowed) {
  const double fine = 1 + 0x1p-13;
  const Array x = Array(DType::Float32, {16, 16}).assign(Values(256, fine));
  const Array w = Array(DType::Float32, {1, 16, 16}).assign(Values(256, 1));
  const Array ends = array_of(DType::Int32, {16});
  const Array out(DType::Float32, {16, 16});
  for (Operation operation : {kMatmul, kGroupedMatmul}) {
    const std::vector inputs = operation == kMatmul ? std::vector{x, window(w, 0, {16, 16}, {16, 1})} : std::vector{x, w, ends};
    EXPECT_TRUE(agrees(operation, inputs, out));
    operation.allows_tf32 = true;
    EXPECT_TRUE(agrees(operation, inputs, out, 1e-3));
    // cuBLASLt is free to keep more bits.
    if (operation.primitive == Primitive::GroupedMatmul) EXPECT_FALSE(agrees(operation, inputs, out, 1e-5));
  }
}

struct Groups {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Values ends;
};

void expect_grouped(DType dtype, const Groups& groups, std::array<Layout, 3> layouts = {}, bool allows_tf32 = false) {
  const auto& [m, k, n, values] = groups;
  const Array x = random(dtype, {m, k}, layouts[0]);
  const Array ends = Array(DType::Int32, {std::ssize(values)}, layouts[2]).assign(values);
  const double tolerance = allows_tf32 ? 5e-3 : tolerance_of(dtype);
  EXPECT_TRUE(agrees({.primitive = Primitive::GroupedMatmul, .allows_tf32 = allows_tf32},
                     {x, random(dtype, {ends.sizes[0], k, n}, layouts[1]), ends}, Array(dtype, {m, n}, layouts[2]), tolerance));
  EXPECT_TRUE(agrees({.primitive = Primitive::GroupedOuter, .allows_tf32 = allows_tf32},
                     {x, random(dtype, {m, n}, layouts[1]), ends}, Array(dtype, {ends.sizes[0], k, n}, layouts[2]), tolerance));
}

TEST(GpuGrouped, TakesEveryDTypeAndSize) {
  const std::vector<Groups> cases{{7, 3, 5, {2, 2, 6}}, {100, 40, 48, {0, 33, 64, 64, 100}},
                                  {170, 168, 8, {161}}, {5, 4, 3, {}},
                                  {5, 0, 3, {1, 5}},    {0, 4, 3, {0, 0}},
                                  {1, 1, 1, {1}}};
  for (const Groups& groups : cases) {
    for (const DType dtype : kFloats) expect_grouped(dtype, groups);
    expect_grouped(DType::Float32, groups, {}, true);
  }
}

TEST(GpuGrouped, TakesEveryLayout) {
  const Groups groups{48, 24, 40, {5, 8, 45}};
  for (const Layout x : {Layout::Dense, Layout::Transposed, Layout::Gapped}) {
    for (const Layout second : kLayouts) {
      expect_grouped(DType::BFloat16, groups, {x, second, second});
      expect_grouped(DType::Float32, groups, {x, second, x});
      expect_grouped(DType::Float32, groups, {x, second, x}, true);
    }
  }
  EXPECT_TRUE(agrees(kGroupedOuter,
                     {random(DType::Float32, {6, 2}), number(DType::Float32, 3, {6, 4}), number(DType::Int32, 5, {1})},
                     Array(DType::Float32, {1, 2, 4}), 1e-6));
}

TEST(GpuGrouped, WorksInLargeTiles) {
  const Groups tall{700, 24, 264, {130, 130, 131, 400, 401, 528, 600, 690}};
  const Groups wide{200, 136, 136, {3, 3, 160, 161, 170, 180, 190, 199}};
  for (const Groups& groups : {tall, wide}) {
    expect_grouped(DType::BFloat16, groups);
    expect_grouped(DType::Float32, groups);
  }
  expect_grouped(DType::BFloat16, tall, {Layout::Dense, Layout::Transposed});
  expect_grouped(DType::Float32, wide, {}, true);
}

// The check of `ends` is confirmed only after these kernels have run. The driver's double faults on a stray address.
TEST(GpuGrouped, ClampsEndsThatFailedTheirCheck) {
  const Array x = random(DType::Float32, {40, 3});
  const Array w = random(DType::Float32, {3, 3, 2});
  const Array y = random(DType::Float32, {40, 2});
  const auto results_of = [&](const Values& values) {
    const Array ends = array_of(DType::Int32, values);
    const Array rows(DType::Float32, {40, 2});
    const Array outer(DType::Float32, {3, 3, 2});
    const Mirror gpu_rows(rows), gpu_outer(outer);
    run(kGroupedMatmul, {Mirror(x), Mirror(w), Mirror(ends)}, {gpu_rows});
    run(kGroupedOuter, {Mirror(x), Mirror(y), Mirror(ends)}, {gpu_outer});
    gpu_rows.download_to(rows);
    gpu_outer.download_to(outer);
    return std::pair(rows.values(), outer.values());
  };
  EXPECT_EQ(results_of({-5, 10, 1 << 30}), results_of({0, 10, 40}));
  const auto [rows, outer] = results_of({38, 2, 20});
  EXPECT_EQ(rows, Values(80, 0));
  EXPECT_EQ(Values(&outer[6], &outer[12]), Values(6, 0));
}

}  // namespace
}  // namespace weft::runtime::test
