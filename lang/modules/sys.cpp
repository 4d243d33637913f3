// The `sys` module.
#include <unistd.h>

#include <array>
#include <cfloat>
#include <climits>

#include "lang/builtins/files/file.h"
#include "lang/builtins/install.h"
#include "lang/builtins/text/unicode.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/vm/modules.h"
#include "lang/vm/unwinding.h"

namespace weft::lang {
namespace {

List& program_arguments() {
  static List* const kArguments = [] {
    auto* list = new List({make_str("")});
    list->retain();
    return list;
  }();
  return *kArguments;
}

// A tuple whose items also have names.
Value named_tuple(const char* class_name, std::initializer_list<std::pair<const char*, Value>> fields) {
  Class* type = define_class(class_name, "sys", classes.tuple);
  std::vector<Value> items;
  for (const auto& [name, value] : fields) {
    define_property(*type, name, [value](const Value& /*self*/) { return value; });
    items.push_back(value);
  }
  return Tuple::of(items, type);
}

Value executable_path() {
  std::array<char, PATH_MAX> path{};
  const ssize_t size = readlink("/proc/self/exe", path.data(), path.size());
  return make_system_str(std::string_view(path.data(), size > 0 ? size : 0));
}

void define_versions(Module& module) {
  const Value version = named_tuple(
      "version_info", {{"major", 3}, {"minor", 12}, {"micro", 0}, {"releaselevel", make_str("final")}, {"serial", 0}});
  module.define("version_info", version);
  module.define("version", make_str("3.12.0 (Weft)"));
  module.define("implementation", named_tuple("implementation", {{"name", make_str("weft")}, {"version", version}}));
}

void define_limits(Module& module) {
  module.define("maxsize", INT64_MAX);
  module.define("maxunicode", static_cast<int64_t>(unicode::kLastCodePoint));
  module.define("float_info", named_tuple("float_info", {{"max", DBL_MAX},
                                                         {"max_exp", DBL_MAX_EXP},
                                                         {"max_10_exp", DBL_MAX_10_EXP},
                                                         {"min", DBL_MIN},
                                                         {"min_exp", DBL_MIN_EXP},
                                                         {"min_10_exp", DBL_MIN_10_EXP},
                                                         {"dig", DBL_DIG},
                                                         {"mant_dig", DBL_MANT_DIG},
                                                         {"epsilon", DBL_EPSILON},
                                                         {"radix", FLT_RADIX},
                                                         {"rounds", 1}}));
  define_function(module, "getrecursionlimit()", [](const Arguments&) { return Value(CallStack::kDepthLimit); });
  define_function(module, "setrecursionlimit(limit, /)", [](const Arguments&) -> Value {
    raise(Error::NotImplementedError, "sys.setrecursionlimit is not supported: the limit is {} nested calls",
          CallStack::kDepthLimit);
  });
}

}  // namespace

void set_program_arguments(std::vector<std::string> arguments) {
  std::vector<Value>& items = program_arguments().edit();
  items.clear();
  for (std::string& argument : arguments) items.push_back(make_system_str(argument));
}

void fill_sys_module(Module& module) {
  attach_standard_streams(module);
  define_versions(module);
  define_limits(module);
  module.define("argv", &program_arguments());
  module.define("modules", &loaded_modules());
  module.define("path", &import_path());
  module.define("platform", make_str("linux"));
  module.define("byteorder", make_str(std::endian::native == std::endian::little ? "little" : "big"));
  module.define("executable", executable_path());
  module.define("exit", get_attribute(&builtins_module(), "exit"));
  define_function(module, "exception()", [](const Arguments&) { return Value(handled_exception()); });
  define_function(module, "exc_info()", [](const Arguments&) {
    Exception* handled = handled_exception();
    return tuple_of({handled != nullptr ? handled->type() : nullptr, handled, Value()});
  });
  define_function(module, "intern(string, /)", [](const Arguments& a) { return Value(intern(a.text(0))); });
  define_function(module, "getdefaultencoding()", [](const Arguments&) { return make_str("utf-8"); });
}

}  // namespace weft::lang
