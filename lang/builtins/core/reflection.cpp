// The builtins that ask about any object: its class, attributes, length, hash and identity.
#include <algorithm>

#include "lang/builtins/core/parts.h"
#include "lang/vm/stack.h"

namespace weft::lang::core {
namespace {

bool derives_from_any(Class* type, const Value& wanted, const char* function) {
  if (wanted.is<Class>()) return type->derives_from(&wanted.as<Class>());
  if (!wanted.is<Tuple>()) {
    // The names of `typing` and `collections.abc` answer for themselves.
    const Value hook = find_special(wanted, intern("__subclasscheck__"));
    if (hook.is_unbound()) raise(Error::TypeError, "{}() arg 2 must be a type, a tuple of types, or a union", function);
    return truth(call_special(hook, {wanted, type}));
  }
  const RecursionGuard guard;
  const std::span<const Value> choices = wanted.as<Tuple>().items();
  return std::any_of(choices.begin(), choices.end(),
                     [&](const Value& choice) { return derives_from_any(type, choice, function); });
}

// A native class may claim an object of another class, where Python's would do so through a metaclass.
bool is_claimed(const Value& object, Class& type) {
  static Str* const name = intern("__counts_as_instance__");
  const Value* hook = type.native && !type.sealed ? type.lookup(name) : nullptr;
  return hook != nullptr && truth(call(*hook, {object}));
}

bool is_instance_of_any(const Value& object, const Value& wanted) {
  if (auto* type = wanted.as_if<Class>()) return is_instance(object, type) || is_claimed(object, *type);
  if (const auto* choices = wanted.as_if<Tuple>()) {
    const RecursionGuard guard;
    return std::ranges::any_of(choices->items(), [&](const Value& choice) { return is_instance_of_any(object, choice); });
  }
  const Value hook = find_special(wanted, intern("__instancecheck__"));
  return hook.is_unbound() ? derives_from_any(type_of(object), wanted, "isinstance")
                           : truth(call_special(hook, {wanted, object}));
}

Value read_attribute(const Arguments& a) {
  if (a[2].is_unbound()) return begin_get_attribute(a[0], name_argument(a, 1));
  Value value = find_attribute(a[0], name_argument(a, 1));
  return value.is_unbound() ? a[2] : value;
}

Value list_attribute_names(const Value& object) {
  const Ref<Set> names = make<Set>();
  if (Dict* attributes = own_attributes(object)) update_set(BinaryOperator::Or, *names, attributes);
  if (!object.is<Module>()) {
    for (Class* type = object.is<Class>() ? &object.as<Class>() : type_of(object); type != nullptr; type = type->base()) {
      update_set(BinaryOperator::Or, *names, &type->members());
    }
  }
  return make_list(collect(names));
}

// Variables have a table only at the top level of a module. `function` is the builtin that asks for it.
Value local_variables(std::string_view function) {
  if (call_stack.top->code->name != intern("<module>")) {
    raise(Error::NotImplementedError, "{}() of a function's or a class's own variables is not supported", function);
  }
  return call_stack.top->globals;
}

Value directory(const Arguments& a) {
  if (a[0].is_unbound()) return make_list(sort_values(collect(local_variables("dir")), Value(), false));
  const Value hook = find_special(a[0], intern("__dir__"));
  return make_list(
      sort_values(collect(hook.is_unbound() ? list_attribute_names(a[0]) : call_special(hook, {a[0]})), Value(), false));
}

Value variables(const Arguments& a) {
  static Str* const name = intern("__dict__");
  if (a[0].is_unbound()) return local_variables("vars");
  Value table = find_attribute(a[0], name);
  if (table.is_unbound()) raise(Error::TypeError, "vars() argument must have __dict__ attribute");
  return table;
}

Value identity(const Arguments& a) {
  if (active_recorder != nullptr && a[0].is_object()) return active_recorder->apply("id", {&a[0], 1});
  return a[0].is_object() ? a[0].bits() : a[0].bits() * 16 + static_cast<uint64_t>(a[0].tag());
}

}  // namespace

void install_reflection(Module& builtins) {
  add_function(builtins, "isinstance(object, types, /)",
               [](const Arguments& a) { return Value(is_instance_of_any(a[0], a[1])); });
  add_function(builtins, "issubclass(type, types, /)", [](const Arguments& a) {
    if (!a[0].is<Class>()) raise(Error::TypeError, "issubclass() arg 1 must be a class");
    return Value(derives_from_any(&a[0].as<Class>(), a[1], "issubclass"));
  });
  add_function(builtins, "getattr(object, name, default=?, /)", read_attribute);
  add_function(builtins, "hasattr(object, name, /)",
               [](const Arguments& a) { return Value(!find_attribute(a[0], name_argument(a, 1)).is_unbound()); });
  add_function(builtins, "setattr(object, name, value, /)",
               [](const Arguments& a) { return begin_set_attribute(a[0], name_argument(a, 1), a[2]); });
  add_function(builtins, "delattr(object, name, /)", [](const Arguments& a) {
    delete_attribute(a[0], name_argument(a, 1));
    return Value();
  });
  add_function(builtins, "dir(object=?, /)", directory);
  add_method(classes.object, "__dir__(self, /)", [](const Arguments& a) { return list_attribute_names(a[0]); });
  add_function(builtins, "vars(object=?, /)", variables);
  add_function(builtins, "globals()", [](const Arguments&) { return Value(call_stack.top->globals); });
  add_function(builtins, "locals()", [](const Arguments&) { return local_variables("locals"); });
  add_function(builtins, "callable(object, /)", [](const Arguments& a) { return Value(is_callable(a[0])); });
  add_function(builtins, "len(object, /)", [](const Arguments& a) { return length_value(a[0]); });
  add_function(builtins, "hash(object, /)", [](const Arguments& a) { return Value(hash(a[0])); });
  add_function(builtins, "id(object, /)", identity);
}

}  // namespace weft::lang::core
