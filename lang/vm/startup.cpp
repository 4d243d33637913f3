// Starts the language, and runs scripts.
#include <cstdlib>
#include <memory>

#include "lang/builtins/install.h"
#include "lang/vm/function_members.h"
#include "lang/vm/generator.h"
#include "lang/vm/imports.h"
#include "lang/vm/module_finder.h"
#include "lang/vm/prelude.h"
#include "lang/vm/safe_points.h"

namespace weft::lang {
namespace {

void add_folders_from_environment() {
  const char* setting = std::getenv("WEFT_PATH");
  for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) import_path().append(make_str(folder));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
  }
}

// With links followed, so that a linked script finds the modules beside the real one.
std::string folder_of(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  const std::string full = resolved ? resolved.get() : path;
  const size_t slash = full.rfind('/');
  return slash == std::string::npos ? "" : full.substr(0, std::max<size_t>(slash, 1));
}

}  // namespace

Module& builtins_module() {
  static Module* const module = [] {
    create_builtin_classes();
    auto* builtins = new Module("builtins");
    builtins->retain();
    return builtins;
  }();
  return *module;
}

void start_language(std::span<const EmbeddedFile> standard_library) {
  if (call_stack.top != nullptr) return;
  Module& builtins = builtins_module();
  create_call_stack(builtins.globals());
  set_standard_library(standard_library);
  add_folders_from_environment();
  loaded_modules().set(intern("builtins"), &builtins);
  install_core_builtins(builtins);
  install_text_builtins(builtins);
  install_function_members();
  install_generators(builtins);
  register_standard_modules();
  load_prelude();
}

Ref<Module> add_main_module(const std::string& folder) {
  std::vector<Value>& folders = import_path().edit();
  folders.insert(folders.begin(), make_str(folder));
  Ref<Module> module = make<Module>("__main__");
  module->define("__package__", Value());
  loaded_modules().set(intern("__main__"), module);
  return module;
}

void run_main_file(const std::string& path) {
  std::string text = read_source_file(path);
  const Ref<Module> module = add_main_module(folder_of(path));
  module->define("__file__", make_str(path));
  run_source(std::move(text), path, *module);
  safe_point();
}

void run_source(std::string text, const std::string& file_name, Module& module) {
  run_in_module(SourceFile::add(file_name, std::move(text), false), module);
}

}  // namespace weft::lang
