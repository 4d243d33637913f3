// One file for each kernel: a line that gives the format, the key and the object's digest, then the object.
#include "jit/cache/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "runtime/files/replacement.h"

namespace weft::jit {
namespace {

constexpr int kFormatVersion = 1;
constexpr uint64_t kDefaultLimit = uint64_t{512} << 20;
constexpr uint64_t kBlockBytes = 4096;
// Holds a byte for each block written since the last eviction. Appending needs no lock, and nobody has to list the folder.
constexpr const char* kGrowthFile = "growth";
// An eviction frees this share of the limit, and the next is due when as much has been written.
constexpr uint64_t kShares = 8;

uint64_t blocks_for(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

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

uint64_t DiskCache::default_limit() {
  const char* value = std::getenv("WEFT_CACHE_LIMIT_MB");
  if (value == nullptr || *value == '\0') return kDefaultLimit;
  const std::string_view text = value;
  uint32_t mebibytes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), mebibytes);
  if (error != std::errc() || end != text.end()) {
    throw std::invalid_argument(fmt::format("WEFT_CACHE_LIMIT_MB must be a whole number of mebibytes, not '{}'", text));
  }
  return uint64_t{mebibytes} << 20;
}

DiskCache::DiskCache(const std::filesystem::path& root, uint64_t limit) : limit_(limit) {
  if (root.empty() || limit == 0) return;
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
  if (header != header_of(key, object)) return std::nullopt;
  // Its time is that of its last use.
  utimensat(AT_FDCWD, (folder_ / key).c_str(), nullptr, 0);
  return object;
}

void DiskCache::write(const std::string& key, std::string_view object) const {
  if (folder_.empty()) return;
  const std::string contents = fmt::format("{}\n{}", header_of(key, object), object);
  try {
    runtime::Replacement file(folder_ / key, runtime::Replacement::Purpose::Cache);
    file.append(contents.data(), contents.size());
    file.commit();
  } catch (const std::system_error&) {
    return;
  }
  note_growth(contents.size());
}

void DiskCache::note_growth(uint64_t bytes) const {
  const int file = open((folder_ / kGrowthFile).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const std::string marks(blocks_for(bytes), '.');
  const bool is_noted = ::write(file, marks.data(), marks.size()) == std::ssize(marks);
  const bool is_due = !is_noted || lseek(file, 0, SEEK_END) * kBlockBytes >= limit_ / kShares;
  if (file >= 0) close(file);
  if (is_due) evict();
}

// Other processes may be at work here. A file that vanishes under a reader is read whole, or is a miss.
void DiskCache::evict() const {
  struct Entry {
    std::pair<time_t, long> used;
    uint64_t bytes;
    std::filesystem::path path;
  };
  unlink((folder_ / kGrowthFile).c_str());
  std::vector<Entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder_, error), end; !error && at != end; at.increment(error)) {
    struct stat status{};
    if (lstat(at->path().c_str(), &status) != 0) continue;
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, blocks_for(status.st_size) * kBlockBytes, at->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > limit_ - limit_ / kShares) unlink(entry.path.c_str());
  }
}

}  // namespace weft::jit
