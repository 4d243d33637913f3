// Where a module's name leads: to native code, to the embedded library, or to a file.
#pragma once

#include <optional>

#include "lang/vm/modules.h"

namespace weft::lang {

// A module may have both a native half and a file of the library. The native half is filled in first.
struct ModuleOrigin {
  const std::function<void(Module&)>* fill = nullptr;
  const EmbeddedFile* embedded = nullptr;
  std::string file;
  // Only a package has one.
  std::string folder;
  bool is_library = false;
};

void set_standard_library(std::span<const EmbeddedFile> files);

std::optional<ModuleOrigin> find_in_library(const std::string& name);
// `name` has no dots. A bare folder is returned only if no folder has a file for the name.
std::optional<ModuleOrigin> find_in_folders(const std::string& name, List& folders);

// "weft.nn" for "torch.nn".
std::string without_alias(const std::string& name);
// The names that `import` could find inside `package`, or at the top where that is empty. Some may come twice. Loads nothing.
std::vector<std::string> list_modules(const std::string& package);

// Raises OSError. Stops reading once the text is over the size limit.
std::string read_source_file(const std::string& path);

}  // namespace weft::lang
