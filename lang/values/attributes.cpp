// Reading, writing and deleting attributes.
#include "lang/values/attributes.h"

#include "lang/values/errors.h"
#include "lang/values/function.h"
#include "lang/vm/prelude.h"

namespace weft::lang {
namespace {

// Empty where the attribute is missing. What it holds may be a tail call.
using Found = std::optional<Value>;

bool binds_as_method(const Value& member) {
  return member.is<Function>() || (member.is<Native>() && member.as<Native>().is_method());
}

// The `__get__`, `__set__` or `__delete__` of a descriptor that a script or the host defined.
const Value* descriptor_method(const Value& member, Str* name) {
  if (!member.is_object()) return nullptr;
  const Object& object = *member.object();
  if (object.kind() < Kind::Opaque || object.kind() == Kind::Function) return nullptr;
  return object.type()->lookup(name);
}

// Such a member comes before the instance's own attribute of the same name.
bool is_data_descriptor(const Value& member) {
  return has_exact_type(member, classes.property) || descriptor_method(member, special.set) != nullptr;
}

// A native runs at once, since it has no frame to suspend.
Value begin_call(const Value& callable, std::initializer_list<Value> arguments) {
  if (!callable.is<Native>()) return tail_call(callable, arguments);
  const Ref<Native> native = &callable.as<Native>();
  return native->invoke({{arguments.begin(), arguments.size()}});
}

Value begin_bind_record(const Value& member, const Value* instance, Class* owner) {
  const Class* type = member.object()->type();
  if (type == classes.property) {
    if (instance == nullptr) return member;
    const Value& getter = member.as<Property>().get(Property::kGetter);
    if (getter.is_none()) raise(Error::AttributeError, "property of '{}' object has no getter", owner->name);
    return begin_call(getter, {*instance});
  }
  if (type == classes.static_method) return member.as<MethodWrapper>().get(MethodWrapper::kFunction);
  if (type == classes.class_method) return make_bound_method(member.as<MethodWrapper>().get(MethodWrapper::kFunction), owner);
  if (const Value* get = descriptor_method(member, special.get)) {
    return begin_call_special(Value(*get), {member, instance != nullptr ? *instance : Value(), owner});
  }
  return member;
}

// A getter that raises AttributeError gives way to `__getattr__`. The prelude does that in Weft, so that a graph break can
// suspend either of them.
Value begin_read_descriptor(const Value& member, const Value& object, Str* name, bool with_hook) {
  Class* type = type_of(object);
  if (with_hook && has_exact_type(member, classes.property) && member.as<Property>().get(Property::kGetter).is<Function>()) {
    if (const Value hook = find_special(type, special.getattr); hook.is<Function>()) {
      return tail_call_prelude("get_property_or_fall_back", {member.as<Property>().get(Property::kGetter), hook, object, name});
    }
  }
  return begin_bind(member, &object, type);
}

Found find_on_class(const Value& object, Str* name) {
  auto& type = object.as<Class>();
  const Value* shared = classes.type->lookup(name);
  if (shared == nullptr || !is_data_descriptor(*shared)) {
    if (const Value* member = type.lookup(name)) return begin_bind(*member, nullptr, &type);
  }
  if (shared == nullptr) return std::nullopt;
  return begin_bind(*shared, &object, classes.type);
}

Found find_through_super(Super& proxy, Str* name) {
  auto& start = proxy.get(Super::kClass).as<Class>();
  const Value self = proxy.get(Super::kSelf);
  const Value* member = start.base() != nullptr ? start.base()->lookup(name) : nullptr;
  if (member == nullptr) return std::nullopt;
  if (self.is<Class>() && self.as<Class>().derives_from(&start)) return begin_bind(*member, nullptr, &self.as<Class>());
  return begin_bind(*member, &self, type_of(self));
}

Found find_plainly(const Value& object, Str* name, bool with_hook) {
  if (object.is<Class>()) return find_on_class(object, name);
  Class* type = type_of(object);
  if (type == classes.super) return find_through_super(object.as<Super>(), name);
  const Value* member = type->lookup(name);
  if (member != nullptr && is_data_descriptor(*member)) return begin_read_descriptor(*member, object, name, with_hook);
  if (Dict* attributes = own_attributes(object)) {
    if (const Value* own = attributes->find_name(name)) return *own;
  }
  if (member == nullptr) return std::nullopt;
  return begin_bind(*member, &object, type);
}

Found ask_hook(const Value& object, Str* name) {
  if (object.is<Module>()) {
    const Value* hook = object.as<Module>().globals().find_name(special.getattr);
    return hook != nullptr ? Found(begin_call(*hook, {name})) : std::nullopt;
  }
  const Value hook = find_special(object, special.getattr);
  return hook.is_unbound() ? std::nullopt : Found(begin_call_special(hook, {object, name}));
}

[[noreturn]] void raise_missing(const Value& object, const Str* name) {
  if (object.is<Class>())
    raise(Error::AttributeError, "type object '{}' has no attribute '{}'", object.as<Class>().name, name->text());
  if (object.is<Module>()) {
    const Value* module_name = object.as<Module>().globals().find_name(special.name);
    raise(Error::AttributeError, "module '{}' has no attribute '{}'", module_name != nullptr ? str(*module_name) : "?",
          name->text());
  }
  raise(Error::AttributeError, "'{}' object has no attribute '{}'", type_name(object), name->text());
}

Value begin_write_descriptor(const Value& member, const Value& object, const Str* name, const Value& value) {
  const bool deleting = value.is_unbound();
  if (has_exact_type(member, classes.property)) {
    const Value& accessor = member.as<Property>().get(deleting ? Property::kDeleter : Property::kSetter);
    if (!accessor.is_none()) return deleting ? begin_call(accessor, {object}) : begin_call(accessor, {object, value});
  } else if (const Value* method = descriptor_method(member, deleting ? special.remove : special.set)) {
    return deleting ? begin_call_special(Value(*method), {member, object})
                    : begin_call_special(Value(*method), {member, object, value});
  }
  raise(Error::AttributeError, "property '{}' of '{}' object has no {}", name->text(), type_name(object),
        deleting ? "deleter" : "setter");
}

void write_class_member(const Value& object, Str* name, const Value& value) {
  auto& type = object.as<Class>();
  if (value.is_unbound() && type.members().find_name(name) == nullptr) raise_missing(object, name);
  type.set_member(intern(name->text()), value);
}

}  // namespace

Dict* own_attributes(const Value& object) {
  if (!object.is_object()) return nullptr;
  if (object.object()->is_record()) {
    const int field = object.object()->type()->attribute_field;
    return field >= 0 ? object.as<Record>().get(static_cast<uint32_t>(field)).as_if<Dict>() : nullptr;
  }
  if (object.is<Module>()) return &object.as<Module>().globals();
  return object.is<Dict>() ? object.as<Dict>().attributes() : nullptr;
}

Dict* ensure_own_attributes(const Value& object) {
  if (Dict* attributes = own_attributes(object)) return attributes;
  const int field = type_of(object)->attribute_field;
  if (field < 0 || !object.object()->is_record()) return nullptr;
  const Ref<Dict> attributes = make<Dict>();
  object.as<Record>().set(static_cast<uint32_t>(field), attributes);
  return attributes.get();
}

Value begin_bind(const Value& member, const Value* instance, Class* owner) {
  if (binds_as_method(member)) return instance != nullptr ? make_bound_method(member, *instance) : member;
  if (!member.is_object() || member.object()->kind() < Kind::Opaque) return member;
  return begin_bind_record(member, instance, owner);
}

Value find_special(Class* type, Str* name) {
  const Value* member = type->lookup(name);
  if (member == nullptr || (member->is<Native>() && member->as<Native>().receiver() == classes.object)) return Value::unbound();
  return *member;
}

Value begin_call_special(const Value& member, std::initializer_list<Value> self_and_arguments) {
  if (binds_as_method(member)) return begin_call(member, self_and_arguments);
  const RecursionGuard guard;
  const Value* self = self_and_arguments.begin();
  const Value bound = complete(begin_bind(member, self, type_of(*self)));
  return tail_call(bound, CallArguments{{self + 1, self_and_arguments.end()}});
}

Value call_special(const Value& member, std::initializer_list<Value> self_and_arguments) {
  if (member.is<Function>()) return call(member, self_and_arguments);
  const RecursionGuard guard;
  return complete(begin_call_special(member, self_and_arguments));
}

Value begin_plain_get_attribute(const Value& object, Str* name) {
  Found found = find_plainly(object, name, false);
  if (!found) raise_missing(object, name);
  return std::move(*found);
}

Value begin_get_attribute(const Value& object, Str* name) {
  if (Found found = find_plainly(object, name, true)) return std::move(*found);
  if (Found found = ask_hook(object, name)) return std::move(*found);
  raise_missing(object, name);
}

Value get_attribute(const Value& object, Str* name) { return complete(begin_get_attribute(object, name)); }

Value get_attribute(const Value& object, std::string_view name) { return get_attribute(object, intern(name)); }

Value find_attribute(const Value& object, Str* name) {
  try {
    if (Found found = find_plainly(object, name, true)) return complete(std::move(*found));
    if (Found found = ask_hook(object, name)) return complete(std::move(*found));
  } catch (const Raised& raised) {
    if (!raised.is(Error::AttributeError)) throw;
  }
  return Value::unbound();
}

const Value* find_method(const Value& object, Str* name) {
  Class* type = type_of(object);
  if (type == classes.type || type == classes.super) return nullptr;
  const Value* member = type->lookup(name);
  if (member == nullptr || !binds_as_method(*member)) return nullptr;
  Dict* attributes = own_attributes(object);
  return attributes != nullptr && attributes->find_name(name) != nullptr ? nullptr : member;
}

Value begin_plain_set_attribute(const Value& object, Str* name, const Value& value) {
  if (object.is<Class>() && object.as<Class>().sealed) {
    raise(Error::TypeError, "cannot set '{}' attribute of immutable type '{}'", name->text(), object.as<Class>().name);
  }
  const Value* member = type_of(object)->lookup(name);
  if (member != nullptr && is_data_descriptor(*member)) return begin_write_descriptor(*member, object, name, value);
  if (object.is<Class>()) {
    write_class_member(object, name, value);
    return {};
  }
  Dict* attributes = ensure_own_attributes(object);
  if (attributes == nullptr && member != nullptr) {
    raise(Error::AttributeError, "'{}' object attribute '{}' is read-only", type_name(object), name->text());
  }
  if (attributes == nullptr) raise_missing(object, name);
  if (!value.is_unbound()) {
    attributes->set(name, value);
  } else if (!attributes->erase(name)) {
    raise_missing(object, name);
  }
  return {};
}

Value begin_set_attribute(const Value& object, Str* name, const Value& value) {
  const Value hook = find_special(object, special.setattr);
  return hook.is_unbound() ? begin_plain_set_attribute(object, name, value) : begin_call_special(hook, {object, name, value});
}

void set_attribute(const Value& object, Str* name, const Value& value) { complete(begin_set_attribute(object, name, value)); }

void delete_attribute(const Value& object, Str* name) {
  const Value hook = find_special(object, special.delattr);
  complete(hook.is_unbound() ? begin_plain_set_attribute(object, name, Value::unbound())
                             : begin_call_special(hook, {object, name}));
}

}  // namespace weft::lang
