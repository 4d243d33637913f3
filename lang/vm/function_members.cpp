// What scripts can see of functions, code and cells.
#include "lang/vm/function_members.h"

#include "lang/values/protocols.h"
#include "lang/vm/frames.h"
#include "lang/vm/stack.h"

namespace weft::lang {
namespace {

// The bits of `co_flags`, as in CPython.
constexpr int kHasRest = 0x04;
constexpr int kHasKeywords = 0x08;
constexpr int kIsGenerator = 0x20;

Dict& globals_of(Function& function) { return function.get(Function::kModule).as<Module>().globals(); }

Dict& attributes_of(Function& function) {
  if (!function.get(Function::kAttributes).is<Dict>()) function.set(Function::kAttributes, make<Dict>());
  return function.get(Function::kAttributes).as<Dict>();
}

// A description that the code gives, until a script sets another.
void define_overridable(std::string_view name, Value (*original)(Function&)) {
  Str* key = intern(name);
  const auto get = [key, original](const Value& self) {
    Dict* attributes = self.as<Function>().get(Function::kAttributes).as_if<Dict>();
    const Value* value = attributes != nullptr ? attributes->find_name(key) : nullptr;
    return value != nullptr ? *value : original(self.as<Function>());
  };
  define_property(*classes.function, name, get,
                  [key](const Value& self, const Value& value) { attributes_of(self.as<Function>()).set(key, value); });
}

// A field that holds None or an object of one kind.
void define_field(std::string_view name, Function::Field field, Kind kind, const char* expected) {
  const auto set = [=](const Value& self, const Value& value) {
    if (!value.is_none() && !(value.is_object() && value.object()->kind() == kind)) {
      raise(Error::TypeError, "{} must be set to a {} object", name, expected);
    }
    self.as<Function>().set(field, value);
  };
  define_property(*classes.function, name, [field](const Value& self) { return self.as<Function>().get(field); }, set);
}

void install_function() {
  Class& type = *classes.function;
  type.attribute_field = Function::kAttributes;
  define_overridable("__name__", [](Function& function) -> Value { return code_of(function).name; });
  define_overridable("__qualname__", [](Function& function) { return code_of(function).qualified_name; });
  define_overridable("__doc__", [](Function& function) { return code_of(function).documentation; });
  define_overridable("__module__", [](Function& function) {
    const Value* name = globals_of(function).find_name(intern("__name__"));
    return name != nullptr ? *name : Value();
  });
  define_field("__defaults__", Function::kDefaults, Kind::Tuple, "tuple");
  define_field("__kwdefaults__", Function::kKeywordDefaults, Kind::Dict, "dict");
  define_property(type, "__dict__", [](const Value& self) -> Value { return &attributes_of(self.as<Function>()); });
  define_property(type, "__code__", [](const Value& self) { return self.as<Function>().get(Function::kCode); });
  define_property(type, "__closure__", [](const Value& self) { return self.as<Function>().get(Function::kClosure); });
  define_property(type, "__globals__", [](const Value& self) -> Value { return &globals_of(self.as<Function>()); });
  define_method(type, "__get__(self, instance, owner=None, /)",
                [](const Arguments& given) { return given[1].is_none() ? given[0] : make_bound_method(given[0], given[1]); });
  define_method(type, "__repr__(self, /)", [](const Arguments& given) {
    return make_str(fmt::format("<function {} at {:#x}>", str(get_attribute(given[0], "__qualname__")), given[0].bits()));
  });
}

void define_code_property(std::string_view name, Value (*get)(const Code&)) {
  define_property(*classes.code, name, [get](const Value& self) { return get(self.as<Code>()); });
}

void install_code() {
  define_code_property("co_name", [](const Code& code) -> Value { return code.name; });
  define_code_property("co_qualname", [](const Code& code) { return code.qualified_name; });
  define_code_property("co_argcount", [](const Code& code) -> Value { return code.positional_count; });
  define_code_property("co_posonlyargcount", [](const Code& code) -> Value { return code.positional_only_count; });
  define_code_property("co_kwonlyargcount", [](const Code& code) -> Value { return code.keyword_only_count; });
  define_code_property("co_filename", [](const Code& code) { return make_str(locate(code.definition).file); });
  define_code_property("co_firstlineno", [](const Code& code) -> Value { return locate(code.definition).line; });
  define_code_property("co_flags", [](const Code& code) -> Value {
    return (code.has_rest ? kHasRest : 0) | (code.has_keywords ? kHasKeywords : 0) |
           (code.generator_slot != 0 ? kIsGenerator : 0);
  });
  define_code_property("co_varnames", [](const Code& code) -> Value {
    std::vector<Value> names;
    for (Str* name : code.slot_names) {
      if (name != nullptr) names.emplace_back(name);
    }
    return Tuple::of(names);
  });
}

}  // namespace

void install_function_members() {
  install_function();
  install_code();
  const auto contents = [](const Value& self) {
    const Value& value = self.as<Cell>().get(Cell::kContents);
    if (value.is_unbound()) raise(Error::ValueError, "Cell is empty");
    return value;
  };
  define_property(*classes.cell, "cell_contents", contents,
                  [](const Value& self, const Value& value) { self.as<Cell>().set(Cell::kContents, value); });
}

}  // namespace weft::lang
