// Object files kept between processes. docs/jit.md gives the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace weft::jit {

// 32 hexadecimal digits that depend on every byte.
std::string digest_of(std::string_view bytes);

// A cache only saves time, so nothing here fails: a missing, damaged or foreign file is a miss, and a failed write is dropped.
class DiskCache {
 public:
  // WEFT_CACHE_DIR, or "weft" in the user's cache folder. Empty if there is none.
  static std::filesystem::path default_root();
  // WEFT_CACHE_LIMIT_MB in bytes, or 512 MiB. Throws if the variable is not a whole number.
  static uint64_t default_limit();

  // Its files are run as code, so a folder that another user owns or may write to is not used.
  explicit DiskCache(const std::filesystem::path& root, uint64_t limit = default_limit());

  std::optional<std::string> read(const std::string& key) const;
  void write(const std::string& key, std::string_view object) const;

 private:
  void note_growth(uint64_t bytes) const;
  void evict() const;

  uint64_t limit_;
  std::filesystem::path folder_;  // empty where it cannot be used
};

}  // namespace weft::jit
