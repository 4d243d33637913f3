// Conditions, general scalar operations, and the three ways to act on what is symbolic.
#include "ir/symbolic/scalar.h"

#include <fmt/core.h>

#include <stdexcept>

#include "ir/symbolic/polynomial.h"

namespace weft::ir {
namespace {

using runtime::ScalarOp;
using runtime::ScalarSlot;

ScalarSlot slot_or_hint(const Scalar& scalar) { return scalar.is_constant() ? scalar.slot() : scalar.expression()->hint; }

ScalarSlot evaluate_or_throw(ScalarOp op, std::span<const Scalar> operands) {
  ScalarSlot slots[3] = {};
  for (size_t i = 0; i < operands.size(); ++i) slots[i] = slot_or_hint(operands[i]);
  ScalarSlot result{};
  if (!runtime::evaluate(op, slots[0], slots[1], slots[2], result)) {
    throw std::range_error(fmt::format("a number is out of range for {}", runtime::name_of(op)));
  }
  return result;
}

[[noreturn]] void refuse_data(const Expression& expression, const char* use) {
  if (expression.pool->listener != nullptr) expression.pool->listener->needs_data(use);
  throw DependsOnData{use};
}

Size resolved(const Size& size) { return size.is_constant() ? size : size.expression()->pool->resolve(size); }

bool is_operation(const Expression* expression, ScalarOp op) {
  return expression != nullptr && expression->form == Expression::Form::Operation && expression->op == op;
}

struct Signature {
  ScalarType result;
  size_t arity;
  bool can_fail;
};

Signature signature_of(ScalarOp op) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case Power: case ShiftLeft: case ShiftRight: return {ScalarType::Int, 2, true};
    case And: case Or: case Xor: return {ScalarType::Int, 2, false};
    case ToInt: return {ScalarType::Int, 1, true};
    case Equal: case FloatEqual: case FloatLess: case FloatLessEqual: return {ScalarType::Bool, 2, false};
    case FloatAdd: case FloatSubtract: case FloatMultiply: return {ScalarType::Float, 2, false};
    case FloatDivide: case FloatFloorDivide: case FloatModulo: case FloatPower: return {ScalarType::Float, 2, true};
    case RealFunction: return {ScalarType::Float, 3, true};
    case Sqrt: case Exp: case Log: case Log2: case Log10: case Sin: case Cos: return {ScalarType::Float, 1, true};
    default: return {ScalarType::Float, 1, false};
  }
  // clang-format on
}

// An operation with no algebra of its own.
Scalar apply_plainly(ScalarOp op, const Scalar& a, const Scalar& b, const Scalar& c = {}) {
  const Signature signature = signature_of(op);
  if (a.is_constant() && b.is_constant()) return {signature.result, evaluate_or_throw(op, std::array{a, b, c})};
  const Scalar result = signature.arity == 1   ? make_operation(op, signature.result, {a})
                        : signature.arity == 2 ? make_operation(op, signature.result, {a, b})
                                               : make_operation(op, signature.result, {a, b, c});
  AssumptionListener* listener = result.expression()->pool->listener;
  if (signature.can_fail && listener != nullptr) listener->may_fail(result);
  return result;
}

Scalar select_scalar(const Condition& condition, const Scalar& if_true, const Scalar& if_false) {
  if (!if_true.is_float()) return select(condition, if_true.as_size(), if_false.as_size());
  if (known(condition)) return if_true;
  return known(!condition) ? if_false : make_operation(ScalarOp::Select, ScalarType::Float, {condition, if_true, if_false});
}

// An expression that shares its parts can be exponentially long, so only so many of them are spelled.
class Speller {
 public:
  std::string spell(const Scalar& scalar) {
    if (scalar.is_constant()) return to_string(scalar);
    const Expression& expression = *scalar.expression();
    if (expression.form == Expression::Form::Symbol) return expression.name;
    if (--room_ < 0) return "...";
    if (expression.form == Expression::Form::Polynomial) return spell_polynomial(expression);
    std::string operands;
    for (const Scalar& operand : expression.operands) operands += (operands.empty() ? "" : ", ") + spell(operand);
    return fmt::format("{}({})", runtime::name_of(expression.op), operands);
  }

