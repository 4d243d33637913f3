// Descriptors, and the steps of attribute access and of calling a special method.
#pragma once

#include <optional>

#include "lang/values/class.h"
#include "lang/values/protocols.h"
#include "lang/values/special_names.h"

namespace weft::lang {

// These three share a kind, so `type()` tells them apart.

class Property final : public FixedRecord<Property, Kind::OtherRecord, 4> {
 public:
  enum Field : uint32_t { kGetter, kSetter, kDeleter, kDoc };
  using FixedRecord::FixedRecord;
};

// A `staticmethod` or a `classmethod`.
class MethodWrapper final : public FixedRecord<MethodWrapper, Kind::OtherRecord, 1> {
 public:
  enum Field : uint32_t { kFunction };
  using FixedRecord::FixedRecord;
};

class Super final : public FixedRecord<Super, Kind::OtherRecord, 2> {
 public:
  enum Field : uint32_t { kClass, kSelf };
  using FixedRecord::FixedRecord;
};

inline bool has_exact_type(const Value& value, const Class* type) { return value.is_object() && value.object()->type() == type; }

// The table of the attributes that an object holds itself, or null. A class has members instead.
Dict* own_attributes(const Value& object);
// The same, but it makes the table if the object can have one.
Dict* ensure_own_attributes(const Value& object);

// What a member of `owner` becomes when it is read through `instance`, or through the class if that is null. May be a tail call.
Value begin_bind(const Value& member, const Value* instance, Class* owner);

// What `object.__getattribute__`, `object.__setattr__` and `object.__delattr__` do. An Unbound value deletes.
Value begin_plain_get_attribute(const Value& object, Str* name);
Value begin_plain_set_attribute(const Value& object, Str* name, const Value& value);

// A copy of the special method of `type`, or Unbound where there is none or only that of `object`.
Value find_special(Class* type, Str* name);
inline Value find_special(const Value& self, Str* name) { return find_special(type_of(self), name); }
// Calls a member of the class of the first argument.
Value begin_call_special(const Value& member, std::initializer_list<Value> self_and_arguments);
Value call_special(const Value& member, std::initializer_list<Value> self_and_arguments);

// Whether `to_int` accepts it.
bool is_index(const Value& value);

}  // namespace weft::lang
