// Where a module's name leads: to native code, to the embedded library, or to a file.
#include "lang/vm/module_finder.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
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
