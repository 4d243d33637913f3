// Where a module's name leads: to native code, to the embedded library, or to a file.
#include "lang/vm/module_finder.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>

#include "lang/syntax/source.h"
#include "lang/values/sequences.h"

namespace weft::lang {
namespace {

std::span<const EmbeddedFile> embedded_files;

std::map<std::string, std::function<void(Module&)>>& native_modules() {
  static auto* modules = new std::map<std::string, std::function<void(Module&)>>();
  return *modules;
}

bool exists(const std::string& path, mode_t kind) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

// Empty if there is none.
std::string source_with_stem(const std::string& stem) {
  for (const char* extension : {".dsl", ".py"}) {
    if (exists(stem + extension, S_IFREG)) return stem + extension;
  }
  return "";
}

// Where `path` lies under `folder`, the module or package in that folder which holds it.
void add_module_name(std::string_view path, std::string_view folder, std::vector<std::string>& names) {
  if (!path.starts_with(folder)) return;
  path.remove_prefix(folder.size());
  names.emplace_back(path.substr(0, path.find_first_of("./")));
}

}  // namespace

void set_standard_library(std::span<const EmbeddedFile> files) { embedded_files = files; }

void register_native_module(std::string name, std::function<void(Module&)> fill) {
  native_modules()[std::move(name)] = std::move(fill);
}

std::optional<ModuleOrigin> find_in_library(const std::string& name) {
  ModuleOrigin origin{.is_library = true};
  if (const auto native = native_modules().find(name); native != native_modules().end()) origin.fill = &native->second;
  std::string stem = name;
  std::replace(stem.begin(), stem.end(), '.', '/');
  for (const EmbeddedFile& file : embedded_files) {
    if (!file.path.starts_with(stem)) continue;
    const std::string_view rest = file.path.substr(stem.size());
    if (rest.starts_with('/')) origin.folder = "<stdlib>/" + stem;
    if (rest != ".dsl" && rest != "/__init__.dsl") continue;
    origin.embedded = &file;
    origin.file = "<stdlib>/" + std::string(file.path);
  }
  if (origin.fill == nullptr && origin.embedded == nullptr && origin.folder.empty()) return std::nullopt;
  return origin;
}

std::optional<ModuleOrigin> find_in_folders(const std::string& name, List& folders) {
  std::optional<ModuleOrigin> bare_folder;
  for (const Value& folder : folders.raw_items()) {
    if (!folder.is<Str>()) continue;
    const std::string& prefix = folder.as<Str>().text();
    const std::string stem = prefix.empty() ? name : fmt::format("{}/{}", prefix, name);
    if (exists(stem, S_IFDIR)) {
      const ModuleOrigin package{.file = source_with_stem(stem + "/__init__"), .folder = stem};
      if (!package.file.empty()) return package;
      if (!bare_folder) bare_folder = package;
    }
    if (std::string file = source_with_stem(stem); !file.empty()) return ModuleOrigin{.file = std::move(file)};
  }
  return bare_folder;
}

std::vector<std::string> list_modules(const std::string& package) {
  const std::string prefix = package.empty() ? "" : without_alias(package) + ".";
  std::string folder = prefix;
  std::replace(folder.begin(), folder.end(), '.', '/');
  std::vector<std::string> names;
  for (const auto& entry : native_modules()) add_module_name(entry.first, prefix, names);
  for (const EmbeddedFile& file : embedded_files) add_module_name(file.path, folder, names);
  for (const Value& root : import_path().raw_items()) {
    if (!root.is<Str>()) continue;
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::path(".") / root.as<Str>().text() / folder, ignored)) {
      const std::filesystem::path& path = entry.path();
      const bool is_source = path.extension() == ".dsl" || path.extension() == ".py";
      if (is_source || !source_with_stem(path / "__init__").empty()) names.push_back(path.stem());
    }
  }
  return names;
}

std::string read_source_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) raise_os_error(errno, path);
  std::string text;
  std::array<char, 1 << 14> block{};
  while (text.size() <= SourceFile::kSizeLimit && std::feof(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) raise_os_error(errno, path);
  }
  return text;
}

}  // namespace weft::lang
