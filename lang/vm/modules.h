// Starting the language, and finding, loading and running modules.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/values/class.h"

namespace weft::lang {

// A file of the standard library, built into the program.
struct EmbeddedFile {
  std::string_view path;  // such as "weft/nn/__init__.dsl"
  std::string_view text;
};

// Creates the builtins, and loads the library's `_prelude.dsl`.
void start_language(std::span<const EmbeddedFile> standard_library);

// `fill` runs at the first import of `name`.
void register_native_module(std::string name, std::function<void(Module&)> fill);
// Makes `alias` and `alias.x` other names for the modules `name` and `name.x`.
void register_module_alias(std::string alias, std::string name);

Module& builtins_module();
// The module itself, not its top package.
Module& import_module(std::string_view name);
// `sys.modules` and `sys.path`.
Dict& loaded_modules();
List& import_path();

// Runs a file as `__main__`. An uncaught error leaves as Raised.
void run_main_file(const std::string& path);
// Runs text in a module. `file_name` is for tracebacks.
void run_source(std::string text, const std::string& file_name, Module& module);

}  // namespace weft::lang
