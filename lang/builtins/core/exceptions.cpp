// The constructors and attributes of the exception classes.
#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

const Tuple& arguments_of(const Value& exception) { return exception.as<Exception>().get(Exception::kArguments).as<Tuple>(); }

// An attribute that is worked out from `args`, until it is assigned.
void add_derived_attribute(Error error, std::string_view text, Value (*derive)(const Tuple& arguments)) {
  Str* name = intern(text);
  define_property(
      *error_class(error), text,
      [name, derive](const Value& self) {
        Dict* attributes = own_attributes(self);
        const Value* assigned = attributes != nullptr ? attributes->find_name(name) : nullptr;
        return assigned != nullptr ? *assigned : derive(arguments_of(self));
      },
      [name](const Value& self, const Value& value) { ensure_own_attributes(self)->set(name, value); });
}

Value first_argument(const Tuple& arguments) { return arguments.size() > 0 ? arguments[0] : Value(); }

void add_link(std::string_view name, Exception::Field field) {
  define_property(
      *error_class(Error::BaseException), name, [field](const Value& self) { return self.as<Exception>().get(field); },
      [name, field](const Value& self, const Value& value) {
        if (!value.is_none() && !value.is<Exception>())
          raise(Error::TypeError, "{} must be None or derive from BaseException", name);
        self.as<Exception>().set(field, value);
        if (field == Exception::kCause) self.as<Exception>().set(Exception::kSuppressContext, true);
      });
}

// Programs cannot hold a traceback, so all that they can do with one is to clear it.
void set_traceback(const Value& self, const Value& traceback) {
  if (traceback.is_none()) self.as<Exception>().set(Exception::kTraceback, Value());
}

Value add_note(const Arguments& a) {
  static Str* const name = intern("__notes__");
  if (!a[1].is<Str>()) a.reject(1, "str");
  if (find_attribute(a[0], name).is_unbound()) set_attribute(a[0], name, make_list());
  return call_method(get_attribute(a[0], name), "append", {a[1]});
}

void install_base_exception() {
  Class* type = error_class(Error::BaseException);
  add_constructor(type, "__new__(cls, /, *rest, **named)", [type](const Arguments& a) {
    return Value(make_exception(class_to_make(a[0], type), a[1].as<Tuple>().items()));
  });
  add_method(type, "__init__(self, /, *rest)", [](const Arguments& a) {
    a[0].as<Exception>().set(Exception::kArguments, a[1]);
    return Value();
  });
  define_property(
      *type, "args", [](const Value& self) { return self.as<Exception>().get(Exception::kArguments); },
      [](const Value& self, const Value& value) { self.as<Exception>().set(Exception::kArguments, Tuple::of(collect(value))); });
  add_link("__cause__", Exception::kCause);
  add_link("__context__", Exception::kContext);
  define_property(
      *type, "__suppress_context__",
      [](const Value& self) { return Value(truth(self.as<Exception>().get(Exception::kSuppressContext))); },
      [](const Value& self, const Value& value) { self.as<Exception>().set(Exception::kSuppressContext, truth(value)); });
  define_property(*type, "__traceback__", [](const Value&) { return Value(); }, set_traceback);
  add_method(type, "with_traceback(self, traceback, /)", [](const Arguments& a) {
    set_traceback(a[0], a[1]);
    return a[0];
  });
  add_method(type, "add_note(self, note, /)", add_note);
}

// The arguments are a number, its text and a file's name, of which `args` keeps the first two.
void install_os_error() {
  Class* type = error_class(Error::OSError);
  add_constructor(type, "__new__(cls, /, *rest, **named)", [type](const Arguments& a) {
    const auto& arguments = a[1].as<Tuple>();
    Class* made = class_to_make(a[0], type);
    if (made == type && arguments.size() >= 2 && is_integral(arguments[0])) made = os_error_class(to_int(arguments[0]));
    return Value(make_exception(made, arguments.items()));
  });
  add_method(type, "__init__(self, /, *rest)", [](const Arguments& a) {
    const std::span<const Value> arguments = a[1].as<Tuple>().items();
    const bool names_file = arguments.size() == 3 && !arguments[2].is_none();
    a[0].as<Exception>().set(Exception::kArguments, names_file ? Value(Tuple::of(arguments.first(2))) : a[1]);
    if (names_file) set_attribute(a[0], intern("filename"), arguments[2]);
    return Value();
  });
  add_derived_attribute(Error::OSError, "errno",
                        [](const Tuple& arguments) { return arguments.size() >= 2 ? arguments[0] : Value(); });
  add_derived_attribute(Error::OSError, "strerror",
                        [](const Tuple& arguments) { return arguments.size() >= 2 ? arguments[1] : Value(); });
  type->set_member(intern("filename"), Value());
}

void install_import_error() {
  Class* type = error_class(Error::ImportError);
  add_method(type, "__init__(self, /, *rest, name=None, path=None)", [](const Arguments& a) {
    a[0].as<Exception>().set(Exception::kArguments, a[1]);
    if (!a[2].is_none()) set_attribute(a[0], intern("name"), a[2]);
    if (!a[3].is_none()) set_attribute(a[0], intern("path"), a[3]);
    return Value();
  });
  type->set_member(intern("name"), Value());
  type->set_member(intern("path"), Value());
  add_derived_attribute(Error::ImportError, "msg", first_argument);
}

}  // namespace

void install_exceptions(Module& builtins) {
#define WEFT_DEFINE(name, base) builtins.define(#name, error_class(Error::name));
  WEFT_ERROR_CLASSES(WEFT_DEFINE)
#undef WEFT_DEFINE
  builtins.define("IOError", error_class(Error::OSError));
  builtins.define("EnvironmentError", error_class(Error::OSError));

  install_base_exception();
  install_os_error();
  install_import_error();
  add_derived_attribute(Error::StopIteration, "value", first_argument);
  add_derived_attribute(Error::SyntaxError, "msg", first_argument);
  add_derived_attribute(Error::SystemExit, "code", [](const Tuple& arguments) {
    return arguments.size() > 1 ? Value(Tuple::of(arguments.items())) : first_argument(arguments);
  });
}

}  // namespace weft::lang::core
