// The operators of the builtin classes under their names, for subclasses and for calls such as `dict.__getitem__(d, key)`.
#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

using Operators = std::initializer_list<BinaryOperator>;

std::string with_operand(const Str* name) { return name->text() + "(self, other, /)"; }

// An int leaves mixed arithmetic to the float.
bool declines(const Arguments& a) { return is_integral(a[0]) && !is_integral(a[1]); }

void add_binaries(Class* type, Operators operators) {
  for (const BinaryOperator op : operators) {
    add_method(type, with_operand(special.of(op).forward),
               [op](const Arguments& a) { return declines(a) ? Value::not_implemented() : plain_binary(op, a[0], a[1]); });
    add_method(type, with_operand(special.of(op).reflected),
               [op](const Arguments& a) { return declines(a) ? Value::not_implemented() : plain_binary(op, a[1], a[0]); });
  }
}

void add_in_place(Class* type, Operators operators) {
  for (const BinaryOperator op : operators) {
    add_method(type, with_operand(special.of(op).in_place),
               [op](const Arguments& a) { return plain_binary_in_place(op, a[0], a[1]); });
  }
}

void add_comparisons(Class* type) {
  for (size_t i = 0; i < special.comparisons.size(); ++i) {
    const auto op = static_cast<Comparison>(i);
    add_method(type, with_operand(special.of(op).name),
               [op](const Arguments& a) { return declines(a) ? Value::not_implemented() : plain_compare(op, a[0], a[1]); });
  }
}

void add_unary(Class* type, UnaryOperator op) {
  add_method(type, special.of(op).name->text() + "(self, /)", [op](const Arguments& a) { return number_unary(op, a[0]); });
}

void install_number_operators() {
  using enum BinaryOperator;
  for (Class* type : {classes.integer, classes.floating}) {
    add_binaries(type, {Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power});
    for (const UnaryOperator op : {UnaryOperator::Negate, UnaryOperator::Plus, UnaryOperator::Absolute}) add_unary(type, op);
    add_method(type, "__bool__(self, /)", [](const Arguments& a) { return compare(Comparison::NotEqual, a[0], 0); });
  }
  add_binaries(classes.integer, {ShiftLeft, ShiftRight, And, Or, Xor});
  add_unary(classes.integer, UnaryOperator::Invert);
}

void install_container_operators() {
  using enum BinaryOperator;
  for (Class* type : {classes.str, classes.bytes, classes.tuple, classes.list}) add_binaries(type, {Add, Multiply});
  for (Class* type : {classes.set, classes.frozenset}) add_binaries(type, {Or, And, Subtract, Xor});
  add_binaries(classes.dict, {Or});
  add_in_place(classes.list, {Add, Multiply});
  add_in_place(classes.set, {Or, And, Subtract, Xor});
  add_in_place(classes.dict, {Or});
}

void add_container_protocol(Class* type) {
  add_method(type, "__len__(self, /)", [](const Arguments& a) { return Value(plain_length(a[0])); });
  add_method(type, "__iter__(self, /)", [](const Arguments& a) { return plain_iterate(a[0]); });
  add_method(type, "__contains__(self, item, /)", [](const Arguments& a) { return Value(plain_contains(a[0], a[1])); });
  if (type == classes.set || type == classes.frozenset) return;
  add_method(type, "__getitem__(self, key, /)", [](const Arguments& a) { return begin_plain_get_item(a[0], a[1]); });
  if (type != classes.list && type != classes.dict) return;
  add_method(type, "__setitem__(self, key, value, /)", [](const Arguments& a) {
    plain_set_item(a[0], a[1], a[2]);
    return Value();
  });
  add_method(type, "__delitem__(self, key, /)", [](const Arguments& a) {
    plain_delete_item(a[0], a[1]);
    return Value();
  });
}

}  // namespace

void install_special_methods() {
  install_number_operators();
  install_container_operators();
  for (Class* type :
       {classes.str, classes.bytes, classes.tuple, classes.list, classes.dict, classes.set, classes.frozenset, classes.range}) {
    add_container_protocol(type);
  }
  for (Class* type : {classes.integer, classes.floating, classes.str, classes.bytes, classes.tuple, classes.frozenset,
                      classes.range, classes.slice}) {
    add_comparisons(type);
    add_method(type, "__hash__(self, /)", [](const Arguments& a) { return Value(plain_hash(a[0])); });
  }
  for (Class* type : {classes.list, classes.dict, classes.set}) {
    add_comparisons(type);
    type->set_member(special.hash, Value());
  }
}

}  // namespace weft::lang::core
