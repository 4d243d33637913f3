// Running what is typed at the prompt.
#pragma once

#include "lang/syntax/source.h"
#include "lang/values/class.h"

namespace weft::lang {

// Makes an empty `__main__`, and puts the current folder on the import path.
Module& open_main_module();

// Runs `file` in `module`. An expression statement outside functions and classes shows its value, which `_` then keeps.
void run_typed(const SourceFile& file, Module& module);

}  // namespace weft::lang