 private:
  std::string spell_polynomial(const Expression& polynomial) {
    std::string text;
    for (const Term& term : polynomial.terms) {
      std::string product = term.coefficient == 1 && !term.factors.empty() ? "" : std::to_string(term.coefficient);
      for (const Expression* factor : term.factors) product += (product.empty() ? "" : "*") + spell(Scalar(factor));
      text += (text.empty() ? "" : " + ") + product;
    }
    return polynomial.terms.size() > 1 ? "(" + text + ")" : text;
  }

  int room_ = 100;
};

}  // namespace

Scalar::Scalar(const Expression* expression) : type_(expression->type), expression_(expression) {}

Size Scalar::as_size() const {
  if (is_constant()) return value_.integer;
  return type_ == ScalarType::Bool ? select(Condition(expression_), 1, 0) : Size(expression_);
}

Condition Scalar::as_condition() const {
  if (is_constant()) return as_double() != 0;
  if (type_ == ScalarType::Bool) return Condition(expression_);
  return is_float() ? !apply(ScalarOp::FloatEqual, *this, 0.0).as_condition() : !equal(as_size(), 0);
}

Scalar Scalar::as_float() const { return is_float() ? *this : apply(ScalarOp::ToFloat, as_size()); }

Scalar make_operation(ScalarOp op, ScalarType type, std::initializer_list<Scalar> operands) {
  Expression operation{.form = Expression::Form::Operation, .type = type, .op = op, .operands = operands};
  ExpressionPool* pool = nullptr;
  for (const Scalar& operand : operands) {
    if (operand.is_constant()) continue;
    pool = operand.expression()->pool;
    operation.depends_on_data |= operand.expression()->depends_on_data;
  }
  if (!operation.depends_on_data) operation.hint = evaluate_or_throw(op, operation.operands);
  return pool != nullptr ? Scalar(pool->intern(std::move(operation))) : Scalar(type, operation.hint);
}

// Comparisons are kept as `variable op constant`, so that one fact has one spelling.
Condition symbolic::equal(const Size& a, const Size& b) {
  if (a.same(b)) return true;
  const Size difference = resolved(a) - resolved(b);
  const Interval range = range_of(difference);
  if (range.low > 0 || range.high < 0) return false;
  if (range.low == 0 && range.high == 0) return true;
  const SplitSize split = split_constant(difference);
  return make_operation(ScalarOp::Equal, ScalarType::Bool, {split.variable, Size(split.constant) * -split.sign}).as_condition();
}

Condition symbolic::less(const Size& a, const Size& b) {
  const Size difference = resolved(a) - resolved(b);
  const Interval range = range_of(difference);
  if (range.high < 0) return true;
  if (range.low >= 0) return false;
  const SplitSize split = split_constant(difference);
  const Size bound = split.sign > 0 ? -Size(split.constant) : Size(split.constant) + 1;
  const Condition below = make_operation(ScalarOp::Less, ScalarType::Bool, {split.variable, bound}).as_condition();
  return split.sign > 0 ? below : !below;
}

Condition symbolic::negate(const Condition& condition) {
  if (is_operation(condition.expression(), ScalarOp::Not)) return condition.expression()->operands[0].as_condition();
  return make_operation(ScalarOp::Not, ScalarType::Bool, {condition}).as_condition();
}

Condition operator&&(const Condition& a, const Condition& b) {
  if (known(!a) || known(!b)) return false;
  if (known(a)) return b;
  return known(b) ? a : make_operation(ScalarOp::And, ScalarType::Bool, {a, b}).as_condition();
}

Condition operator||(const Condition& a, const Condition& b) { return !(!a && !b); }

