// Loads modules, once each, and takes names from them.
#include "lang/vm/imports.h"

#include <map>

#include "lang/values/protocols.h"
#include "lang/vm/module_finder.h"

namespace weft::lang {
namespace {

struct Importer {
  Ref<Dict> loaded = make<Dict>();
  Ref<List> path = make<List>();
  // The library's own view, in which a script's `random.py` does not stand for `random`.
  std::map<std::string, Value> library;
  std::map<std::string, std::string> aliases;
  // Imports that failed when a trace stepped aside for them. The next trace raises the error where the import stands.
  std::map<std::string, Ref<Exception>> failures;
};

Importer& importer() {
  static auto* state = new Importer();
  return *state;
}

// No script's file can stand for a native module, or for one that has an alias.
bool is_reserved(const std::string& name, const ModuleOrigin& origin) {
  const auto& aliases = importer().aliases;
  return origin.fill != nullptr ||
         std::any_of(aliases.begin(), aliases.end(), [&](const auto& alias) { return alias.second == name; });
}

Value library_module(const std::string& name) {
  const auto found = importer().library.find(name);
  return found == importer().library.end() ? Value::unbound() : found->second;
}

Value loaded_module(const std::string& name) {
  const Value* module = importer().loaded->raw_find(intern(name));
  return module != nullptr ? *module : Value::unbound();
}

// Not reported to the recorder, and blind to the module's `__getattr__`.
Value raw_global(const Value& module, std::string_view name) {
  const Value* value = module.is<Module>() ? module.as<Module>().globals().raw_find(intern(name)) : nullptr;
  return value != nullptr ? *value : Value::unbound();
}

std::string text_of(const Value& value) { return value.is<Str>() ? value.as<Str>().text() : ""; }

void run_origin(const std::string& name, const ModuleOrigin& origin, Module& module) {
  const size_t dot = name.rfind('.');
  module.define("__package__", make_str(!origin.folder.empty() ? name : dot == std::string::npos ? "" : name.substr(0, dot)));
  if (!origin.folder.empty()) module.define("__path__", make_list({make_str(origin.folder)}));
  if (origin.fill != nullptr) (*origin.fill)(module);
  if (origin.file.empty()) return;
  module.define("__file__", make_str(origin.file));
  std::string text = origin.embedded != nullptr ? std::string(origin.embedded->text) : read_source_file(origin.file);
  run_in_module(SourceFile::add(origin.file, std::move(text), origin.is_library), module);
}

// `is_public` says whether scripts know the module by this name.
Value load_now(const std::string& name, const ModuleOrigin& origin, const Value& parent, bool is_public) {
  Value module = make<Module>(name);
  if (origin.is_library) importer().library[name] = module;
  if (is_public) importer().loaded->set(intern(name), module);
  try {
    run_origin(name, origin, module.as<Module>());
  } catch (...) {
    if (origin.is_library) importer().library.erase(name);
    if (is_public) importer().loaded->erase(intern(name));
    throw;
  }
  // A module may put something else in its own place.
  if (const Value replacement = is_public ? loaded_module(name) : module; !replacement.is_unbound()) module = replacement;
  if (origin.is_library) importer().library[name] = module;
  if (parent.is<Module>()) parent.as<Module>().define(name.substr(name.rfind('.') + 1), module);
  return module;
}

Value load(const std::string& name, const ModuleOrigin& origin, const Value& parent, bool is_public) {
  if (active_recorder == nullptr) return load_now(name, origin, parent, is_public);
  if (const auto failure = importer().failures.find(name); failure != importer().failures.end()) {
    Exception& error = *failure->second;
    throw Raised{make_exception(error.type(), error.raw_fields()[Exception::kArguments].as<Tuple>().items())};
  }
  active_recorder->restart_after([=] {
    try {
      load_now(name, origin, parent, is_public);
    } catch (const Raised& raised) {
      if (!raised.is(Error::Exception)) throw;
      importer().failures[name] = raised.exception;
    }
  });
  __builtin_unreachable();
}

// The `find_` functions give Unbound where there is no such module.
Value find_top_module(const std::string& name, bool for_library) {
  Value own = library_module(name);
  if (for_library && !own.is_unbound()) return own;
  Value loaded = loaded_module(name);
  if (!for_library && !loaded.is_unbound()) return loaded;

  const std::optional<ModuleOrigin> standard = find_in_library(name);
  if (!standard && !loaded.is_unbound()) return loaded;
  const std::optional<ModuleOrigin> scripts =
      standard && is_reserved(name, *standard) ? std::nullopt : find_in_folders(name, *importer().path);
  const bool is_shadowed = !loaded.is_unbound() || (scripts && !scripts->file.empty());
  if (standard && (for_library || !is_shadowed)) return own.is_unbound() ? load(name, *standard, Value(), !is_shadowed) : own;
  return scripts ? load(name, *scripts, Value(), true) : Value::unbound();
}

Value find_submodule(const Value& parent, const std::string& parent_name, const std::string& child) {
  const std::string name = parent_name + "." + child;
  const bool is_public = loaded_module(parent_name).same_bits(parent);
  if (Value loaded = loaded_module(name); is_public && !loaded.is_unbound()) return loaded;
  std::optional<ModuleOrigin> origin;
  if (library_module(parent_name).same_bits(parent)) {
    if (Value own = library_module(name); !own.is_unbound()) return own;
    origin = find_in_library(name);
  } else if (const Value folders = raw_global(parent, "__path__"); folders.is<List>()) {
    origin = find_in_folders(child, folders.as<List>());
  }
  if (origin) return load(name, *origin, parent, is_public);
  // A module that is not a package may still hold one, as `os` holds `path`.
  const Value member = raw_global(parent, child);
  return member.is<Module>() ? member : Value::unbound();
}

[[noreturn]] void raise_no_module(const std::string& name) {
  const Value message = make_str(fmt::format("No module named '{}'", name));
  const Ref<Exception> error = make_exception(error_class(Error::ModuleNotFoundError), {&message, 1});
  set_attribute(error, intern("name"), make_str(name));
  throw Raised{error};
}

Value require_module(const std::string& written, bool for_library) {
  const RecursionGuard guard;
  const std::string name = without_alias(written);
  const size_t dot = name.rfind('.');
  Value module;
  if (dot == std::string::npos) {
    module = find_top_module(name, for_library);
  } else {
    const size_t written_dot = written.rfind('.');
    const std::string parent = name.substr(0, dot);
    const Value package = require_module(written_dot == std::string::npos ? parent : written.substr(0, written_dot), for_library);
    module = find_submodule(package, parent, name.substr(dot + 1));
  }
  if (module.is_unbound() || module.is_none()) raise_no_module(written);
  if (name != written && active_recorder == nullptr) importer().loaded->set(intern(written), module);
  return module;
}

std::string absolute_name(Dict& globals, const std::string& name, size_t dots) {
  const Value* own_package = globals.raw_find(intern("__package__"));
  std::string package = own_package != nullptr ? text_of(*own_package) : "";
  if (package.empty()) raise(Error::ImportError, "attempted relative import with no known parent package");
  for (; dots > 1; --dots) {
    const size_t dot = package.rfind('.');
    if (dot == std::string::npos) raise(Error::ImportError, "attempted relative import beyond top-level package");
    package.resize(dot);
  }
  return name.empty() ? package : package + "." + name;
}

}  // namespace

Dict& loaded_modules() { return *importer().loaded; }
List& import_path() { return *importer().path; }

void register_module_alias(std::string alias, std::string name) { importer().aliases[std::move(alias)] = std::move(name); }

std::string without_alias(const std::string& name) {
  const size_t dot = std::min(name.find('.'), name.size());
  const auto alias = importer().aliases.find(name.substr(0, dot));
  return alias == importer().aliases.end() ? name : alias->second + name.substr(dot);
}

Module& import_module(std::string_view name) {
  const Value module = require_module(std::string(name), true);
  if (!module.is<Module>()) raise(Error::ImportError, "sys.modules['{}'] is not a module", name);
  return module.as<Module>();
}

Value import_from_frame(const Frame& importer, const std::string& name, size_t dots) {
  return require_module(dots == 0 ? name : absolute_name(*importer.globals, name, dots), importer.code->is_library);
}

Value import_name(const Value& module, Str* name) {
  // A submodule comes before `__getattr__`, which may itself be importing that submodule.
  const Value* global = module.is<Module>() ? module.as<Module>().globals().find_name(name) : nullptr;
  if (global != nullptr) return *global;
  const std::string module_name = text_of(raw_global(module, "__name__"));
  Value value = find_submodule(module, module_name, name->text());
  if (value.is_unbound()) value = find_attribute(module, name);
  if (value.is_unbound()) raise(Error::ImportError, "cannot import name '{}' from '{}'", name->text(), module_name);
  return value;
}

void import_all(const Value& module, Dict& globals) {
  const Value listed = module.is<Module>() ? raw_global(module, "__all__") : find_attribute(module, intern("__all__"));
  for (const Value& name : collect(listed.is_unbound() ? get_attribute(module, "__dict__") : listed)) {
    if (!name.is<Str>()) raise(Error::TypeError, "the names in __all__ must be str, not {}", type_name(name));
    Str* interned = intern(name.as<Str>().text());
    if (!listed.is_unbound() || !interned->text().starts_with('_')) globals.set(interned, import_name(module, interned));
  }
}

void run_in_module(const SourceFile& file, Module& module) { run_in_module(compile_module(file), module); }

void run_in_module(const Ref<Code>& code, Module& module) {
  if (!code->documentation.is_none() || module.globals().find_name(intern("__doc__")) == nullptr) {
    module.define("__doc__", code->documentation);
  }
  const Ref<Function> body = make<Function>(classes.function);
  body->set(Function::kCode, code);
  body->set(Function::kModule, &module);
  call(body, {});
}

}  // namespace weft::lang
