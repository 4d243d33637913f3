// Random programs over small integers, on which every order of summation gives the same bits.
// WEFT_TEST_SEEDS=FIRST,COUNT chooses other programs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "tests/jit/harness.h"

namespace weft::jit::testing {
namespace {

constexpr int64_t kMostElements = 60000;
constexpr int64_t kSymbolHint = 19;

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  void run() {
    const bool is_dynamic = chance(3);
    communicates_ = !is_dynamic && chance(3);
    if (is_dynamic) symbol_ = program_.symbol(kSymbolHint);
    dtype_ = pick({DType::Float32, DType::Float32, DType::Float32, DType::Float64, DType::BFloat16, DType::Float16, DType::Int64,
                   DType::Int32});
    pool_.push_back(input(random_sizes()));
    for (int count = 4 + below(20); count > 0; --count) grow();
    for (int count = below(3); count > 0; --count) program_.output(any());
    program_.output(pool_.back());
    using Calls = std::vector<std::vector<int64_t>>;
    program_.expect_agreement(is_dynamic ? Calls{{kSymbolHint}, {0}, {1}, {32}} : Calls{{}}, 0, chance(3));
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool chance(int odds) { return below(odds) == 0; }
  // A graph that communicates cannot be taken back.
  bool may_fail(int odds) { return !communicates_ && chance(odds); }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }
  // Mostly a recent one, so that chains form.
  Tensor any() { return pool_[pool_.size() - 1 - below(std::min<int>(pool_.size(), chance(3) ? 100 : 3))]; }

  static int64_t count_of(const Sizes& sizes) { return ir::hint(ir::element_count(sizes))->slot().integer; }

  Sizes random_sizes() {
    if (chance(6)) return pick<Sizes>({{300, 72}, {3, 5000}, {20000}, {2, 130, 96}, {2100, 9}});
    Sizes sizes;
    for (int rank = 1 + below(4); rank > 0; --rank) {
      sizes.push_back(symbol_ && chance(3) ? *symbol_ : Size(pick({1, 2, 3, 4, 6, 8, 16, 17, 32, 48, 70})));
      if (count_of(sizes) > kMostElements / 2) sizes.pop_back();
    }
    return sizes;
  }

  Filler filler(int low, int count) {
    return [=, salt = random_()](int64_t position) {
      return low + static_cast<int>(((position + salt) * 0x9e3779b97f4a7c15 >> 40) % count);
    };
  }
  Tensor input(const Sizes& sizes) { return program_.input(dtype_, sizes, filler(-3, 7)); }

  Tensor bounded(const Tensor& x) {
    const Tensor capped = program_.apply(Function::Minimum, {x, Program::number(7, dtype_)});
    return program_.apply(Function::Maximum, {capped, Program::number(-7, dtype_)});
  }

  static bool broadcasts(const Tensor& x, const Sizes& sizes) {
    if (x.sizes().size() > sizes.size()) return false;
    return std::equal(x.sizes().rbegin(), x.sizes().rend(), sizes.rbegin(),
                      [](const Size& a, const Size& b) { return a.same(1) || a.same(b); });
  }

