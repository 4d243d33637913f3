#include "lang/bytecode/folding.h"

#include "lang/values/operators.h"

namespace weft::lang {
namespace {

using Wide = __int128;

constexpr int kWideBits = 128;

std::optional<Wide> times_power(Wide factor, Wide base, Wide exponent) {
  if (exponent < 0 || exponent >= kWideBits) return std::nullopt;
  for (; exponent > 0; --exponent) {
    if (__builtin_mul_overflow(factor, base, &factor)) return std::nullopt;
  }
  return factor;
}

std::optional<Wide> combine(BinaryOperator op, Wide left, Wide right) {
  Wide result = 0;
  switch (op) {
    case BinaryOperator::Add:
      return __builtin_add_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case BinaryOperator::Subtract:
      return __builtin_sub_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case BinaryOperator::Multiply:
      return times_power(left, right, 1);
    case BinaryOperator::Power:
      return times_power(1, left, right);
    case BinaryOperator::ShiftLeft:
      return times_power(left, 2, right);
    default:
      return std::nullopt;
  }
}

std::optional<Wide> fold(const Tree& tree, const Node& node) {
  if (node.kind == NodeKind::Constant && tree.constants[node.index].is_int()) return tree.constants[node.index].as_int();
  if (node.kind == NodeKind::Unary && static_cast<UnaryOperator>(node.variant) == UnaryOperator::Negate) {
    const std::optional<Wide> operand = fold(tree, node[0]);
    return operand ? combine(BinaryOperator::Subtract, 0, *operand) : std::nullopt;
  }
  if (node.kind != NodeKind::Binary) return std::nullopt;
  const std::optional<Wide> right = fold(tree, node[1]);
  const std::optional<Wide> left = right ? fold(tree, node[0]) : std::nullopt;
  return left && right ? combine(static_cast<BinaryOperator>(node.variant), *left, *right) : std::nullopt;
}

}  // namespace

std::optional<int64_t> folded_integer(const Tree& tree, const Node& node) {
  const std::optional<Wide> value = fold(tree, node);
  if (!value || *value < INT64_MIN || *value > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*value);
}

}  // namespace weft::lang
