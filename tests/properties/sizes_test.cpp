// Random size arithmetic against plain integers: the algebra, its ranges, its guards, and the code that it compiles to.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cmath>

#include "ir/symbolic/expression.h"
#include "ir/symbolic/scalar_compiler.h"

namespace weft::ir {
namespace {

// Those from DecideLess on add guards.
enum Op : uint8_t {
  Constant,
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Min,
  Max,
  Select,
  DecideLess,
  DecideEqual,
  Specialize,
  End
};

// An op and three numbers, which pick its operands among the symbols and the results so far. Any list of steps is a formula, so
// RapidCheck can shrink one by itself.
using Step = std::tuple<int, int, int, int>;
// Two sizes and a signed number.
using Point = std::array<int64_t, 3>;
constexpr int64_t kLargest = 5;

std::vector<Step> draw_steps(Op end, double scale = 0.15) {
  const auto below = [](int limit) { return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); };
  return *rc::gen::scale(scale,
                         rc::gen::container<std::vector<Step>>(rc::gen::tuple(below(end), below(60), below(60), below(60))));
}

const std::vector<Point>& all_points() {
  static const std::vector<Point> points = [] {
    std::vector<Point> all;
    for (int64_t i = 0; i < 6 * 6 * 7; ++i) all.push_back({i % 6, i / 6 % 6, i / 36 - 3});
    return all;
  }();
  return points;
}

// Nothing for a division by zero.
std::optional<int64_t> plainly(int op, int64_t a, int64_t b, int64_t c, int64_t constant) {
  if ((op == Divide || op == Modulo) && b == 0) return std::nullopt;
  const auto quotient = [&] { return static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b))); };
  // clang-format off
  switch (op) {
    case Constant: return constant;
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return quotient();
    case Modulo: return a - quotient() * b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case Select: return (a < b || a == c) && b != c ? a : c;
    case DecideLess: return a < b;
    case DecideEqual: return a == b;
    default: return a;
  }
  // clang-format on
}

Size symbolically(int op, const Size& a, const Size& b, const Size& c, int64_t constant) {
  // clang-format off
  switch (op) {
    case Constant: return constant;
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return floor_divide(a, b);
    case Modulo: return modulo(a, b);
    case Min: return min(a, b);
    case Max: return max(a, b);
    case Select: return select((a < b || equal(a, c)) && !equal(b, c), a, c);
    case DecideLess: return decide(a < b);
    case DecideEqual: return decide(equal(a, b));
    default: return specialize(a);
  }
  // clang-format on
}

template <class T, class Function>
auto take(const Step& step, const std::vector<T>& values, Function function) {
  const auto& [op, a, b, c] = step;
  return function(op, values[a % values.size()], values[b % values.size()], values[c % values.size()], c % 12 - 3);
}

// A formula, traced at one point.
class Trace : public AssumptionListener {
 public:
  explicit Trace(const std::vector<Step>& steps) {
    const Point hints = *rc::gen::elementOf(all_points());
    pool.listener = this;
    for (size_t i = 0; i < hints.size(); ++i) {
      sizes.push_back(pool.input_symbol("s" + std::to_string(i), hints[i], i < 2 ? Interval{.low = 0} : Interval{}).as_size());
      compiler_.declare(sizes.back().expression());
    }
    traced_.assign(hints.begin(), hints.end());
    for (const Step& step : steps) add(step);
  }

  void assume(const Condition& condition) override { guards.push_back(condition); }
  void may_fail(const Scalar& /*scalar*/) override {}
  void needs_data(const char* /*use*/) override {}

  struct Outcome {
    enum : uint8_t { Alike, DecidesOtherwise, DividesByZero } kind = Alike;
    std::vector<int64_t> values = {};
  };

  Outcome run_plainly(const Point& point) const {
    std::vector<int64_t> values(point.begin(), point.end());
    for (const Step& step : steps_) {
      const std::optional<int64_t> value = take(step, values, plainly);
      if (!value) return {Outcome::DividesByZero};
      if (std::get<0>(step) >= DecideLess && *value != traced_[values.size()]) return {Outcome::DecidesOtherwise};
      values.push_back(*value);
    }
    return {Outcome::Alike, values};
  }

  uint32_t compile(const Scalar& scalar) { return compiler_.compile(scalar, code_); }

  // The slots, after all that was compiled so far. Empty where the code fails.
  std::vector<runtime::ScalarSlot> run_compiled(const Point& point) {
    std::vector<runtime::ScalarSlot> slots = compiler_.initial_slots();
    for (size_t i = 0; i < point.size(); ++i) slots[compiler_.declare(sizes[i].expression())].integer = point[i];
    if (!runtime::run_scalar_code(code_, slots.data())) slots.clear();
    return slots;
  }

  // Calls `check` with the plain values and the slots, at each point where the trace is valid.
  template <class Check>
  void wherever_valid(Check check) {
    for (const Point& point : all_points()) {
      const Outcome outcome = run_plainly(point);
      if (outcome.kind != Outcome::Alike) continue;
      const std::vector<runtime::ScalarSlot> slots = run_compiled(point);
      RC_ASSERT(!slots.empty());
      check(outcome.values, slots);
    }
  }

