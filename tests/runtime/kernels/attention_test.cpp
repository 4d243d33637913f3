// Attention and its gradients, against the formulas, one query at a time.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/kernels/kernels.h"
#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {
namespace {

constexpr double kScale = 0.75;
constexpr double kHidden = -INFINITY;

struct Case {
  int64_t b = 1, h = 1, g = 1, l = 1, s = 1, d = 8, e = 8;
  bool causal = false;
  bool biased = false;
  DType dtype = DType::Float32;
  Layout layout = Layout::Dense;
};

struct Plain {
  Values q, k, v, bias, gradient;
  Values out, lse, q_gradient, k_gradient, v_gradient;

  void attend(const Case& c) {
    out.resize(gradient.size());
    q_gradient.resize(q.size());
    k_gradient.resize(k.size());
    v_gradient.resize(v.size());
    for (int64_t row = 0; row < c.b * c.h * c.l; ++row) attend_row(c, row, row / c.l / (c.h / c.g) * c.s);
  }

  static double dot(const double* a, const double* b, int64_t count) { return std::inner_product(a, a + count, b, 0.0); }

  static void add(double* to, double factor, const double* from, int64_t count) {
    for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
  }

  void attend_row(const Case& c, int64_t row, int64_t first_key) {
    Values weights(c.causal ? std::min(c.s, row % c.l + 1) : c.s);
    const double *query = q.data() + row * c.d, *keys = k.data() + first_key * c.d;
    const double *upstream = gradient.data() + row * c.e, *values = v.data() + first_key * c.e;
    double sum = 0;
    for (int64_t j = 0; j < std::ssize(weights); ++j) {
      sum += weights[j] = std::exp(kScale * dot(query, keys + j * c.d, c.d) + (c.biased ? bias[row * c.s + j] : 0));
    }
    lse.push_back(std::log(sum));
    if (sum == 0) return;
    for (int64_t j = 0; j < std::ssize(weights); ++j) add(&out[row * c.e], weights[j] /= sum, values + j * c.e, c.e);
    const double mean = dot(upstream, &out[row * c.e], c.e);
    for (int64_t j = 0; j < std::ssize(weights); ++j) {
      const double score_gradient = kScale * weights[j] * (dot(upstream, values + j * c.e, c.e) - mean);
      add(&q_gradient[row * c.d], score_gradient, keys + j * c.d, c.d);
      add(&k_gradient[(first_key + j) * c.d], score_gradient, query, c.d);
      add(&v_gradient[(first_key + j) * c.e], weights[j], upstream, c.e);
    }
  }
};

// It hides some keys from every query, all of them from the second, and the whole first block from the third.
Array make_bias(const Case& c) {
  Array bias(c.dtype, {c.l, c.s});
  Values values = bias.randomize(-3, 3).values();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (i % 7 == 3 || i / c.s == 1 || (i / c.s == 2 && i % c.s < 256)) values[i] = kHidden;
  }
  return bias.assign(values).expanded({c.b, c.h, c.l, c.s});
}

