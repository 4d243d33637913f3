// The instructions for operators and branches. Plain numbers are handled here, and all else goes to protocols.h.
#pragma once

#include "lang/values/protocols.h"
#include "lang/vm/operations.h"
#include "lang/vm/operator_frames.h"
#include "lang/vm/registers.h"

namespace weft::lang {

// Whether a double holds the int exactly.
WEFT_INLINE bool is_exact(int64_t number) { return static_cast<uint64_t>(number) + (uint64_t{1} << 53) <= uint64_t{1} << 54; }

WEFT_INLINE bool read_double(const Value& value, double& number) {
  number = value.is_float() ? value.as_float() : static_cast<double>(value.as_int());
  return value.is_float() || (value.is_int() && is_exact(value.as_int()));
}

// False for what is rare or an error.
template <BinaryOperator kOperator>
WEFT_INLINE bool combine_ints(int64_t left, int64_t right, int64_t& result) {
  if constexpr (kOperator == BinaryOperator::Add) return !__builtin_add_overflow(left, right, &result);
  if constexpr (kOperator == BinaryOperator::Subtract) return !__builtin_sub_overflow(left, right, &result);
  if constexpr (kOperator == BinaryOperator::Multiply) return !__builtin_mul_overflow(left, right, &result);
  if (left < 0 || right <= 0) return false;
  result = kOperator == BinaryOperator::Modulo ? left % right : left / right;
  return true;
}

template <BinaryOperator kOperator>
WEFT_INLINE bool combine_doubles(double left, double right, double& result) {
  if constexpr (kOperator == BinaryOperator::Add) result = left + right;
  if constexpr (kOperator == BinaryOperator::Subtract) result = left - right;
  if constexpr (kOperator == BinaryOperator::Multiply) result = left * right;
  if constexpr (kOperator == BinaryOperator::Divide) return right != 0 && (result = left / right, true);
  return kOperator <= BinaryOperator::Multiply;
}

WEFT_HANDLER(Binary) {
  if (Value* top = call_stack.counts_steps ? start_binary_method(vm.top, it) : nullptr) return vm.resume(top);
  vm.top = apply_binary(vm.top, it);
}

template <BinaryOperator kOperator>
WEFT_INLINE void arithmetic(Registers& vm, const Instruction& it) {
  const Value& left = vm.top[-2];
  const Value& right = vm.top[-1];
  if (kOperator != BinaryOperator::Divide && left.is_int() && right.is_int()) [[likely]] {
    if (int64_t result = 0; combine_ints<kOperator>(left.as_int(), right.as_int(), result)) [[likely]] {
      return put(--vm.top - 1, result);
    }
  } else if (double a = 0, b = 0, result = 0;
             read_double(left, a) && read_double(right, b) && combine_doubles<kOperator>(a, b, result)) {
    return put(--vm.top - 1, result);
  }
  execute_Binary(vm, it);
}

WEFT_HANDLER(Add) { arithmetic<BinaryOperator::Add>(vm, it); }
WEFT_HANDLER(Subtract) { arithmetic<BinaryOperator::Subtract>(vm, it); }
WEFT_HANDLER(Multiply) { arithmetic<BinaryOperator::Multiply>(vm, it); }
WEFT_HANDLER(Divide) { arithmetic<BinaryOperator::Divide>(vm, it); }
WEFT_HANDLER(FloorDivide) { arithmetic<BinaryOperator::FloorDivide>(vm, it); }
WEFT_HANDLER(Modulo) { arithmetic<BinaryOperator::Modulo>(vm, it); }

WEFT_HANDLER(Unary) {
  if (Value* top = call_stack.counts_steps ? start_unary_method(vm.top, it) : nullptr) return vm.resume(top);
  vm.replace(1, unary(static_cast<UnaryOperator>(it.variant), vm.top[-1]));
}

// Without a branch on the comparison. Each has four bits, which say whether it holds for unordered, less, equal and greater.
template <class Number>
WEFT_INLINE bool holds(uint8_t comparison, Number left, Number right) {
  constexpr uint32_t kOutcomes = 0b1100'1000'0110'0010'1011'0100;
  const int order = (left < right ? 1 : 0) + (left == right ? 2 : 0) + (left > right ? 3 : 0);
  return ((kOutcomes >> (4 * comparison + order)) & 1) != 0;
}

WEFT_INLINE bool compare_numbers(const Registers& vm, const Instruction& it, bool& outcome) {
  const Value& left = vm.top[-2];
  const Value& right = vm.top[-1];
  if (left.is_int() && right.is_int()) [[likely]] {
    outcome = holds(it.variant, left.as_int(), right.as_int());
    return true;
  }
  double a = 0;
  double b = 0;
  return read_double(left, a) && read_double(right, b) && (outcome = holds(it.variant, a, b), true);
}

WEFT_HANDLER(Compare) {
  if (bool outcome = false; compare_numbers(vm, it, outcome)) return put(--vm.top - 1, outcome);
  vm.replace(2, compare(static_cast<Comparison>(it.variant), vm.top[-2], vm.top[-1]));
}

WEFT_HANDLER(Is) {
  const Value& left = vm.top[-2];
  const Value& right = vm.top[-1];
  const bool same = left.is_symbolic() || right.is_symbolic() ? identical(left, right) : left.same_bits(right);
  vm.replace(2, same != (it.variant != 0));
}

WEFT_HANDLER(In) { vm.replace(2, contains(vm.top[-1], vm.top[-2]) != (it.variant != 0)); }

WEFT_INLINE bool pop_truth(Registers& vm) {
  const Value& value = vm.top[-1];
  if (value.tag() <= Tag::Int && (value.tag() >= Tag::Bool || value.is_none())) [[likely]] {
    return (--vm.top)->bits() != 0;
  }
  const bool result = truth(value);
  vm.drop();
  return result;
}

WEFT_HANDLER(JumpIfTrue) {
  if (pop_truth(vm)) vm.jump(it);
}

WEFT_HANDLER(JumpIfFalse) {
  if (!pop_truth(vm)) vm.jump(it);
}

WEFT_HANDLER(CompareAndJump) {
  bool outcome = false;
  if (compare_numbers(vm, it, outcome)) [[likely]] {
    vm.top -= 2;
  } else {
    vm.replace(2, compare(static_cast<Comparison>(it.variant), vm.top[-2], vm.top[-1]));
    outcome = pop_truth(vm);
  }
  if (outcome == (it.count != 0)) vm.jump(it);
}

}  // namespace weft::lang
