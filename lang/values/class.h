// Classes, their instances, and modules.
#pragma once

#include <string>

#include "lang/values/dict.h"
#include "lang/values/record.h"

namespace weft::lang {

// Behaviour lives in `members` under Python's names (`__add__`, `__len__`), for native classes too. Calling a class calls its
// `__new__` with the class and the arguments, and then any `__init__`.
class Class final : public Object {
 public:
  static constexpr Kind kKind = Kind::Class;

  enum class Subclassing : uint8_t { Refused, StandardLibraryOnly, Allowed };

  // Inherits `attribute_field` and `subclassing`. Only `object` has no base, and its children get an Instance's field.
  Class(std::string name, Class* base);

  Class* base() const { return base_.get(); }
  Dict& members() const { return *members_; }
  bool derives_from(const Class* ancestor) const;

  // The member of this class or its nearest base, or null. Cached, except during a trace.
  const Value* lookup(Str* name);
  // The one way to change `members`, since it keeps that cache right. An Unbound value deletes.
  void set_member(Str* name, Value value);
  // For the tracer, which writes `members` directly when it applies or undoes an effect.
  static void forget_cached_lookups() { ++lookup_version_; }
  // While this stays the same, `lookup` gives the same pointers, though the values behind them may change.
  static uint64_t lookup_version() { return lookup_version_; }

  void visit_references(ReferenceVisitor& visitor) override;

  std::string name;
  std::string qualified_name;
  // The field in which an instance, being a Record, keeps its attributes: a Dict, or None until the first is set. -1 for none.
  int attribute_field = -1;
  Subclassing subclassing = Subclassing::Refused;
  // Scripts cannot set members of a sealed class, so a trace need not guard them. The language's own classes are sealed.
  bool sealed = false;
  // Made by `define_class`, not by a class statement.
  bool native = false;

 private:
  const Value* search(Str* name);

  static inline uint64_t lookup_version_ = 1;

  Ref<Class> base_;
  Ref<Dict> members_;
};

// A native class that lives as long as the process. Its base is `object` by default, and then it starts with no
// `attribute_field` and refuses subclasses.
Class* define_class(std::string name, std::string_view module, Class* base = nullptr);
// The same for a class of the language itself, which is sealed and belongs to `builtins`.
Class* define_sealed_class(std::string name, Class* base = nullptr);

// An instance of a class that a script defined.
class Instance final : public FixedRecord<Instance, Kind::Instance, 1> {
 public:
  enum Field : uint32_t { kAttributes };
  using FixedRecord::FixedRecord;
};

class Module final : public Object {
 public:
  static constexpr Kind kKind = Kind::Module;

  explicit Module(std::string_view name);

  Dict& globals() const { return *globals_; }
  void define(std::string_view name, Value value);

  void visit_references(ReferenceVisitor& visitor) override;

 private:
  Ref<Dict> globals_;
};

// The language's own classes.
struct BuiltinClasses {
  Class *object, *type, *none, *ellipsis, *not_implemented, *boolean, *integer, *floating, *str, *bytes;
  Class *tuple, *list, *dict, *set, *frozenset, *range, *slice;
  Class *module, *native, *code, *cell, *function, *bound_method, *generator;
  Class *property, *static_method, *class_method, *super;
};

extern BuiltinClasses classes;

// Fills `classes` and makes the exception classes. Comes before any other use of the language; later calls do nothing.
void create_builtin_classes();

// For a symbolic number, the class of the number that it stands for.
Class* type_of(const Value& value);
bool is_instance(const Value& value, const Class* type);
const std::string& type_name(const Value& value);

}  // namespace weft::lang
