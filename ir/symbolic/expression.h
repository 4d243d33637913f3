// The expressions behind symbolic scalars, and the pool that owns them and remembers what a trace has assumed about them.
#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/symbolic/scalar.h"

namespace weft::ir {

class ExpressionPool;

// The integers that a value may take. The extremes of int64_t stand for no bound.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();
};

// A coefficient times a product of integer expressions that are not themselves polynomials, sorted by id.
struct Term {
  int64_t coefficient = 0;
  absl::InlinedVector<const Expression*, 3> factors;
};

class Expression {
 public:
  enum class Form : uint8_t { Symbol, Polynomial, Operation };

  ExpressionPool* pool = nullptr;
  uint32_t id = 0;
  Form form = Form::Symbol;
  ScalarType type = ScalarType::Int;
  bool depends_on_data = false;
  runtime::ScalarSlot hint = {};  // the value in the call being traced, unless it depends on data

  std::string name;                                    // Symbol
  std::vector<Term> terms;                             // Polynomial
  runtime::ScalarOp op = runtime::ScalarOp::Constant;  // Operation
  absl::InlinedVector<Scalar, 3> operands;             // Operation
};

// Is told of what a trace relies on.
class AssumptionListener {
 public:
  // `condition` must be true for the graph to be right.
  virtual void assume(const Condition& condition) = 0;
  // Computing `scalar` may fail, which the program would see even if it never used the result.
  virtual void may_fail(const Scalar& scalar) = 0;
  // Comes just before DependsOnData is thrown, while the stack still shows who asked.
  virtual void needs_data(const char* use) = 0;

 protected:
  ~AssumptionListener() = default;
};

class ExpressionPool {
 public:
  // A number that each call supplies. `hint` is its value in this one.
  Scalar input_symbol(std::string name, const Scalar& hint, Interval range = {});
  // A number that the graph reads from a tensor.
  Scalar data_symbol(std::string name, ScalarType type, Interval range = {});

  // The one expression with this content, which must already be in normal form.
  const Expression* intern(Expression expression);

  // Notes that a condition holds from now on, and tells the listener.
  void assume(const Condition& condition);
  std::optional<bool> assumed(const Expression* condition) const;
  Interval range_of(const Size& size) const;

  // Rewrites with the equalities assumed so far, such as s1 = s0 and s2 = 64.
  Scalar resolve(const Scalar& scalar);
  Size resolve(const Size& size) { return size.is_constant() ? size : resolve(Scalar(size)).as_size(); }

  AssumptionListener* listener = nullptr;

 private:
  const Expression* add(Expression expression);
  void learn(const Expression* condition, bool holds);
  void learn_zero(const Size& difference);
  void learn_bound(const Size& value, Interval range);
  Interval range_of_factor(const Expression* factor) const;
  Scalar rebuild(const Expression* expression);

  std::deque<Expression> expressions_;
  std::unordered_map<std::string, const Expression*> interned_;
  std::unordered_map<const Expression*, bool> facts_;
  std::unordered_map<const Expression*, Interval> ranges_;
  std::unordered_map<const Expression*, Scalar> replacements_;
  std::unordered_map<const Expression*, Scalar> resolved_;
};

// The terms of any size, constants and lone symbols included.
std::vector<Term> terms_of(const Size& size);
// Calls `visit` on each symbol that `scalar` mentions, at least once.
void for_each_symbol(const Scalar& scalar, const std::function<void(const Expression*)>& visit);

}  // namespace weft::ir
