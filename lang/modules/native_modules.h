// The standard modules, and halves of them, that are written in C++. Each is filled at its first import.
#pragma once

#include "lang/values/class.h"

namespace weft::lang {

void fill_math_module(Module& module);
// The functions of `math` over whole numbers.
void fill_integer_math(Module& module);
void fill_sys_module(Module& module);
void fill_time_module(Module& module);
void fill_os_module(Module& module);
void fill_json_reader(Module& module);
void fill_json_writer(Module& module);
void fill_struct_module(Module& module);
void fill_random_module(Module& module);
void fill_support_module(Module& module);
void fill_unicodedata_module(Module& module);

}  // namespace weft::lang