void check(const Case& c) {
  SCOPED_TRACE(testing::Message() << "l " << c.l << " s " << c.s << " d " << c.d << " causal " << c.causal << " biased "
                                  << c.biased << " layout " << static_cast<int>(c.layout) << " " << name_of(c.dtype));
  const auto array = [&](const Dims& sizes) { return Array(c.dtype, sizes, c.layout); };
  const Array q = array({c.b, c.h, c.l, c.d}).randomize(), k = array({c.b, c.g, c.s, c.d}).randomize();
  const Array v = array({c.b, c.g, c.s, c.e}).randomize(), gradient = array({c.b, c.h, c.l, c.e}).randomize();
  const Array bias = make_bias(c), scale = Array(DType::Float32, {}).assign({kScale});
  Plain plain{.q = q.values(), .k = k.values(), .v = v.values(), .bias = bias.values(), .gradient = gradient.values()};
  plain.attend(c);

  for (const Microkernels* table : microkernel_tables()) {
    const Array out = array(gradient.sizes), lse(DType::Float32, {c.b, c.h, c.l}, c.layout);
    const Array dq = array(q.sizes), dk = array(k.sizes), dv = array(v.sizes);
    std::vector<View> forward{q, k, v, scale}, backward{gradient, q, k, v, out, lse, scale};
    if (c.biased) forward.push_back(bias), backward.push_back(bias);
    kernels::attention_forward(*table, c.causal, forward, std::vector<View>{out, lse});
    kernels::attention_backward(*table, c.causal, backward, std::vector<View>{dq, dk, dv});
    const double tolerance = tolerance_of(c.dtype);
    EXPECT_TRUE(is_close(out.values(), plain.out, tolerance));
    EXPECT_TRUE(is_close(lse.values(), plain.lse, tolerance_of(DType::Float32)));
    EXPECT_TRUE(is_close(dq.values(), plain.q_gradient, tolerance));
    EXPECT_TRUE(is_close(dk.values(), plain.k_gradient, tolerance));
    EXPECT_TRUE(is_close(dv.values(), plain.v_gradient, tolerance));
  }
}

TEST(Attention, LengthsAroundPanelsAndBlocks) {
  for (const auto& [l, s] : {std::pair{1, 1},
                             {1, 70},
                             {3, 9},
                             {4, 4},
                             {17, 70},
                             {70, 17},
                             {64, 64},
                             {133, 133},
                             {133, 70},
                             {290, 290},
                             {7, 530},
                             {5, 0},
                             {1, 0},
                             {0, 5}}) {
    for (int flags = 0; flags < 4; ++flags)
      check({.l = l, .s = s, .d = 5, .e = 7, .causal = (flags & 1) != 0, .biased = (flags & 2) != 0});
  }
}

TEST(Attention, EveryDtypeAndLayout) {
  for (const DType dtype : {DType::Float32, DType::BFloat16, DType::Float16}) {
    for (const Layout layout : kLayouts) {
      for (const int64_t l : {1, 19}) {
        check({.b = 2,
               .h = 4,
               .g = 2,
               .l = l,
               .s = 18,
               .d = 16,
               .e = 50,
               .causal = l > 1,
               .biased = true,
               .dtype = dtype,
               .layout = layout});
      }
    }
  }
}

TEST(Attention, ThreadsShareHeadsOrElseQueries) {
  with_thread_counts([] {
    check({.b = 3, .h = 3, .g = 3, .l = 40, .s = 40, .d = 16, .e = 16, .causal = true, .layout = Layout::Swapped});
    check({.h = 2, .l = 150, .s = 150, .causal = true});
    check({.h = 8, .g = 4, .s = 200, .d = 32, .e = 32});
  });
}

TEST(Attention, RandomShapes) {
  with_thread_counts([] {
    for (int round = 0; round < 12; ++round) {
      const int64_t g = random_size(2), l = random_size(300), unit = round % 2 == 0 ? 16 : 1;
      check({.h = g * random_size(2),
             .g = g,
             .l = l,
             .s = round % 3 == 0 ? l : random_size(600),
             .d = unit * random_size(70 / unit),
             .e = unit * random_size(70 / unit),
             .causal = round % 4 < 2,
             .biased = round % 5 == 0,
             .layout = round < 6 ? Layout::Dense : Layout::Swapped});
    }
  });
}

TEST(Attention, NanSpoilsOnlyItsOwnRow) {
  for (const int64_t l : {2, 9}) {
    Array q(DType::Float32, {1, 1, l, 4});
    Values values = q.randomize().values();
    values[0] = NAN;
    const Array k = Array(DType::Float32, {1, 1, 5, 4}).randomize(), out(DType::Float32, q.sizes), lse(DType::Float32, {1, 1, l});
    run({.primitive = Primitive::Attention}, {q.assign(values), k, k, Array(DType::Float32, {}).assign({1})}, {out, lse});
    values = out.values();
    for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(std::isnan(values[i]), i < 4);
  }
}

}  // namespace
}  // namespace weft::runtime::test
