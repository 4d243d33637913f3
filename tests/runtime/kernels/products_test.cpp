// Matrix products, against three nested loops.
#include "runtime/kernels/kernels.h"
#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {
namespace {

struct Shape {
  int64_t m, n, k;
};

// out += a b, for dense rows.
void multiply_plainly(double* out, const double* a, const double* b, Shape shape) {
  for (int64_t i = 0; i < shape.m; ++i) {
    for (int64_t p = 0; p < shape.k; ++p) {
      for (int64_t j = 0; j < shape.n; ++j) out[i * shape.n + j] += a[i * shape.k + p] * b[p * shape.n + j];
    }
  }
}

// The operands have three dimensions. `addend` may be null, or `out`.
void check(const Array& a, const Array& b, const Array* addend, Array& out) {
  const Shape shape{out.sizes[1], out.sizes[2], a.sizes[2]};
  const Values left = a.values(), right = b.values(), start = addend != nullptr ? addend->values() : Values(out.element_count());
  Values expected = start;
  for (int64_t i = 0; i < out.sizes[0]; ++i) {
    multiply_plainly(expected.data() + i * shape.m * shape.n, left.data() + i * shape.m * shape.k,
                     right.data() + i * shape.k * shape.n, shape);
  }
  if (!is_floating(out.dtype)) expected = Array(out.dtype, out.sizes).assign(expected).values();
  for (const Microkernels* table : microkernel_tables()) {
    out.assign(addend == &out ? start : Values(start.size(), 99));
    kernels::matmul(*table, a, b, addend, out);
    ASSERT_TRUE(is_close(out.values(), expected, tolerance_of(out.dtype)))
        << name_of(out.dtype) << " " << shape.m << "x" << shape.n << "x" << shape.k << " lanes " << table->float32.lanes
        << testing::PrintToString(std::vector{a.strides, b.strides, out.strides});
  }
}

Array operand(DType dtype, const Dims& sizes, Layout layout = Layout::Dense) {
  const double range = is_floating(dtype) ? 1 : 50;
  return Array(dtype, sizes, layout).randomize(-range, range);
}

void check_layouts(DType dtype, Shape shape, std::initializer_list<Layout> layouts) {
  int turn = 0;
  for (const Layout of_a : layouts) {
    for (const Layout of_b : layouts) {
      for (const Layout of_out : layouts) {
        Array out = operand(dtype, {1, shape.m, shape.n}, of_out);
        const Array bias = operand(dtype, {shape.n}).expanded(out.sizes);
        const std::array<const Array*, 5> addends{nullptr, &bias, &out, nullptr, &bias};
        check(operand(dtype, {1, shape.m, shape.k}, of_a), operand(dtype, {1, shape.k, shape.n}, of_b), addends[turn++ % 5], out);
      }
    }
  }
}

TEST(Matmul, EveryTileShape) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    for (int64_t m = 5; m <= 17; ++m) {
      for (const int64_t n : {5, 8, 16, 23, 48, 64, 81}) check_layouts(dtype, {m, n, 5}, {Layout::Dense});
    }
  }
}

TEST(Matmul, EveryDtypeAndLayout) {
  for (const DType dtype : {DType::Float32, DType::Float64, DType::BFloat16, DType::Float16, DType::Int8, DType::Int64}) {
    for (const Shape shape :
         {Shape{13, 19, 9}, {1, 21, 43}, {3, 18, 35}, {21, 2, 17}, {1, 1, 50}, {7, 1, 1}, {6, 7, 0}, {0, 3, 3}}) {
      check_layouts(dtype, shape, {Layout::Dense, Layout::Transposed, Layout::Gapped});
    }
  }
}

TEST(Matmul, SizesThatSpanBlocksAndThreads) {
  with_thread_counts([] {
    for (const Shape shape :
         {Shape{103, 33, 131}, {9, 70, 801}, {7, 1100, 19}, {2, 2100, 19}, {7, 83, 261}, {115, 470, 259}, {1, 9, 4200}}) {
      check_layouts(DType::Float32, shape, {Layout::Dense, Layout::Transposed});
    }
    for (const Shape shape : {Shape{790, 9, 5}, {99, 7, 400}, {2, 530, 11}, {1, 11, 530}}) {
      check_layouts(DType::BFloat16, shape, {Layout::Dense, Layout::Transposed});
    }
    check_layouts(DType::Float64, {103, 37, 131}, {Layout::Transposed});
    check_layouts(DType::Int32, {50, 37, 31}, {Layout::Dense});
  });
}