  ExpressionPool pool;
  std::vector<Size> sizes;
  std::vector<Condition> guards;

 private:
  // Leaves out a step that the traced call would fail in, or that could overflow once it is multiplied out.
  void add(const Step& step) {
    const std::optional<int64_t> value = take(step, traced_, plainly);
    const int64_t bound = take(step, bounds_, [](int op, int64_t a, int64_t b, int64_t c, int64_t /*constant*/) {
      return op == Constant ? 8 : op == Multiply ? a * b : op == Select ? a + c : a + b;
    });
    if (!value || bound > 1'000'000) return;
    sizes.push_back(take(step, sizes, symbolically));
    steps_.push_back(step);
    traced_.push_back(*value);
    bounds_.push_back(bound);
    RC_LOG() << to_string(sizes.back()) << '\n';
  }

  std::vector<Step> steps_;
  std::vector<int64_t> traced_;
  std::vector<int64_t> bounds_{kLargest, kLargest, kLargest};
  ScalarCompiler compiler_;
  runtime::ScalarCode code_;
};

void check_values_and_ranges(Trace& trace) {
  std::vector<std::tuple<uint32_t, uint32_t, Interval>> claims;
  for (const Size& size : trace.sizes) {
    claims.emplace_back(trace.compile(size), trace.compile(trace.pool.resolve(size)), trace.pool.range_of(size));
  }
  trace.wherever_valid([&](const auto& values, const auto& slots) {
    for (size_t i = 0; i < values.size(); ++i) {
      const auto& [written, resolved, range] = claims[i];
      const bool is_right = slots[written].integer == values[i] && slots[resolved].integer == values[i];
      if (!is_right || values[i] < range.low || values[i] > range.high) RC_FAIL(to_string(trace.sizes[i]) + " is wrong");
    }
  });
}

RC_GTEST_PROP(Sizes, SimplifyingKeepsValuesAndAddsNoGuard, ()) {
  Trace trace(draw_steps(DecideLess));
  RC_ASSERT(trace.guards.empty());
  check_values_and_ranges(trace);
}

RC_GTEST_PROP(Sizes, WhatGuardsTeachKeepsValues, ()) {
  Trace trace(draw_steps(End));
  check_values_and_ranges(trace);
}

RC_GTEST_PROP(Sizes, GuardsHoldJustWhereEachDecisionIsTheSame, ()) {
  Trace trace(draw_steps(End));
  std::vector<uint32_t> guards;
  for (const Condition& guard : trace.guards) guards.push_back(trace.compile(guard));
  for (const Point& point : all_points()) {
    const auto kind = trace.run_plainly(point).kind;
    if (kind == Trace::Outcome::DividesByZero) continue;
    const auto slots = trace.run_compiled(point);
    const bool hold = !slots.empty() && std::ranges::all_of(guards, [&](uint32_t slot) { return slots[slot].integer != 0; });
    RC_ASSERT(hold == (kind == Trace::Outcome::Alike));
  }
}

RC_GTEST_PROP(Sizes, WhatIsKnownHoldsInEveryCall, ()) {
  Trace trace(draw_steps(End));
  const size_t guard_count = trace.guards.size();
  const size_t i = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, trace.sizes.size()));
  const Size a = trace.sizes[i];
  std::vector<std::array<bool, 4>> claims;
  for (const Size& b : trace.sizes) claims.push_back({known(a < b), known(a >= b), known(equal(a, b)), known(!equal(a, b))});
  RC_ASSERT(claims[i][2] && trace.guards.size() == guard_count);
  trace.wherever_valid([&](const auto& values, const auto& /*slots*/) {
    for (size_t j = 0; j < values.size(); ++j) {
      const bool is_refuted = claims[j][values[i] < values[j] ? 1 : 0] || claims[j][values[i] == values[j] ? 3 : 2];
      if (is_refuted) RC_FAIL(to_string(a) + " against " + to_string(trace.sizes[j]));
    }
  });
}

RC_GTEST_PROP(Sizes, AnExactQuotientLeavesNoRemainder, ()) {
  Trace trace(draw_steps(DecideLess));
  std::vector<std::tuple<size_t, uint32_t>> claims;
  for (size_t i = 0; i < trace.sizes.size(); ++i) {
    if (const auto quotient = exact_quotient(trace.sizes.back(), trace.sizes[i]))
      claims.emplace_back(i, trace.compile(*quotient));
  }
  trace.wherever_valid([&](const auto& values, const auto& slots) {
    for (const auto& [i, quotient] : claims) RC_ASSERT(slots[quotient].integer * values[i] == values.back());
  });
}

RC_GTEST_PROP(Sizes, AProductOfPolynomialsDividesExactly, ()) {
  const Trace trace(draw_steps(Divide, 0.03));
  for (const Size& a : trace.sizes) {
    for (const Size& b : trace.sizes) {
      const std::optional<Size> quotient = exact_quotient(a * b, b);
      RC_ASSERT((b.same(0) ? !quotient : quotient && quotient->same(a)));
    }
  }
}

}  // namespace
}  // namespace weft::ir
