// Puts the core builtins together.
#include "lang/builtins/install.h"

#include "lang/builtins/core/parts.h"

namespace weft::lang {
namespace core {
namespace {

void install_refusals(Module& builtins) {
  for (const char* name : {"eval", "exec", "compile"}) {
    add_function(builtins, std::string(name) + "(*rest, **named)", [name](const Arguments&) -> Value {
      raise(Error::NotImplementedError, "{} is not supported: Weft does not run code from strings", name);
    });
  }
  // These are classes, since programs name them in `isinstance` without ever making one.
  for (const char* name : {"complex", "bytearray", "memoryview"}) {
    Class* type = define_sealed_class(name);
    add_constructor(type, std::string(name) + "(cls, /, *rest, **named)",
                    [name](const Arguments&) -> Value { raise(Error::NotImplementedError, "{} is not supported", name); });
    builtins.define(name, type);
  }
}

}  // namespace

void add_function(Module& builtins, std::string signature, NativeBody body) {
  define_function(builtins, std::move(signature), std::move(body), Tracing::KeepsSymbols);
}

void add_method(Class* type, std::string signature, NativeBody body) {
  define_method(*type, std::move(signature), std::move(body), Tracing::KeepsSymbols);
}

void add_class_method(Class* type, std::string signature, NativeBody body) {
  const Value native = make_native(std::move(signature), std::move(body), Tracing::KeepsSymbols);
  type->set_member(intern(native.as<Native>().name()), make_record<MethodWrapper>(classes.class_method, native));
}

void add_constructor(Class* type, std::string signature, NativeBody body) {
  type->set_member(special.create, make_native(std::move(signature), std::move(body), Tracing::KeepsSymbols));
}

void add_field(Class* type, std::string_view name, uint32_t field) {
  define_property(*type, name, [field](const Value& self) { return self.as<Record>().get(field); });
}

void add_call_method(Class* type, Value (*callable_of)(const Value& self)) {
  add_method(type, "__call__(self, /, *rest, **named)", [callable_of](const Arguments& a) {
    return tail_call_unpacked(callable_of(a[0]), a[1].as<Tuple>(), a[2].as<Dict>());
  });
}

Class* class_to_make(const Value& given, Class* base) {
  if (!given.is<Class>() || !given.as<Class>().derives_from(base)) {
    raise(Error::TypeError, "{0}.__new__() needs {0} or a subclass of it, not {1}", base->name, repr(given));
  }
  return &given.as<Class>();
}

}  // namespace core

Value tail_call_unpacked(const Value& callable, const Tuple& rest, Dict& named) {
  std::vector<Value> values(rest.items().begin(), rest.items().end());
  const Ref<Tuple> keywords = Tuple::with_size(named.size());
  for (const Dict::Entry& entry : named.entries()) {
    keywords->raw_items()[values.size() - rest.size()] = entry.key;
    values.push_back(entry.value);
  }
  return tail_call(callable, CallArguments{values, keywords->size() != 0 ? keywords.get() : nullptr});
}

void install_core_builtins(Module& builtins) {
  for (Class* type : {classes.object, classes.type, classes.boolean, classes.integer, classes.floating, classes.str,
                      classes.bytes, classes.tuple, classes.list, classes.dict, classes.set, classes.frozenset, classes.range,
                      classes.slice, classes.property, classes.static_method, classes.class_method, classes.super}) {
    builtins.define(type->name, type);
  }
  builtins.define("Ellipsis", Value::ellipsis());
  builtins.define("NotImplemented", Value::not_implemented());
  builtins.define("__debug__", true);

  core::install_special_methods();
  core::install_objects();
  core::install_descriptors();
  core::install_sequences();
  core::install_dicts();
  core::install_sets();
  core::install_exceptions(builtins);
  core::install_numbers(builtins);
  core::install_iteration(builtins);
  core::install_reductions(builtins);
  core::install_reflection(builtins);
  core::install_refusals(builtins);
}

}  // namespace weft::lang
