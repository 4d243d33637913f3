// Random size arithmetic, checked against plain integers: the algebra, its ranges, its guards, and the code that it compiles to.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "ir/symbolic/expression.h"
#include "ir/symbolic/scalar_compiler.h"

namespace weft::ir {
namespace {

using Numbers = std::array<int64_t, 3>;

// The same formula for one seed, whether the sizes are symbols or constants.
Size formula(std::mt19937& random, const std::array<Size, 3>& sizes, int depth) {
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  if (depth == 0) return pick(3) == 0 ? Size(pick(9) - 3) : sizes.at(pick(3));
  const Size a = formula(random, sizes, pick(depth));
  const Size b = formula(random, sizes, depth - 1);
  const Size divisor = pick(2) == 0 ? Size(pick(4) + 1) : sizes.at(pick(3)) + 1;
  const std::array choices{
      a + b, a - b, a * b, floor_divide(b, divisor), modulo(b, divisor), min(a, b), max(a, b), select(a < b, b, a - 1)};
  return choices.at(pick(choices.size()));
}

Size formula(int seed, const std::array<Size, 3>& sizes) {
  std::mt19937 random(seed);
  return formula(random, sizes, 3);
}

int64_t plainly(int seed, const Numbers& numbers) { return formula(seed, {numbers[0], numbers[1], numbers[2]}).constant(); }

class Symbols : public AssumptionListener {
 public:
  explicit Symbols(const Numbers& hints) {
    for (size_t i = 0; i < sizes.size(); ++i) sizes.at(i) = pool.input_symbol("s", hints.at(i), {.low = 0}).as_size();
    pool.listener = this;
  }

  void assume(const Condition& condition) override { guards.push_back(condition); }
  void may_fail(const Scalar& /*scalar*/) override {}
  void needs_data(const char* /*use*/) override {}

  int64_t evaluate(const Scalar& scalar, const Numbers& numbers) const {
    ScalarCompiler compiler;
    runtime::ScalarCode code;
    for (const Size& size : sizes) compiler.declare(size.expression());
    const uint32_t result = compiler.compile(scalar, code);
    std::vector<runtime::ScalarSlot> slots = compiler.initial_slots();
    for (size_t i = 0; i < sizes.size(); ++i) slots[compiler.declare(sizes.at(i).expression())].integer = numbers.at(i);
    EXPECT_TRUE(runtime::run_scalar_code(code, slots.data()));
    return slots[result].integer;
  }

  bool guards_hold(const Numbers& numbers) const {
    return std::all_of(guards.begin(), guards.end(), [&](const Condition& guard) { return evaluate(guard, numbers) != 0; });
  }

  ExpressionPool pool;
  std::array<Size, 3> sizes;
  std::vector<Condition> guards;
};

std::vector<Numbers> small_sizes() {
  std::vector<Numbers> all;
  for (int64_t i = 0; i < 64; ++i) all.push_back({i % 4, i / 4 % 4 * 2, i / 16 * 3});
  return all;
}

TEST(Symbolic, FormulasAndTheirRangesAgreeWithIntegers) {
  for (int seed = 0; seed < 300; ++seed) {
    Symbols symbols({2, 4, 3});
    const Size symbolic = formula(seed, symbols.sizes);
    const Interval range = symbols.pool.range_of(symbolic);
    EXPECT_TRUE(symbols.guards.empty());
    for (const Numbers& numbers : small_sizes()) {
      const int64_t expected = plainly(seed, numbers);
      ASSERT_EQ(symbols.evaluate(symbolic, numbers), expected) << to_string(symbolic);
      ASSERT_TRUE(range.low <= expected && expected <= range.high) << to_string(symbolic);
    }
  }
}

TEST(Symbolic, WhatWasDecidedHoldsWhereverTheGuardsDo) {
  int admitted = 0;
  for (int seed = 0; seed < 900; seed += 3) {
    Symbols symbols(small_sizes().at(seed % 64));
    const bool is_equal = decide(equal(formula(seed, symbols.sizes), symbols.sizes[0]));
    const bool is_less = decide(formula(seed + 1, symbols.sizes) < symbols.sizes[1]);
    const Size later = symbols.pool.resolve(formula(seed + 2, symbols.sizes));
    for (const Numbers& numbers : small_sizes()) {
      const bool is_alike =
          (plainly(seed, numbers) == numbers[0]) == is_equal && (plainly(seed + 1, numbers) < numbers[1]) == is_less;
      ASSERT_EQ(symbols.guards_hold(numbers), is_alike) << "seed " << seed;
      if (!is_alike) continue;
      ++admitted;
      ASSERT_EQ(symbols.evaluate(later, numbers), plainly(seed + 2, numbers)) << "seed " << seed;
    }
  }
  EXPECT_GT(admitted, 3000);
}

TEST(Symbolic, ASizeFromDataCanBeExpectedButNotDecided) {
  Symbols symbols({1, 1, 1});
  const Size count = symbols.pool.data_symbol("u", ScalarType::Int, {.low = 0}).as_size();
  EXPECT_TRUE(known(count >= 0));
  EXPECT_THROW(decide(count < 5), DependsOnData);
  EXPECT_TRUE(expect(count < 5));
  EXPECT_TRUE(decide(count < 9));
  EXPECT_EQ(symbols.guards.size(), 1U);
}

}  // namespace
}  // namespace weft::ir
