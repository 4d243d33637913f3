// Gathers, scatters, sorts and checks, against loops over one element at a time.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {
namespace {

// A table of [5, 3, columns], with two indices of [rows, columns] or broadcast to that.
void check_gather_and_scatter(DType dtype, Layout layout, int64_t rows, int64_t columns, int64_t index_columns) {
  Array table = Array(dtype, {5, 3, 1, columns}, layout).randomize(0, 3);
  const Array spread = table.expanded({5, 3, rows, columns});
  const Array first = Array(DType::Int64, {rows, index_columns}).randomize(0, 5).expanded({rows, columns});
  const Array second = Array(DType::Int64, {rows, 1}).randomize(0, 3).expanded({rows, columns});
  const Values before = table.values(), firsts = first.values(), seconds = second.values();
  const auto place = [&](size_t i) { return static_cast<size_t>(firsts[i] * 3 + seconds[i]) * columns + i % columns; };

  Array plain(dtype, {rows, columns}, layout);
  run({.primitive = Primitive::Gather}, {spread, first, second}, {plain});
  Values expected(firsts.size());
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = before[place(i)];
  EXPECT_TRUE(is_close(plain.values(), expected));

  const Values values = plain.randomize(0, 3).values();
  for (const bool accumulate : {false, true}) {
    table.assign(expected = before);
    run({.primitive = Primitive::Scatter, .accumulate = accumulate}, {plain, first, second}, {spread});
    for (size_t i = 0; i < values.size(); ++i) {
      double rounded = 0;
      store_float(&rounded, dtype, values[i] + (accumulate ? expected[place(i)] : 0));
      expected[place(i)] = load_float(&rounded, dtype);
    }
    EXPECT_TRUE(is_close(table.values(), expected)) << name_of(dtype) << accumulate;
  }
}

TEST(Indexing, GatherAndScatterMatchPlainLoops) {
  for (const DTypeTraits& type : kDTypes) {
    for (const Layout layout : {Layout::Dense, Layout::Gapped}) {
      for (const int64_t index_columns : {1, 11}) check_gather_and_scatter(type.dtype, layout, 23, 11, index_columns);
    }
  }
  check_gather_and_scatter(DType::Float32, Layout::Dense, 0, 4, 1);
  with_thread_counts([] {
    check_gather_and_scatter(DType::Float32, Layout::Dense, 70, 600, 1);
    check_gather_and_scatter(DType::Float32, Layout::Dense, 1300, 40, 1);
    check_gather_and_scatter(DType::Float32, Layout::Dense, 2, 17000, 17000);
    check_gather_and_scatter(DType::Int64, Layout::Dense, 35000, 1, 1);
  });
}

TEST(Indexing, OneIndexFollowsTheTablesStride) {
  Array table = Array(DType::Float32, {3}, Layout::Gapped).assign({7, 8, 9});
  table.sizes.push_back(2);
  table.strides.push_back(0);
  const Array out(DType::Float32, {2});
  run({.primitive = Primitive::Gather}, {table, array_of(DType::Int64, {2, 0})}, {out});
  EXPECT_TRUE(is_close(out.values(), {9, 7}));
}

TEST(Indexing, ChecksReportTheFirstBadIndex) {
  const Array size = Array(DType::Int64, {}).assign({3}), out(DType::Int64, {3});
  const auto first_bad = [&](bool wrap, const Values& indices) -> int64_t {
    try {
      run({.primitive = Primitive::CheckIndex, .wrap = wrap}, {array_of(DType::Int8, indices), size}, {out});
      return 0;
    } catch (const CheckFailure& failure) {
      return failure.index;
    }
  };
  EXPECT_EQ(first_bad(true, {-3, 2, -1}), 0);
  EXPECT_TRUE(is_close(out.values(), {0, 2, 2}));
  EXPECT_EQ(first_bad(true, {0, -4, 3}), -4);
  EXPECT_EQ(first_bad(true, {0, 3, -4}), 3);
  EXPECT_EQ(first_bad(false, {0, -1, 3}), -1);
  EXPECT_NO_THROW(run({.primitive = Primitive::Check}, {array_of(DType::Bool, {1, 1})}, {}));
  EXPECT_THROW(run({.primitive = Primitive::Check}, {array_of(DType::Bool, {1, 0})}, {}), CheckFailure);
}

TEST(Indexing, IotaAndNonzeroListPositions) {
  const Array out(DType::Int64, {3}, Layout::Gapped);
  run({.primitive = Primitive::Iota}, {}, {out});
  EXPECT_TRUE(is_close(out.values(), {0, 1, 2}));
  run({.primitive = Primitive::Nonzero}, {array_of(DType::Bool, {0, 1, 1, 0, 1, 0})}, {out});
  EXPECT_TRUE(is_close(out.values(), {1, 2, 4}));
}

void expect_stable_sorts(int64_t length) {
  for (const DType dtype : {DType::Int8, DType::Int64, DType::BFloat16, DType::Float32, DType::Float64}) {
    Array x(dtype, {1, length}, Layout::Gapped);
    Values values = x.randomize(-20, 20).values();
    const Values special{NAN, -0.0, 0.0, -NAN, INFINITY, -0.0, -INFINITY};
    if (is_floating(dtype)) std::copy(special.begin(), special.end(), values.begin() + 9);
    x.assign(values);
    for (const bool descending : {false, true}) {
      Values expected(length);
      std::iota(expected.begin(), expected.end(), 0);
      std::sort(expected.begin(), expected.end(), [&](double i, double j) {
        const double a = values[static_cast<size_t>(descending ? j : i)], b = values[static_cast<size_t>(descending ? i : j)];
        if (a == b || (std::isnan(a) && std::isnan(b))) return i < j;
        return a < b || std::isnan(b);
      });
      for (const int64_t wanted : {length, length / 7, int64_t{2}, int64_t{1}, int64_t{0}}) {
        const Array out(DType::Int64, {1, wanted});
        run({.primitive = Primitive::Sort, .descending = descending}, {x}, {out});
        expected.resize(wanted);
        EXPECT_TRUE(is_close(out.values(), expected)) << name_of(dtype) << " " << wanted;
      }
    }
  }
}

TEST(Sort, IsStableAndPutsNanLast) {
  for (const int64_t length : {17, 96, 191, 300, 2001}) expect_stable_sorts(length);
}

}  // namespace
}  // namespace weft::runtime::test
