// One file for each kernel: a line that gives the format, the key and the object's digest, then the object.
#include "jit/cache/disk_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace weft::jit {
namespace {

constexpr int kFormatVersion = 1;

std::string header_of(const std::string& key, std::string_view object) {
  return fmt::format("weft-kernel {} {} {}", kFormatVersion, key, digest_of(object));
}

bool is_private(const std::filesystem::path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::filesystem::path path_in(const char* variable, const char* below) {
  const char* value = std::getenv(variable);
  return value == nullptr || *value == '\0' ? std::filesystem::path() : std::filesystem::path(value) / below;
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::filesystem::path DiskCache::default_root() {
  for (const auto& root : {path_in("WEFT_CACHE_DIR", ""), path_in("XDG_CACHE_HOME", "weft"), path_in("HOME", ".cache/weft")}) {
    if (!root.empty()) return root;
  }
  return {};
}

DiskCache::DiskCache(const std::filesystem::path& root) {
  if (root.empty()) return;
  std::error_code error;
  // Absolute, since a script may change its working folder.
  const std::filesystem::path folder = std::filesystem::absolute(root, error) / fmt::format("kernels-{}", kFormatVersion);
  std::filesystem::create_directories(root, error);
  mkdir(folder.c_str(), S_IRWXU);
  if (is_private(folder)) folder_ = folder;
}

std::optional<std::string> DiskCache::read(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  std::ifstream file(folder_ / key, std::ios::binary);
  std::string header;
  if (!std::getline(file, header)) return std::nullopt;
  std::ostringstream rest;
  rest << file.rdbuf();
  std::string object = std::move(rest).str();
  return header == header_of(key, object) ? std::optional(std::move(object)) : std::nullopt;
}

void DiskCache::write(const std::string& key, std::string_view object) const {
  if (folder_.empty()) return;
  std::string draft = folder_ / (key + ".XXXXXX");
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string contents = fmt::format("{}\n{}", header_of(key, object), object);
  const bool is_whole = ::write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) != 0 || !is_whole || rename(draft.c_str(), (folder_ / key).c_str()) != 0) unlink(draft.c_str());
}

}  // namespace weft::jit
