#include "lang/vm/operator_frames.h"

#include <algorithm>

#include "lang/values/plain.h"
#include "lang/values/special_names.h"
#include "lang/vm/calls.h"
#include "lang/vm/prelude.h"

namespace weft::lang {
namespace {

// None where there is none.
Value method_of(const Value& operand, Str* name) {
  const Value* method = operand.is_number() ? nullptr : type_of(operand)->lookup(name);
  return method != nullptr ? *method : Value();
}

// The library's operators do not break a graph, and need not pay for the twin.
bool is_scripted(const Value& method) { return method.is<Function>() && !code_of(method.as<Function>()).is_library; }

bool takes_self(const Value& method) {
  return method.is_none() || method.is<Function>() || (method.is<Native>() && method.as<Native>().is_method());
}

// Containers and texts have rules of their own, and so has a subclass on the right.
bool asks_left_then_right(const Value& left, const Value& right) {
  if ((is_plain(left) && !left.is_number()) || (is_plain(right) && !right.is_number())) return false;
  return type_of(left) == type_of(right) || !is_instance(right, type_of(left));
}

Value* start_in_place_of(Value* first, Value* top) {
  release_range(first, top);
  return start_tail_call(first, OnReturn::Push);
}

}  // namespace

Value* start_unary_method(Value* top, const Instruction& instruction) {
  const auto op = static_cast<UnaryOperator>(instruction.variant);
  const Value method = op == UnaryOperator::Not ? Value() : method_of(top[-1], special.of(op).name);
  if (!is_scripted(method)) return nullptr;
  tail_call(method, {top[-1]});
  return start_in_place_of(top - 1, top);
}

Value* start_binary_method(Value* top, const Instruction& instruction) {
  const Value& left = top[-2];
  const Value& right = top[-1];
  if ((!left.is<Instance>() && !right.is<Instance>()) || !asks_left_then_right(left, right)) return nullptr;
  const auto op = static_cast<BinaryOperator>(instruction.variant);
  const BinaryMethodNames& names = special.of(op);
  const bool in_place = instruction.count != 0;
  const std::array methods{in_place ? method_of(left, names.in_place) : Value(), method_of(left, names.forward),
                           type_of(left) != type_of(right) ? method_of(right, names.reflected) : Value()};
  if (std::ranges::none_of(methods, is_scripted) || !std::ranges::all_of(methods, takes_self)) return nullptr;
  const char* suffix = op == BinaryOperator::Power ? " or pow()" : "";
  const Value symbol = make_str(fmt::format("{}{}", names.symbol, in_place ? "=" : suffix));
  tail_call_prelude("binary_by_methods", {left, right, methods[0], methods[1], methods[2], symbol});
  return start_in_place_of(top - 2, top);
}

}  // namespace weft::lang
