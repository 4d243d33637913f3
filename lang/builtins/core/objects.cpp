// The members of `object` and `type`, and of the classes of modules, natives and bound methods.
#include "lang/builtins/core/parts.h"
#include "lang/values/function.h"
#include "lang/vm/class_building.h"

namespace weft::lang::core {
namespace {

Value itself(const Value& self) { return self; }

bool overrides(Class* type, Str* name) { return !type->lookup(name)->same_bits(*classes.object->lookup(name)); }

// Of `__new__` and `__init__`, the one that a class leaves alone accepts the arguments that the other takes.
void check_no_arguments(const Arguments& a, Class* type, Str* self_name, Str* partner_name) {
  if (a[1].as<Tuple>().size() == 0 && a[2].as<Dict>().size() == 0) return;
  if (overrides(type, self_name)) raise(Error::TypeError, "object.{}() takes exactly one argument", self_name->text());
  if (!overrides(type, partner_name)) raise(Error::TypeError, "{}() takes no arguments", type->name);
}

// The methods of a native class rely on their own layout, so an Instance cannot stand in for one.
bool has_instance_layout(Class* type) {
  for (; type != classes.object; type = type->base()) {
    if (!type->native) continue;
    const bool is_open = type->subclassing != Class::Subclassing::Refused && type->attribute_field == Instance::kAttributes;
    if (!is_open || overrides(type, special.create)) return false;
  }
  return true;
}

Value new_object(const Arguments& a) {
  Class* type = class_to_make(a[0], classes.object);
  if (!has_instance_layout(type)) raise(Error::TypeError, "cannot create '{}' instances", type->name);
  check_no_arguments(a, type, special.create, special.init);
  return make_record<Instance>(type, type != classes.object ? make<Dict>() : nullptr);
}

Value attribute_table(const Value& self) {
  Dict* attributes = ensure_own_attributes(self);
  if (attributes == nullptr) raise(Error::AttributeError, "'{}' object has no attribute '__dict__'", type_name(self));
  return attributes;
}

void replace_attribute_table(const Value& self, const Value& table) {
  attribute_table(self);
  if (!self.object()->is_record()) raise(Error::AttributeError, "the __dict__ of a '{}' object is read-only", type_name(self));
  if (!table.is<Dict>()) raise(Error::TypeError, "__dict__ must be set to a dictionary, not a '{}'", type_name(table));
  self.as<Record>().set(static_cast<uint32_t>(type_of(self)->attribute_field), table);
}

void install_object_comparisons() {
  for (const MethodName& comparison : special.comparisons) {
    add_method(classes.object, comparison.name->text() + "(self, other, /)",
               [](const Arguments&) { return Value::not_implemented(); });
  }
  add_method(classes.object, "__eq__(self, other, /)",
             [](const Arguments& a) { return a[0].same_bits(a[1]) ? Value(true) : Value::not_implemented(); });
  add_method(classes.object, "__ne__(self, other, /)", [](const Arguments& a) {
    const Value same = call_special(Value(*type_of(a[0])->lookup(special.of(Comparison::Equal).name)), {a[0], a[1]});
    return same.is_not_implemented() ? same : Value(!truth(same));
  });
  add_method(classes.object, "__hash__(self, /)", [](const Arguments& a) { return Value(identity_hash(a[0])); });
}

void install_object() {
  Class* object = classes.object;
  object->set_member(special.doc, Value());
  add_constructor(object, "__new__(cls, /, *rest, **named)", new_object);
  add_method(object, "__init__(self, /, *rest, **named)", [](const Arguments& a) {
    check_no_arguments(a, type_of(a[0]), special.init, special.create);
    return Value();
  });
  add_class_method(object, "__init_subclass__(cls, /)", [](const Arguments&) { return Value(); });
  add_method(object, "__getattribute__(self, name, /)",
             [](const Arguments& a) { return begin_plain_get_attribute(a[0], name_argument(a, 1)); });
  add_method(object, "__setattr__(self, name, value, /)",
             [](const Arguments& a) { return begin_plain_set_attribute(a[0], name_argument(a, 1), a[2]); });
  add_method(object, "__delattr__(self, name, /)",
             [](const Arguments& a) { return begin_plain_set_attribute(a[0], name_argument(a, 1), Value::unbound()); });
  define_property(
      *object, "__class__", [](const Value& self) { return Value(type_of(self)); },
      [](const Value&, const Value&) { raise(Error::NotImplementedError, "assigning to __class__ is not supported"); });
  define_property(*object, "__dict__", attribute_table, replace_attribute_table);
  install_object_comparisons();
}

void add_class_text(std::string_view name, std::string Class::* text) {
  define_property(
      *classes.type, name, [text](const Value& self) { return make_str(self.as<Class>().*text); },
      [text](const Value& self, const Value& value) {
        if (!value.is<Str>()) raise(Error::TypeError, "the name of a class must be a str, not {}", type_name(value));
        // A name is not in a table that a trace could undo.
        if (self.object()->watched()) active_recorder->break_for_effect("renaming a class");
        self.as<Class>().*text = value.as<Str>().text();
      });
}

// Unlike other members, these are not inherited.
void add_own_member(Str* name, const Value& fallback) {
  define_property(
      *classes.type, name->text(),
      [name, fallback](const Value& self) {
        const Value* member = self.as<Class>().members().find_name(name);
        return member != nullptr && !has_exact_type(*member, classes.property) ? *member : fallback;
      },
      [name](const Value& self, const Value& value) { self.as<Class>().set_member(name, value); });
}

std::vector<Value> ancestry(const Value& self) {
  std::vector<Value> types;
  for (Class* type = &self.as<Class>(); type != nullptr; type = type->base()) types.emplace_back(type);
  return types;
}

// `int | None` is a tuple of its classes, which `isinstance` accepts.
constinit Class* union_class = nullptr;

Value unite_classes(const Value& left, const Value& right) {
  std::vector<Value> members;
  for (const Value* side : {&left, &right}) {
    if (has_exact_type(*side, union_class)) {
      members.insert(members.end(), side->as<Tuple>().items().begin(), side->as<Tuple>().items().end());
    } else if (side->is<Class>() || side->is_none()) {
      members.push_back(side->is_none() ? Value(classes.none) : *side);
    } else {
      return Value::not_implemented();
    }
  }
  return Tuple::of(members, union_class);
}

Value new_type(const Arguments& a) {
  if (a[2].is_unbound()) return type_of(a[1]);
  if (a[3].is_unbound()) raise(Error::TypeError, "type() takes 1 or 3 arguments");
  if (!a[2].is<Tuple>()) a.reject(2, "tuple");
  if (!a[3].is<Dict>()) a.reject(3, "dict");
  return finish_class_statement(*name_argument(a, 1), a[2], Value(), a[3].as<Dict>());
}

void install_type() {
  Class* type = classes.type;
  add_constructor(type, "type(cls, object, bases=?, members=?, /)", new_type);
  add_class_text("__name__", &Class::name);
  add_class_text("__qualname__", &Class::qualified_name);
  add_own_member(special.doc, Value());
  add_own_member(special.module, intern("builtins"));
  define_property(*type, "__dict__", [](const Value& self) {
    const Ref<Dict> copy = make<Dict>();
    copy_entries(*copy, self.as<Class>().members());
    return Value(copy);
  });
  define_property(*type, "__base__", [](const Value& self) { return Value(self.as<Class>().base()); });
  define_property(*type, "__bases__", [](const Value& self) {
    Class* base = self.as<Class>().base();
    return base != nullptr ? tuple_of({base}) : tuple_of({});
  });
  define_property(*type, "__mro__", [](const Value& self) { return Value(Tuple::of(ancestry(self))); });
  add_method(type, "mro(self, /)", [](const Arguments& a) { return make_list(ancestry(a[0])); });
  union_class = define_sealed_class("UnionType", classes.tuple);
  for (Class* operand : {type, union_class}) {
    add_method(operand, "__or__(self, other, /)", [](const Arguments& a) { return unite_classes(a[0], a[1]); });
    add_method(operand, "__ror__(self, other, /)", [](const Arguments& a) { return unite_classes(a[1], a[0]); });
  }
  add_call_method(type, itself);
}

void install_native() {
  define_property(*classes.native, "__name__", [](const Value& self) { return make_str(self.as<Native>().name()); });
  define_property(*classes.native, "__qualname__", [](const Value& self) {
    const auto& native = self.as<Native>();
    return make_str((native.receiver() != nullptr ? native.receiver()->name + "." : "") + std::string(native.name()));
  });
  define_property(*classes.native, "__text_signature__", [](const Value& self) {
    const auto& native = self.as<Native>();
    return make_str(std::string_view(native.signature()).substr(native.name().size()));
  });
  add_call_method(classes.native, itself);
}

const Value& function_of(const Value& method) { return method.as<BoundMethod>().get(BoundMethod::kFunction); }
const Value& self_of(const Value& method) { return method.as<BoundMethod>().get(BoundMethod::kSelf); }

void install_bound_method() {
  Class* type = classes.bound_method;
  add_constructor(type, "method(cls, function, instance, /)", [](const Arguments& a) {
    if (!is_callable(a[1])) a.reject(1, "callable");
    return make_bound_method(a[1], a[2]);
  });
  add_field(type, "__func__", BoundMethod::kFunction);
  add_field(type, "__self__", BoundMethod::kSelf);
  for (Str* name : {special.doc, special.module}) {
    define_property(*type, name->text(), [name](const Value& self) { return get_attribute(function_of(self), name); });
  }
  add_method(type, "__getattr__(self, name, /)", [](const Arguments& a) {
    const RecursionGuard guard;
    return begin_get_attribute(function_of(a[0]), name_argument(a, 1));
  });
  add_method(type, "__eq__(self, other, /)", [](const Arguments& a) {
    if (!a[1].is<BoundMethod>()) return Value::not_implemented();
    return Value(identical(self_of(a[0]), self_of(a[1])) && equal(function_of(a[0]), function_of(a[1])));
  });
  add_method(type, "__hash__(self, /)",
             [](const Arguments& a) { return Value(hash(function_of(a[0])) ^ identity_hash(concrete(self_of(a[0])))); });
  add_call_method(type, itself);
}

}  // namespace

void install_objects() {
  install_object();
  install_type();
  install_native();
  install_bound_method();
  add_call_method(classes.function, itself);
  add_constructor(classes.module, "module(cls, name)", [](const Arguments& a) { return Value(make<Module>(a.text(1))); });
  add_constructor(classes.none, "NoneType(cls, /)", [](const Arguments&) { return Value(); });
  add_method(classes.none, "__bool__(self, /)", [](const Arguments&) { return Value(false); });
}

}  // namespace weft::lang::core