  Tensor partner(const Sizes& sizes) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      if (const Tensor x = any(); broadcasts(x, sizes)) return x.expand(sizes);
    }
    if (chance(3)) return Program::number(symbol_ && chance(2) ? ir::modulo(*symbol_, 5) : Size(below(4)), dtype_, sizes);
    Sizes own = sizes;
    for (Size& size : own) size = chance(4) ? 1 : size;
    return pool_.emplace_back(input(own)).expand(sizes);
  }

  Tensor view_of(const Tensor& x) {
    const int d = below(x.rank());
    const Size& size = x.sizes()[d];
    if (chance(3) || !size.is_constant() || size.constant() < 2) return x.transpose(d, below(x.rank()));
    const int64_t half = size.constant() / 2;
    if (chance(2)) return chance(2) ? x.slice(d, below(2) * half, half) : x.slice(d, below(2), half, 2);
    Tensor result = x;
    if (known(ir::is_contiguous(x.layout)) && chance(2)) {
      result.layout = {{ir::element_count(x.sizes())}, {1}, x.layout.offset};
    } else if (size.constant() % 2 == 0 && x.rank() < 5) {
      result.layout.sizes[d] = half;
      result.layout.sizes.insert(result.layout.sizes.begin() + d, 2);
      result.layout.strides.insert(result.layout.strides.begin() + d, x.layout.strides[d] * half);
    }
    return result;
  }

  Tensor pointwise(const Tensor& x) {
    const Tensor y = partner(x.sizes());
    if (chance(5)) return program_.apply(Function::Where, {program_.apply(Function::Less, {x, y}), partner(x.sizes()), x});
    if (chance(6)) return program_.apply(pick({Function::Negate, Function::Copy, Function::Absolute}), {x});
    // A function that is too costly to compute twice.
    if (chance(6)) return program_.apply(Function::Remainder, {x, Program::number(5, dtype_)});
    if (chance(3)) return program_.apply(pick({Function::Maximum, Function::Minimum}), {x, y});
    return bounded(program_.apply(pick({Function::Add, Function::Subtract, Function::Multiply}), {x, y}));
  }

  Tensor reduce(const Tensor& x) {
    const uint32_t all = (1U << x.rank()) - 1;
    const uint32_t dimensions = pick({all, all / 2 + 1, all / 2 + 1, std::max(all / 2, 1U), 1U + below(static_cast<int>(all))});
    const Reduction reduction =
        pick({Reduction::Sum, Reduction::Sum, Reduction::Max, Reduction::Min, symbol_ ? Reduction::Sum : Reduction::ArgMax});
    Tensor result = program_.reduce(reduction, x, dimensions);
    if (reduction == Reduction::ArgMax) result = program_.apply(Function::Copy, {result}, dtype_);
    if (chance(3)) program_.output(result);
    result = bounded(result);
    return chance(2) ? result : bounded(program_.apply(Function::Subtract, {x, result}));
  }

  Tensor apart_from(const Tensor& target, const Tensor& x) {
    return x.storage == target.storage ? program_.apply(Function::Copy, {x}) : x;
  }

  Tensor write(const Tensor& x) {
    const Tensor target = chance(2) ? view_of(x) : x;
    program_.write(target, apart_from(target, chance(2) ? pointwise(target) : partner(target.sizes())));
    return x;
  }

  Tensor concatenate(const Tensor& x) {
    const int d = below(x.rank());
    Sizes sizes = x.sizes();
    sizes[d] *= 2;
    if (count_of(sizes) > kMostElements) return x;
    const std::array parts{x, pointwise(x)};
    const bool is_padding = chance(3);
    const Tensor zero = Program::number(0, dtype_, sizes);
    const Tensor whole =
        is_padding ? program_.apply(Function::Copy, {zero}) : program_.add({}, {}, dtype_, ir::contiguous_layout(sizes));
    for (const int i : {0, 1}) {
      if (!is_padding || chance(2)) program_.write(whole.slice(d, x.sizes()[d] * i, x.sizes()[d]), parts[i]);
    }
    if (chance(2)) return whole;
    // As the gradients of slices are added up.
    const Tensor padded = program_.apply(Function::Copy, {zero});
    program_.write(padded.slice(d, x.sizes()[d] * below(2), x.sizes()[d]), x);
    if (chance(3)) pool_.push_back(whole);
    return bounded(program_.apply(Function::Add, {padded, whole}));
  }

  // Gathers along a dimension, or scatters there. Now and then an index is out of range.
  Tensor index(const Tensor& x) {
    const int d = below(x.rank());
    Sizes sizes = x.sizes();
    sizes[d] = pick({1, 3, 20});
    if (count_of(sizes) > kMostElements) return x;
    Sizes own = sizes;
    for (Size& size : own) size = chance(2) ? 1 : size;
    const int range = static_cast<int>(count_of({x.sizes()[d]})) + (may_fail(12) ? 1 : 0);
    const Tensor raw = program_.input(DType::Int64, own, filler(0, range));
    const Tensor positions = program_
                                 .add({.primitive = Primitive::CheckIndex}, {raw, Program::number(x.sizes()[d], DType::Int64)},
                                      DType::Int64, raw.layout)
                                 .expand(sizes);
    const bool scatters = chance(2);
    Tensor base = scatters && chance(3) ? program_.apply(Function::Copy, {Program::number(0, dtype_, x.sizes())}) : x;
    Tensor table = base;
    table.layout.sizes = sizes;
    table.layout.strides[d] = 0;
    table.layout.sizes.insert(table.layout.sizes.begin(), x.sizes()[d]);
    table.layout.strides.insert(table.layout.strides.begin(), base.layout.strides[d]);
    if (!scatters)
      return program_.add({.primitive = Primitive::Gather}, {table, positions}, dtype_, ir::contiguous_layout(sizes));
    program_.store({.primitive = Primitive::Scatter, .accumulate = chance(2)}, table,
                   {apart_from(base, partner(sizes)), positions});
    program_.write(base, bounded(base));
    return base;
  }

  Tensor multiply(const Tensor& x) {
    if (x.rank() != 2 || count_of({x.sizes()[0]}) > 1000) return x;
    const Size n = pick({1, 8, 33});
    const Tensor weights = pool_.emplace_back(input({x.sizes()[1], n}));
    const Tensor product =
        program_.add({.primitive = Primitive::Matmul}, {x, weights}, dtype_, ir::contiguous_layout({x.sizes()[0], n}));
    return bounded(program_.apply(Function::Add, {product, partner(product.sizes())}));
  }

  Tensor check(const Tensor& x) {
    program_.check(program_.apply(Function::Less, {x, Program::number(may_fail(3) ? 0 : 100, dtype_)}));
    return x;
  }

  Tensor communicate(const Tensor& x) {
    const Layout layout = ir::contiguous_layout(x.sizes());
    const Tensor packed =
        known(ir::is_contiguous(x.layout)) ? x : program_.add({.primitive = Primitive::Pointwise}, {x}, dtype_, layout);
    return program_.add({.primitive = Primitive::Collective}, {packed}, dtype_, layout);
  }

  void grow() {
    if (communicates_ && chance(4)) pool_.push_back(communicate(any()));
    using G = Generator;
    const auto step = pick({&G::pointwise, &G::pointwise, &G::pointwise, &G::pointwise, &G::view_of, &G::view_of, &G::view_of,
                            &G::reduce, &G::reduce, &G::reduce, &G::write, &G::write, &G::concatenate, &G::index, &G::multiply,
                            chance(3) ? &G::check : &G::write});
    const Tensor result = (this->*step)(any());
    pool_.push_back(result);
  }

  std::mt19937 random_;
  Program program_;
  std::optional<Size> symbol_;
  bool communicates_ = false;
  DType dtype_ = DType::Float32;
  std::vector<Tensor> pool_;  // each holds integers from -7 to 7, and has no two elements at one address
};

TEST(RandomGraphs, AgreeWithTheEagerKernels) {
  int first = 0;
  int count = 150;
  if (const char* seeds = std::getenv("WEFT_TEST_SEEDS")) ASSERT_EQ(std::sscanf(seeds, "%d,%d", &first, &count), 2);
  for (int seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(Generator(seed).run());
  }
}

}  // namespace
}  // namespace weft::jit::testing