bool symbolic::known(const Condition& condition) {
  return condition.expression()->pool->assumed(condition.expression()).value_or(false);
}

bool symbolic::decide(const Condition& condition, const char* use) {
  const Expression* expression = condition.expression();
  if (const std::optional<bool> answer = expression->pool->assumed(expression)) return *answer;
  if (expression->depends_on_data) refuse_data(*expression, use);
  const bool holds = expression->hint.integer != 0;
  expression->pool->assume(holds ? condition : !condition);
  return holds;
}

bool symbolic::expect(const Condition& condition, bool assumption) {
  const Expression* expression = condition.expression();
  if (!expression->depends_on_data || expression->pool->assumed(expression)) return ir::decide(condition);
  expression->pool->assume(assumption ? condition : !condition);
  return assumption;
}

int64_t symbolic::specialize(const Size& size, const char* use) { return ir::specialize(Scalar(size), use).slot().integer; }

Scalar specialize(const Scalar& scalar, const char* use) {
  if (scalar.is_constant()) return scalar;
  if (scalar.type() == ScalarType::Bool) return decide(scalar.as_condition(), use);
  const std::optional<Scalar> value = hint(scalar);
  if (!value) refuse_data(*scalar.expression(), use);
  // Floats are compared by their bits, which tells the zeros apart and lets NaN match.
  decide(scalar.is_float() ? apply_plainly(ScalarOp::Equal, scalar, *value).as_condition()
                           : equal(scalar.as_size(), value->as_size()));
  return *value;
}

Scalar apply(ScalarOp op, const Scalar& a, const Scalar& b, const Scalar& c) {
  using enum ScalarOp;
  const bool on_bools = a.type() == ScalarType::Bool && b.type() == ScalarType::Bool;
  // clang-format off
  switch (op) {
    case Constant: return a;
    case Add: return a.as_size() + b.as_size();
    case Multiply: return a.as_size() * b.as_size();
    case FloorDivide: return floor_divide(a.as_size(), b.as_size());
    case Modulo: return modulo(a.as_size(), b.as_size());
    case Minimum: return min(a.as_size(), b.as_size());
    case Maximum: return max(a.as_size(), b.as_size());
    case Equal: return a.is_float() ? apply_plainly(op, a, b) : Scalar(equal(a.as_size(), b.as_size()));
    case Less: return a.as_size() < b.as_size();
    case Not: return !a.as_condition();
    case Select: return select_scalar(a.as_condition(), b, c);
    case And: return on_bools ? Scalar(a.as_condition() && b.as_condition()) : apply_plainly(op, a, b);
    case Or: return on_bools ? Scalar(a.as_condition() || b.as_condition()) : apply_plainly(op, a, b);
    case Xor: return on_bools ? Scalar(!equal(a.as_size(), b.as_size())) : apply_plainly(op, a, b);
    default: return apply_plainly(op, a, b, c);
  }
  // clang-format on
}

bool depends_on_data(const Scalar& scalar) { return !scalar.is_constant() && scalar.expression()->depends_on_data; }

std::optional<Scalar> hint(const Scalar& scalar) {
  if (depends_on_data(scalar)) return std::nullopt;
  return Scalar(scalar.type(), slot_or_hint(scalar));
}

std::string to_string(const Scalar& scalar) {
  if (scalar.is_constant()) {
    if (scalar.type() == ScalarType::Bool) return scalar.is(0) ? "False" : "True";
    return scalar.is_float() ? fmt::format("{:#}", scalar.as_double()) : std::to_string(scalar.slot().integer);
  }
  return Speller().spell(scalar);
}

std::string describe(const Size& size) { return depends_on_data(size) ? to_string(size) : std::to_string(specialize(size)); }

std::string describe(const Sizes& sizes) {
  std::string text;
  for (const Size& size : sizes) text += (text.empty() ? "" : ", ") + describe(size);
  return "[" + text + "]";
}

}  // namespace weft::ir
