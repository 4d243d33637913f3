// The constructors and methods of `set` and `frozenset`.
#include "lang/builtins/core/parts.h"
#include "lang/vm/prelude.h"

namespace weft::lang::core {
namespace {

Ref<Set> copy_of(const Value& set) { return make_set(set, set.object()->type()); }

// `operands` is the one operand of Xor, or a tuple of them for the other operators.
void apply_all(BinaryOperator op, Set& target, const Value& operands) {
  const std::span<const Value> each = op == BinaryOperator::Xor ? std::span(&operands, 1) : operands.as<Tuple>().items();
  for (const Value& operand : each) update_set(op, target, operand);
}

void add_combination(BinaryOperator op, const std::string& name, const std::string& in_place_name) {
  const char* parameters = op == BinaryOperator::Xor ? "(self, other, /)" : "(self, /, *others)";
  for (Class* type : {classes.set, classes.frozenset}) {
    add_method(type, name + parameters, [op](const Arguments& a) {
      const Ref<Set> result = copy_of(a[0]);
      apply_all(op, *result, a[1]);
      return Value(result);
    });
  }
  add_method(classes.set, in_place_name + parameters, [op](const Arguments& a) {
    apply_all(op, a[0].as<Set>(), a[1]);
    return Value();
  });
}

Value is_disjoint(const Arguments& a) {
  for (const Value& item : collect(a[1])) {
    if (a[0].as<Set>().find(item) != nullptr) return false;
  }
  return true;
}

void add_shared_methods(Class* type) {
  add_constructor(type, type->name + "(cls, iterable=(), /)", [type](const Arguments& a) {
    return draining_needs_frames(a[1]) ? tail_call_prelude("call_on_list", {type, a[1]}) : Value(make_set(a[1], type));
  });
  add_method(type, "copy(self, /)", [](const Arguments& a) { return Value(copy_of(a[0])); });
  add_method(type, "issubset(self, other, /)",
             [](const Arguments& a) { return Value(is_subset(a[0].as<Set>(), *make_set(a[1]))); });
  add_method(type, "issuperset(self, other, /)",
             [](const Arguments& a) { return Value(is_subset(*make_set(a[1]), a[0].as<Set>())); });
  add_method(type, "isdisjoint(self, other, /)", is_disjoint);
}

Value pop_first(const Arguments& a) {
  auto& set = a[0].as<Set>();
  if (set.size() == 0) raise(Error::KeyError, "pop from an empty set");
  Value item = set.entries().front().key;
  set.erase(item);
  return item;
}

void add_mutators() {
  Class* type = classes.set;
  add_method(type, "add(self, item, /)", [](const Arguments& a) {
    a[0].as<Set>().add(a[1]);
    return Value();
  });
  add_method(type, "discard(self, item, /)", [](const Arguments& a) {
    a[0].as<Set>().erase(a[1]);
    return Value();
  });
  add_method(type, "remove(self, item, /)", [](const Arguments& a) {
    if (!a[0].as<Set>().erase(a[1])) raise_key_error(a[1]);
    return Value();
  });
  add_method(type, "clear(self, /)", [](const Arguments& a) {
    a[0].as<Set>().clear();
    return Value();
  });
  add_method(type, "pop(self, /)", pop_first);
}

}  // namespace

void install_sets() {
  add_shared_methods(classes.set);
  add_shared_methods(classes.frozenset);
  add_mutators();
  add_combination(BinaryOperator::Or, "union", "update");
  add_combination(BinaryOperator::And, "intersection", "intersection_update");
  add_combination(BinaryOperator::Subtract, "difference", "difference_update");
  add_combination(BinaryOperator::Xor, "symmetric_difference", "symmetric_difference_update");
}

}  // namespace weft::lang::core
