// The list of a library's entries, which lies in a section of its file for `weft.load_library` to read.
#pragma once

#include <string>
#include <vector>

namespace weft::jit {

inline constexpr const char* kManifestSection = ".weft";

struct Manifest {
  struct Entry {
    std::string name;
    size_t result_count = 0;
    bool returns_tuple = false;
  };

  std::string name;
  int ranks = 1;
  std::vector<Entry> entries;
};

std::string to_string(const Manifest& manifest);
// Runs none of the file's code. Throws std::system_error, or std::runtime_error where it is no library of Weft's.
Manifest read_manifest(const std::string& path);

}  // namespace weft::jit