TEST(Matmul, RandomShapes) {
  with_thread_counts([] {
    for (int round = 0; round < 40; ++round) {
      const Shape shape{random_size(300), random_size(1200), random_size(1200)};
      if (shape.m * shape.n * shape.k > 4 << 20) continue;
      const DType dtype = round % 8 < 6 ? DType::Float32 : round % 8 == 6 ? DType::Float64 : DType::BFloat16;
      const auto layout = [] { return random_size(3) == 1 ? Layout::Dense : Layout::Transposed; };
      Array out = operand(dtype, {1, shape.m, shape.n}, round % 5 == 0 ? Layout::Transposed : Layout::Dense);
      check(operand(dtype, {1, shape.m, shape.k}, layout()), operand(dtype, {1, shape.k, shape.n}, layout()),
            round % 3 == 0 ? &out : nullptr, out);
    }
  });
}

TEST(Matmul, BatchesMayShareEitherOperand) {
  with_thread_counts([] {
    for (const int64_t m : {1, 19}) {
      for (const Layout layout : kLayouts) {
        Array out(DType::Float32, {15, m, 33}, layout);
        const Array a = operand(DType::Float32, {15, m, 30}, layout), b = operand(DType::Float32, {15, 30, 33});
        const Array bias = operand(DType::Float32, {m, 33}).expanded(out.sizes);
        const Array shared_b = operand(DType::Float32, {30, 33}).expanded(b.sizes);
        check(a, b, &bias, out);
        check(a, shared_b, nullptr, out);
        check(a, shared_b, &bias, out);
        check(operand(DType::Float32, {m, 30}).expanded(a.sizes), b, nullptr, out);
      }
    }
  });
}

void expect_same_bits_for_any_threads(Primitive primitive, const std::vector<View>& inputs, const Array& out) {
  std::vector<Values> results;
  with_thread_counts([&] {
    run({.primitive = primitive}, inputs, {out});
    results.push_back(out.values());
  });
  EXPECT_TRUE(is_close(results[0], results[1])) << testing::PrintToString(out.sizes);
}

TEST(Matmul, ThreadsDoNotChangeTheBits) {
  for (const Shape shape : {Shape{1, 33, 900}, {2, 130, 500}, {7, 130, 500}, {20, 400, 300}, {70, 130, 500}, {130, 290, 270}}) {
    for (const Layout layout : {Layout::Dense, Layout::Transposed}) {
      const Array a = operand(DType::Float32, {shape.m, shape.k}), b = operand(DType::Float32, {shape.k, shape.n}, layout);
      expect_same_bits_for_any_threads(Primitive::Matmul, {a, b}, Array(DType::Float32, {shape.m, shape.n}));
    }
  }
}

TEST(GroupedProducts, ThreadsDoNotChangeTheBits) {
  const Array x = operand(DType::Float32, {60, 300}), y = operand(DType::Float32, {60, 150}),
              w = operand(DType::Float32, {4, 300, 150});
  const Array ends = array_of(DType::Int32, {1, 8, 57, 60});
  expect_same_bits_for_any_threads(Primitive::GroupedMatmul, {x, w, ends}, Array(DType::Float32, y.sizes));
  expect_same_bits_for_any_threads(Primitive::GroupedOuter, {x, y, ends}, Array(DType::Float32, w.sizes));
}

TEST(GroupedProducts, MatchEachGroupAlone) {
  constexpr int64_t kM = 260, kN = 37, kK = 41;
  const std::vector<int64_t> bounds{0, 0, 3, 3, 230, 250};
  const Array ends = array_of(DType::Int32, Values(bounds.begin() + 1, bounds.end()));
  with_thread_counts([&] {
    for (const Layout layout : {Layout::Dense, Layout::Transposed}) {
      const Array x = operand(DType::Float32, {kM, kK}), y = operand(DType::Float32, {kM, kN});
      const Array w = operand(DType::Float32, {5, kK, kN}, layout), out(DType::Float32, y.sizes),
                  outer(DType::Float32, w.sizes, layout);
      const Values xs = x.values(), ys = y.values(), ws = w.values();
      Values expected_out(ys.size()), expected_outer(ws.size());
      for (int64_t group = 0; group < 5; ++group) {
        for (int64_t row = bounds[group]; row < bounds[group + 1]; ++row) {
          multiply_plainly(&expected_out[row * kN], &xs[row * kK], &ws[group * kK * kN], {1, kN, kK});
          multiply_plainly(&expected_outer[group * kK * kN], &xs[row * kK], &ys[row * kN], {kK, kN, 1});
        }
      }
      run({.primitive = Primitive::GroupedMatmul}, {x, w, ends}, {out});
      run({.primitive = Primitive::GroupedOuter}, {x, y, ends}, {outer});
      EXPECT_TRUE(is_close(out.values(), expected_out, tolerance_of(DType::Float32)));
      EXPECT_TRUE(is_close(outer.values(), expected_outer, tolerance_of(DType::Float32)));
    }
  });
}

}  // namespace
}  // namespace weft::runtime::test
