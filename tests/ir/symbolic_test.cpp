// Sizes that depend on data. The algebra is tested in tests/properties/sizes_test.cpp.
#include <gtest/gtest.h>

#include "ir/symbolic/expression.h"

namespace weft::ir {
namespace {

struct GuardCounter : AssumptionListener {
  void assume(const Condition& /*condition*/) override { ++count; }
  void may_fail(const Scalar& /*scalar*/) override {}
  void needs_data(const char* /*use*/) override {}

  int count = 0;
};

TEST(Symbolic, ASizeFromDataCanBeExpectedButNotDecided) {
  GuardCounter guards;
  ExpressionPool pool;
  pool.listener = &guards;
  const Size count = pool.data_symbol("u", ScalarType::Int, {.low = 0}).as_size();
  EXPECT_TRUE(known(count >= 0));
  EXPECT_THROW(decide(count < 5), DependsOnData);
  EXPECT_TRUE(expect(count < 5));
  EXPECT_TRUE(decide(count < 9));
  EXPECT_EQ(guards.count, 1);
}

}  // namespace
}  // namespace weft::ir
