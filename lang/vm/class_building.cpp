// Makes classes from what a `class` statement has evaluated.
#include "lang/vm/class_building.h"

#include "lang/values/protocols.h"
#include "lang/vm/operations.h"

namespace weft::lang {
namespace {

Class* checked_base(const Str& name, const std::vector<Value>& bases) {
  if (bases.empty()) return classes.object;
  if (bases.size() > 1) {
    raise(Error::NotImplementedError, "class {} has {} bases, but a class may have only one base", name.text(), bases.size());
  }
  Class* base = bases[0].as_if<Class>();
  if (base == nullptr)
    raise(Error::TypeError, "the base of class {} must be a class, not '{}'", name.text(), type_name(bases[0]));
  if (base == classes.type)
    raise(Error::NotImplementedError, "class {} would be a metaclass, and those are not supported", name.text());
  const bool is_library = call_stack.top->code->is_library;
  if (base->subclassing == Class::Subclassing::Refused ||
      (base->subclassing == Class::Subclassing::StandardLibraryOnly && !is_library)) {
    raise(Error::NotImplementedError, "the builtin base '{}' is not supported: derive from object or from an exception",
          base->name);
  }
  return base;
}

void add_member(Class& type, Str* name, const Value& value) {
  const std::string& text = name->text();
  if (text == "__qualname__") {
    type.qualified_name = str(value);
  } else if (text == "__classcell__" && value.is<Cell>()) {
    value.as<Cell>().set(Cell::kContents, &type);
  } else if (value.is<Function>() && (text == "__init_subclass__" || text == "__class_getitem__")) {
    type.set_member(name, call(classes.class_method, {value}));
  } else {
    type.set_member(name, value);
  }
}

void announce_to_base(Class& type, Dict& keywords) {
  static Str* const hook_name = intern("__init_subclass__");
  const Value* hook = type.base()->lookup(hook_name);
  if (hook == nullptr && keywords.size() == 0) return;
  if (hook == nullptr) raise(Error::TypeError, "{}.__init_subclass__() takes no keyword arguments", type.name);
  std::vector<Value> names;
  std::vector<Value> values;
  for (const Dict::Entry& entry : keywords.entries()) {
    if (!entry.key.is<Str>()) raise(Error::TypeError, "keywords must be strings");
    names.push_back(entry.key);
    values.push_back(entry.value);
  }
  const Ref<Tuple> tuple = names.empty() ? nullptr : Tuple::of(names);
  call(get_attribute(call(classes.super, {&type, &type}), hook_name), {values, tuple.get()});
}

}  // namespace

Value finish_class_statement(Str& name, const Value& bases, const Value& keywords, Dict& members) {
  static Str* const set_name = intern("__set_name__");
  static Str* const hash_name = intern("__hash__");
  const Ref<Dict> options = keywords.is_none() ? make<Dict>() : as_dict(keywords);
  if (options->find_name(intern("metaclass")) != nullptr) raise(Error::NotImplementedError, "metaclasses are not supported");
  Class* base = checked_base(name, collect(bases));
  const Ref<Class> type = make<Class>(name.text(), base);

  const std::span<const Dict::Entry> defined = members.entries();
  const std::vector<Dict::Entry> entries(defined.begin(), defined.end());
  for (const Dict::Entry& entry : entries) {
    if (!entry.key.is<Str>()) raise(Error::TypeError, "the names of a class's members must be strings");
    add_member(*type, intern(entry.key.as<Str>().text()), entry.value);
  }
  if (members.find_name(intern("__eq__")) != nullptr && members.find_name(hash_name) == nullptr)
    type->set_member(hash_name, Value());
  for (const Dict::Entry& entry : entries) {
    if (type_of(entry.value)->lookup(set_name) != nullptr) call_method(entry.value, set_name->text(), {type, entry.key});
  }
  announce_to_base(*type, *options);
  return type;
}

}  // namespace weft::lang
