#include "frontend/explain/output/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "frontend/explain/wording.h"

namespace weft::explain {
namespace {

namespace fs = std::filesystem;

std::string refusal(const fs::path& path, int error) {
  return error == 0 ? "" : fmt::format("cannot write '{}': {}", printable(path.string()), std::strerror(error));
}

// Permissions alone do not tell: root has them even in /proc.
int try_file_in(const fs::path& folder) {
  std::string name = (folder.empty() ? "." : folder) / ".weft-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) return errno;
  close(descriptor);
  unlink(name.c_str());
  return 0;
}

int find_folder_error(const fs::path& path) {
  struct stat status{};
  if (path.empty() || stat(path.c_str(), &status) == 0) return try_file_in(path);
  return errno == ENOENT ? find_folder_error(path.parent_path()) : errno;
}

}  // namespace

std::string check_file(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return refusal(path, errno == ENOENT ? try_file_in(path.parent_path()) : errno);
  if (S_ISDIR(status.st_mode)) return refusal(path, EISDIR);
  return refusal(path, access(path.c_str(), W_OK) == 0 ? 0 : errno);
}

std::string check_folder(const fs::path& path) { return refusal(path, find_folder_error(path)); }

void write_file(const fs::path& path, std::string_view text) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  int error = file == nullptr || std::fwrite(text.data(), 1, text.size(), file) != text.size() ? errno : 0;
  if (file != nullptr && std::fclose(file) != 0 && error == 0) error = errno;
  if (error != 0) throw std::runtime_error(refusal(path, error));
}

}  // namespace weft::explain
