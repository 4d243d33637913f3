// What the import statements do.
#pragma once

#include "lang/vm/stack.h"

namespace weft::lang {

// The module itself, not its top package. `dots` counts the leading dots of a relative import.
Value import_from_frame(const Frame& importer, const std::string& name, size_t dots);
// An attribute of `module`, or else its submodule.
Value import_name(const Value& module, Str* name);
void import_all(const Value& module, Dict& globals);

// Compiles a file and runs it with the globals of `module`.
void run_in_module(const SourceFile& file, Module& module);
void run_in_module(const Ref<Code>& code, Module& module);
// Makes an empty `__main__`, and puts `folder` first on the import path.
Ref<Module> add_main_module(const std::string& folder);

}  // namespace weft::lang
