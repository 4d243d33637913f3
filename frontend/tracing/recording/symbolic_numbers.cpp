#include "frontend/tracing/recording/symbolic_numbers.h"

#include <limits>
#include <map>
#include <stdexcept>

#include "frontend/tensors/tensor.h"
#include "ir/symbolic/expression.h"
#include "lang/values/plain.h"
#include "runtime/plan/real_functions.h"

namespace weft::frontend {
namespace {

using lang::BinaryOperator;
using lang::Comparison;
using lang::UnaryOperator;
using runtime::ScalarOp;

// Each partial sum is computed anew, so checking all those of a long sum would take quadratic time in every call.
constexpr size_t kMostCheckedTerms = 16;

// The interpreter raises where an int overflows, whether or not anything uses it.
void require_fits(const Scalar& result) {
  if (result.is_constant() || result.type() != ir::ScalarType::Int) return;
  const ir::Expression& expression = *result.expression();
  if (expression.form == ir::Expression::Form::Symbol || expression.terms.size() > kMostCheckedTerms) return;
  const ir::Interval range = expression.pool->range_of(result.as_size());
  const ir::Interval whole;
  if (range.low > whole.low && range.high < whole.high) return;
  if (expression.pool->listener != nullptr) expression.pool->listener->may_fail(result);
}

// Unbound where `compute` fails on this call's numbers. The plain operation then raises Python's own error.
template <class Compute>
Value attempt(Compute compute) {
  try {
    const std::optional<Scalar> result = compute();
    if (!result) return Value::unbound();
    require_fits(*result);
    return to_value(*result);
  } catch (const std::range_error&) {
    return Value::unbound();
  } catch (const std::overflow_error&) {
    return Value::unbound();
  }
}

Scalar absolute(const Scalar& x) {
  return x.is_float() ? ir::apply(ScalarOp::FloatAbsolute, x) : Scalar(ir::max(x.as_size(), -x.as_size()));
}

Scalar unary(UnaryOperator op, const Scalar& x) {
  // clang-format off
  switch (op) {
    case UnaryOperator::Negate: return x.is_float() ? ir::apply(ScalarOp::FloatNegate, x) : Scalar(-x.as_size());
    case UnaryOperator::Plus: return x.is_float() ? x : Scalar(x.as_size());
    case UnaryOperator::Invert: return -x.as_size() - 1;
    case UnaryOperator::Absolute: return absolute(x);
    case UnaryOperator::Not: return !x.as_condition();
  }
  // clang-format on
  __builtin_unreachable();
}

Scalar float_binary(BinaryOperator op, const Scalar& a, const Scalar& b) {
  static const std::map<BinaryOperator, ScalarOp> kOps{
      {BinaryOperator::Add, ScalarOp::FloatAdd},
      {BinaryOperator::Subtract, ScalarOp::FloatSubtract},
      {BinaryOperator::Multiply, ScalarOp::FloatMultiply},
      {BinaryOperator::Divide, ScalarOp::FloatDivide},
      {BinaryOperator::FloorDivide, ScalarOp::FloatFloorDivide},
      {BinaryOperator::Modulo, ScalarOp::FloatModulo},
      {BinaryOperator::Power, ScalarOp::FloatPower},
  };
  return ir::apply(kOps.at(op), a.as_float(), b.as_float());
}

Scalar bitwise(ScalarOp op, const Scalar& a, const Scalar& b) {
  const bool on_bools = a.type() == ir::ScalarType::Bool && b.type() == ir::ScalarType::Bool;
  return on_bools ? ir::apply(op, a, b) : ir::apply(op, a.as_size(), b.as_size());
}

Scalar binary(BinaryOperator op, const Scalar& a, const Scalar& b) {
  if (a.is_float() || b.is_float()) return float_binary(op, a, b);
  const Size x = a.as_size();
  const Size y = b.as_size();
  // clang-format off
  switch (op) {
    case BinaryOperator::Add: return x + y;
    case BinaryOperator::Subtract: return x - y;
    case BinaryOperator::Multiply: return x * y;
    case BinaryOperator::FloorDivide: return ir::floor_divide(x, y);
    case BinaryOperator::Modulo: return ir::modulo(x, y);
    case BinaryOperator::Power: return ir::expect(y >= 0) ? ir::apply(ScalarOp::Power, x, y) : float_binary(op, a, b);
    case BinaryOperator::ShiftLeft: return ir::apply(ScalarOp::ShiftLeft, x, y);
    case BinaryOperator::ShiftRight: return ir::apply(ScalarOp::ShiftRight, x, y);
    case BinaryOperator::And: return bitwise(ScalarOp::And, a, b);
    case BinaryOperator::Or: return bitwise(ScalarOp::Or, a, b);
    case BinaryOperator::Xor: return bitwise(ScalarOp::Xor, a, b);
    default: return float_binary(op, a, b);
  }
  // clang-format on
}

Condition compare(Comparison op, const Scalar& a, const Scalar& b) {
  if (op == Comparison::NotEqual) return !compare(Comparison::Equal, a, b);
  if (op == Comparison::Greater) return compare(Comparison::Less, b, a);
  if (op == Comparison::GreaterEqual) return compare(Comparison::LessEqual, b, a);
  if (!a.is_float() && !b.is_float()) {
    if (op == Comparison::Equal) return equal(a.as_size(), b.as_size());
    return op == Comparison::Less ? a.as_size() < b.as_size() : a.as_size() <= b.as_size();
  }
  const ScalarOp order = op == Comparison::Less ? ScalarOp::FloatLess : ScalarOp::FloatLessEqual;
  return ir::apply(op == Comparison::Equal ? ScalarOp::FloatEqual : order, a.as_float(), b.as_float()).as_condition();
}

std::optional<Scalar> apply_rare(std::string_view function, size_t count, const Scalar& a, const Scalar& b) {
  const std::optional<int64_t> number = runtime::find_real_function(function, count);
  if (!number) return std::nullopt;
  return ir::apply(ScalarOp::RealFunction, a.as_float(), b.as_float(), *number);
}

std::optional<Scalar> round_to_digits(const Scalar& x, const Scalar& digits) {
  if (!ir::known(digits.as_size() >= 0)) return std::nullopt;
  return x.is_float() ? apply_rare("round", 2, x, digits) : Scalar(x.as_size());
}

std::optional<Scalar> apply_to_one(std::string_view function, const Scalar& x) {
  static const std::map<std::string_view, ScalarOp> kRealFunctions{
      {"fabs", ScalarOp::FloatAbsolute}, {"sqrt", ScalarOp::Sqrt},      {"exp", ScalarOp::Exp}, {"log", ScalarOp::Log},
      {"log2", ScalarOp::Log2},          {"log10", ScalarOp::Log10},    {"sin", ScalarOp::Sin}, {"cos", ScalarOp::Cos},
      {"tanh", ScalarOp::Tanh},          {"float", ScalarOp::Constant},
  };
  static const std::map<std::string_view, ScalarOp> kRoundings{
      {"int", ScalarOp::Constant}, {"trunc", ScalarOp::Constant}, {"floor", ScalarOp::Floor},
      {"ceil", ScalarOp::Ceil},    {"round", ScalarOp::Round},
  };
  if (const auto real = kRealFunctions.find(function); real != kRealFunctions.end()) return ir::apply(real->second, x.as_float());
  if (const auto rounding = kRoundings.find(function); rounding != kRoundings.end()) {
    return x.is_float() ? ir::apply(ScalarOp::ToInt, ir::apply(rounding->second, x)) : Scalar(x.as_size());
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (function == "isnan") return compare(Comparison::NotEqual, x, x);
  if (function == "isinf") return compare(Comparison::Equal, absolute(x.as_float()), kInfinity);
  if (function == "isfinite") return compare(Comparison::Less, absolute(x.as_float()), kInfinity);
  return apply_rare(function, 1, x, 0.0);
}

std::optional<Scalar> apply_to_two(std::string_view function, const Scalar& a, const Scalar& b) {
  if (function == "pow") return float_binary(BinaryOperator::Power, a, b);
  if (function == "round") return round_to_digits(a, b);
  if (function != "min" && function != "max") return apply_rare(function, 2, a, b);
  // Between an int and a float, even the class of the result depends on which is larger.
  if (a.type() != b.type() || a.type() == ir::ScalarType::Bool) return std::nullopt;
  if (!a.is_float()) return function == "min" ? ir::min(a.as_size(), b.as_size()) : ir::max(a.as_size(), b.as_size());
  return ir::apply(ScalarOp::Select, compare(function == "min" ? Comparison::Less : Comparison::Greater, b, a), b, a);
}

}  // namespace

Value symbolic_unary(UnaryOperator op, const Value& operand) {
  const Value result = attempt([&] { return unary(op, to_scalar(operand)); });
  return result.is_unbound() ? lang::number_unary(op, lang::concrete(operand)) : result;
}

Value symbolic_binary(BinaryOperator op, const Value& left, const Value& right) {
  const Scalar a = to_scalar(left);
  const Scalar b = to_scalar(right);
  const bool divides = op == BinaryOperator::Divide || op == BinaryOperator::FloorDivide || op == BinaryOperator::Modulo;
  if (divides && !ir::expect(b.as_condition()))
    return lang::number_binary(op, a.is_float() ? Value(1.0) : Value(1), lang::concrete(right));
  const Value result = attempt([&] { return binary(op, a, b); });
  return result.is_unbound() ? lang::number_binary(op, lang::concrete(left), lang::concrete(right)) : result;
}

Value symbolic_compare(Comparison op, const Value& left, const Value& right) {
  const Value result = attempt([&] { return Scalar(compare(op, to_scalar(left), to_scalar(right))); });
  return result.is_unbound() ? lang::number_compare(op, lang::concrete(left), lang::concrete(right)) : result;
}

Value symbolic_apply(std::string_view function, std::span<const Value> arguments) {
  return attempt([&]() -> std::optional<Scalar> {
    if (arguments.size() == 1) return apply_to_one(function, to_scalar(arguments[0]));
    if (arguments.size() == 2) return apply_to_two(function, to_scalar(arguments[0]), to_scalar(arguments[1]));
    return std::nullopt;
  });
}

}  // namespace weft::frontend
