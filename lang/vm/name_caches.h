// Shortcuts to globals, attributes and methods, through what an instruction found when it last ran. Each gives null where the
// general way is needed, as it always is under a recorder.
#pragma once

#include "lang/values/attributes.h"
#include "lang/vm/registers.h"

namespace weft::lang {

WEFT_INLINE const Value* cached_global(NameCache& cache, Dict& globals, Str* name) {
  if (active_recorder != nullptr) return nullptr;
  const uint64_t version = uint64_t{globals.layout_version()} + call_stack.builtins->layout_version();
  if (cache.version != version) [[unlikely]] {
    cache.version = version;
    cache.found = globals.find_name(name);
    if (cache.found == nullptr) cache.found = call_stack.builtins->find_name(name);
  }
  return cache.found;
}

// Leaves in `cache.found` the member of `type` by this name, or null.
WEFT_INLINE void refresh(NameCache& cache, Class* type, Str* name) {
  if (cache.type == type && cache.version == Class::lookup_version()) [[likely]] {
    return;
  }
  cache.type = type;
  cache.version = Class::lookup_version();
  cache.found = type->lookup(name);
  cache.has_plain_setter = type->lookup(special.setattr) == classes.object->lookup(special.setattr);
}

// The attributes of an instance or a module.
WEFT_INLINE Dict* plain_attributes(const Value& object) {
  if (object.is<Instance>()) return object.as<Instance>().raw_fields()[Instance::kAttributes].as_if<Dict>();
  return object.is<Module>() ? &object.as<Module>().globals() : nullptr;
}

// The same, where no descriptor of its class can stand in their way.
WEFT_INLINE Dict* unhindered_attributes(NameCache& cache, const Value& object, Str* name) {
  Dict* attributes = active_recorder == nullptr ? plain_attributes(object) : nullptr;
  if (attributes == nullptr) return nullptr;
  refresh(cache, object.object()->type(), name);
  const Value* member = cache.found;
  return member == nullptr || !member->is_object() || member->object()->kind() < Kind::Opaque ? attributes : nullptr;
}

WEFT_INLINE const Value* cached_attribute(NameCache& cache, const Value& object, Str* name) {
  Dict* attributes = unhindered_attributes(cache, object, name);
  return attributes != nullptr ? attributes->raw_find_near(name, cache.position) : nullptr;
}

// As `find_method`.
WEFT_INLINE const Value* cached_method(NameCache& cache, const Value& object, Str* name) {
  if (active_recorder != nullptr || !object.is_object()) return nullptr;
  Class* type = object.object()->type();
  const Kind kind = object.object()->kind();
  if (kind == Kind::Instance) {
    Dict* attributes = plain_attributes(object);
    if (attributes != nullptr && attributes->find_name(name) != nullptr) return nullptr;
  } else if (kind > Kind::Set || !type->sealed) {
    return nullptr;
  }
  refresh(cache, type, name);
  const Value* member = cache.found;
  const bool binds = member != nullptr && (member->is<Function>() || (member->is<Native>() && member->as<Native>().is_method()));
  return binds ? member : nullptr;
}

}  // namespace weft::lang
