// `property`, `staticmethod`, `classmethod` and `super`.
#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

// `property.setter` and its kin give a new property, so that a subclass does not change its base's.
void add_replacer(const std::string& name, Property::Field replaced) {
  add_method(classes.property, name + "(self, function, /)", [replaced](const Arguments& a) {
    auto& property = a[0].as<Property>();
    const Ref<Record> copy = property.blank();
    for (uint32_t field = 0; field < property.field_count(); ++field)
      copy->set(field, field == replaced ? a[1] : property.get(field));
    return Value(copy);
  });
}

Value property_doc(const Value& self) {
  auto& property = self.as<Property>();
  const Value& doc = property.get(Property::kDoc);
  return doc.is_none() ? get_attribute(property.get(Property::kGetter), special.doc) : doc;
}

void add_get_method(Class* type) {
  add_method(type, "__get__(self, instance, owner=None, /)", [](const Arguments& a) {
    return begin_bind(a[0], a[1].is_none() ? nullptr : &a[1], a[2].is<Class>() ? &a[2].as<Class>() : type_of(a[1]));
  });
}

void install_property() {
  Class* type = classes.property;
  add_constructor(type, "property(cls, /, fget=None, fset=None, fdel=None, doc=None)",
                  [](const Arguments& a) { return make_record<Property>(classes.property, a[1], a[2], a[3], a[4]); });
  add_field(type, "fget", Property::kGetter);
  add_field(type, "fset", Property::kSetter);
  add_field(type, "fdel", Property::kDeleter);
  define_property(*type, "__doc__", property_doc);
  add_replacer("getter", Property::kGetter);
  add_replacer("setter", Property::kSetter);
  add_replacer("deleter", Property::kDeleter);
  add_get_method(type);
  add_method(type, "__set__(self, instance, value, /)", [](const Arguments& a) {
    const Value& setter = a[0].as<Property>().get(Property::kSetter);
    if (setter.is_none()) raise(Error::AttributeError, "property of '{}' object has no setter", type_name(a[1]));
    return tail_call(setter, {a[1], a[2]});
  });
}

Value wrapped_function(const Value& wrapper) { return wrapper.as<MethodWrapper>().get(MethodWrapper::kFunction); }

void install_method_wrapper(Class* type) {
  add_constructor(type, type->name + "(cls, function, /)",
                  [type](const Arguments& a) { return make_record<MethodWrapper>(type, a[1]); });
  add_field(type, "__func__", MethodWrapper::kFunction);
  add_field(type, "__wrapped__", MethodWrapper::kFunction);
  for (const char* name : {"__name__", "__qualname__", "__doc__"}) {
    define_property(*type, name, [name](const Value& self) { return get_attribute(wrapped_function(self), name); });
  }
  add_get_method(type);
}

// The compiler supplies both arguments of a bare `super()` inside a method.
Value new_super(const Arguments& a) {
  if (a[1].is_unbound()) raise(Error::RuntimeError, "super(): no arguments");
  if (!a[1].is<Class>()) a.reject(1, "a type");
  if (a[2].is_unbound()) raise(Error::NotImplementedError, "super() with one argument is not supported");
  const Class* start = &a[1].as<Class>();
  if (!is_instance(a[2], start) && !(a[2].is<Class>() && a[2].as<Class>().derives_from(start))) {
    raise(Error::TypeError, "super(type, obj): obj must be an instance or subtype of type");
  }
  return make_record<Super>(classes.super, a[1], a[2]);
}

}  // namespace

void install_descriptors() {
  install_property();
  install_method_wrapper(classes.static_method);
  install_method_wrapper(classes.class_method);
  add_call_method(classes.static_method, wrapped_function);
  add_constructor(classes.super, "super(cls, type=?, object=?, /)", new_super);
}

}  // namespace weft::lang::core
