// Registers the native modules by name.
#include "lang/modules/native_modules.h"

#include "lang/builtins/install.h"
#include "lang/vm/modules.h"

namespace weft::lang {

void register_standard_modules() {
  register_native_module("math", fill_math_module);
  register_native_module("sys", fill_sys_module);
  register_native_module("time", fill_time_module);
  register_native_module("unicodedata", fill_unicodedata_module);
  register_native_module("_os", fill_os_module);
  register_native_module("_struct", fill_struct_module);
  register_native_module("_random", fill_random_module);
  register_native_module("_json", [](Module& module) {
    fill_json_reader(module);
    fill_json_writer(module);
  });
  register_native_module("_support", fill_support_module);
}

}  // namespace weft::lang
