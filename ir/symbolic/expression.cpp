#include "ir/symbolic/expression.h"

#include <algorithm>
#include <unordered_set>

#include "ir/symbolic/polynomial.h"
#include "ir/symbolic/walk.h"

namespace weft::ir {
namespace {

using runtime::ScalarOp;

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

bool is_infinite(int64_t bound) { return bound == kLowest || bound == kHighest; }

int64_t saturate(__int128 value) { return static_cast<int64_t>(std::clamp<__int128>(value, kLowest, kHighest)); }

int64_t multiply_bounds(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (is_infinite(a) || is_infinite(b)) return (a < 0) != (b < 0) ? kLowest : kHighest;
  return saturate(static_cast<__int128>(a) * b);
}

Interval operator+(Interval a, Interval b) {
  return {a.low == kLowest || b.low == kLowest ? kLowest : saturate(static_cast<__int128>(a.low) + b.low),
          a.high == kHighest || b.high == kHighest ? kHighest : saturate(static_cast<__int128>(a.high) + b.high)};
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({multiply_bounds(a.low, b.low), multiply_bounds(a.low, b.high),
                                        multiply_bounds(a.high, b.low), multiply_bounds(a.high, b.high)});
  return {low, high};
}

Interval exactly(int64_t value) { return {value, value}; }
Interval intersect(Interval a, Interval b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

Interval quotient_range(Interval a, Interval b) {
  if (b.low < 0) return {};
  if (b.low != b.high || b.low == 0) return a.low >= 0 ? Interval{0, a.high} : Interval{};
  const auto divide = [&](int64_t bound) { return is_infinite(bound) ? bound : floor_divide(bound, b.low).constant(); };
  return {divide(a.low), divide(a.high)};
}

Interval operation_range(const Expression& operation) {
  if (operation.type != ScalarType::Int || operation.operands.size() < 2) return {};
  const size_t first = operation.op == ScalarOp::Select ? 1 : 0;
  const Interval a = range_of(operation.operands[first].as_size());
  const Interval b = range_of(operation.operands[first + 1].as_size());
  // clang-format off
  switch (operation.op) {
    case ScalarOp::Multiply: return a * b;
    case ScalarOp::FloorDivide: return quotient_range(a, b);
    case ScalarOp::Modulo: return b.low >= 0 ? Interval{0, b.high == kHighest ? kHighest : b.high - 1} : Interval{};
    case ScalarOp::Minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case ScalarOp::Maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case ScalarOp::Select: return {std::min(a.low, b.low), std::max(a.high, b.high)};
    default: return {};
  }
  // clang-format on
}

template <class T>
void append_bytes(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string key_of(const Expression& expression) {
  std::string key{static_cast<char>(expression.form), static_cast<char>(expression.op), static_cast<char>(expression.type)};
  for (const Term& term : expression.terms) {
    append_bytes(key, term.coefficient);
    append_bytes(key, term.factors.size());
    for (const Expression* factor : term.factors) append_bytes(key, factor->id);
  }
  for (const Scalar& operand : expression.operands) {
    key += static_cast<char>(operand.is_constant() ? static_cast<int>(operand.type()) : -1);
    append_bytes(key, operand.is_constant() ? operand.slot().integer : int64_t{operand.expression()->id});
  }
  return key;
}

bool mentions(const Size& size, const Expression* symbol) {
  bool found = false;
  for_each_symbol(size, [&](const Expression* other) { found |= other == symbol; });
  return found;
}

}  // namespace

Interval range_of(const Size& size) {
  return size.is_constant() ? exactly(size.constant()) : size.expression()->pool->range_of(size);
}

void for_each_symbol(const Scalar& scalar, const std::function<void(const Expression*)>& visit) {
  std::unordered_set<const Expression*> seen;
  const auto is_seen = [&](const Expression* part) { return seen.contains(part); };
  walk_upward(scalar.expression(), is_seen, [&](const Expression* part) {
    seen.insert(part);
    if (part->form == Expression::Form::Symbol) visit(part);
  });
}

const Expression* ExpressionPool::add(Expression expression) {
  expression.pool = this;
  expression.id = static_cast<uint32_t>(expressions_.size());
  return &expressions_.emplace_back(std::move(expression));
}

Scalar ExpressionPool::input_symbol(std::string name, const Scalar& hint, Interval range) {
  const Expression* symbol = add({.type = hint.type(), .hint = hint.slot(), .name = std::move(name)});
  ranges_[symbol] = range;
  return Scalar(symbol);
}

Scalar ExpressionPool::data_symbol(std::string name, ScalarType type, Interval range) {
  const Expression* symbol = add({.type = type, .depends_on_data = true, .name = std::move(name)});
  ranges_[symbol] = range;
  return Scalar(symbol);
}

const Expression* ExpressionPool::intern(Expression expression) {
  std::string key = key_of(expression);
  if (const auto found = interned_.find(key); found != interned_.end()) return found->second;
  // An operation's range is worked out once, so that asking never walks a long chain of them.
  const bool is_operation = expression.form == Expression::Form::Operation;
  const Interval range = is_operation ? operation_range(expression) : Interval{};
  const Expression* added = add(std::move(expression));
  if (is_operation) ranges_[added] = range;
  return interned_[std::move(key)] = added;
}

Interval ExpressionPool::range_of_factor(const Expression* factor) const {
  const auto found = ranges_.find(factor);
  return found != ranges_.end() ? found->second : Interval{};
}

Interval ExpressionPool::range_of(const Size& size) const {
  Interval total = exactly(0);
  for (const Term& term : terms_of(size)) {
    Interval product = exactly(term.coefficient);
    for (const Expression* factor : term.factors) product = product * range_of_factor(factor);
    total = total + product;
  }
  if (size.is_constant()) return total;
  const SplitSize split = split_constant(size);
  return intersect(total, range_of_factor(split.variable.expression()) * exactly(split.sign) + exactly(split.constant));
}

std::optional<bool> ExpressionPool::assumed(const Expression* condition) const {
  if (const auto found = facts_.find(condition); found != facts_.end()) return found->second;
  if (condition->form != Expression::Form::Operation) return std::nullopt;
  const auto& operands = condition->operands;
  if (condition->op == ScalarOp::Not) {
    const std::optional<bool> inner = assumed(operands[0].expression());
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if ((condition->op != ScalarOp::Less && condition->op != ScalarOp::Equal) || operands[0].is_float()) return std::nullopt;
  // What was assumed since this condition was made may settle it.
  const Scalar again = apply(condition->op, operands[0], operands[1]);
  return again.is_constant() ? std::optional(!again.is(0)) : std::nullopt;
}

void ExpressionPool::assume(const Condition& condition) {
  if (listener != nullptr) listener->assume(condition);
  learn(condition.expression(), true);
}

void ExpressionPool::learn(const Expression* condition, bool holds) {
  facts_[condition] = holds;
  if (condition->form != Expression::Form::Operation) return;
  const auto& operands = condition->operands;
  if (condition->op == ScalarOp::Not) {
    learn(operands[0].expression(), !holds);
  } else if (condition->op == ScalarOp::And && holds) {
    for (const Scalar& operand : operands) learn(operand.expression(), true);
  } else if (condition->op == ScalarOp::Less) {
    const int64_t bound = operands[1].slot().integer;
    learn_bound(operands[0].as_size(), holds ? Interval{kLowest, bound - 1} : Interval{bound, kHighest});
  } else if (condition->op == ScalarOp::Equal && holds && !operands[0].is_float()) {
    learn_bound(operands[0].as_size(), exactly(operands[1].slot().integer));
    learn_zero(operands[0].as_size() - operands[1].as_size());
  }
}

void ExpressionPool::learn_bound(const Size& value, Interval range) {
  ranges_[value.expression()] = intersect(range_of_factor(value.expression()), range);
}

// A symbol from data is never replaced: its equality holds only once the graph has checked it.
void ExpressionPool::learn_zero(const Size& difference) {
  if (depends_on_data(difference)) return;
  const std::vector<Term> terms = terms_of(difference);
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    if (term->factors.size() != 1 || term->factors[0]->form != Expression::Form::Symbol) continue;
    const Expression* symbol = term->factors[0];
    const std::optional<Size> value = exact_quotient(Size(symbol) * term->coefficient - difference, term->coefficient);
    if (!value || replacements_.contains(symbol) || mentions(resolve(*value), symbol)) continue;
    replacements_[symbol] = resolve(*value);
    resolved_.clear();
    return;
  }
}

Scalar ExpressionPool::resolve(const Scalar& scalar) {
  if (scalar.is_constant() || replacements_.empty()) return scalar;
  if (const auto found = resolved_.find(scalar.expression()); found != resolved_.end()) return found->second;
  const auto is_resolved = [&](const Expression* part) { return resolved_.contains(part); };
  walk_upward(scalar.expression(), is_resolved, [&](const Expression* part) {
    // While it is being rebuilt it stands for itself, since rebuilding a comparison resolves its operands again.
    resolved_[part] = Scalar(part);
    const Scalar result = rebuild(part);
    resolved_[part] = result;
  });
  return resolved_.at(scalar.expression());
}

Scalar ExpressionPool::rebuild(const Expression* expression) {
  if (expression->form == Expression::Form::Symbol) {
    const auto found = replacements_.find(expression);
    return found != replacements_.end() ? resolve(found->second) : Scalar(expression);
  }
  if (expression->form == Expression::Form::Operation) {
    std::array<Scalar, 3> operands;
    bool changed = false;
    for (size_t i = 0; i < expression->operands.size(); ++i) {
      operands[i] = resolve(expression->operands[i]);
      changed |= !operands[i].same(expression->operands[i]);
    }
    return changed ? apply(expression->op, operands[0], operands[1], operands[2]) : Scalar(expression);
  }
  Size total = 0;
  for (const Term& term : expression->terms) {
    Size product = term.coefficient;
    for (const Expression* factor : term.factors) product *= resolve(Size(factor));
    total += product;
  }
  return total;
}

}  // namespace weft::ir
