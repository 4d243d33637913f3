#include "runtime/files/mappings.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <optional>

namespace weft::runtime {
namespace {

using FileId = std::pair<dev_t, ino_t>;

struct Mappings {
  std::mutex mutex;
  std::multimap<FileId, std::weak_ptr<Memory>> by_file;
  size_t next_sweep = 0;
};

Mappings& mappings() {
  static Mappings instance;
  return instance;
}

std::optional<FileId> id_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(FileId(status.st_dev, status.st_ino)) : std::nullopt;
}

// Touching each page would not do: cutting a file short also drops the private copies of its pages.
void replace_by_copy(const Memory& memory) {
  void* copy = mmap(nullptr, memory.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) throw std::bad_alloc();
  std::memcpy(copy, memory.data(), memory.size());
  if (mremap(copy, memory.size(), memory.size(), MREMAP_MAYMOVE | MREMAP_FIXED, memory.data()) != MAP_FAILED) return;
  munmap(copy, memory.size());
  throw std::bad_alloc();
}

}  // namespace

std::shared_ptr<Memory> map_until_written(const std::string& path) {
  auto memory = std::make_shared<Memory>(Memory::map_file(path));
  auto& [mutex, by_file, next_sweep] = mappings();
  const std::lock_guard lock(mutex);
  if (by_file.size() >= next_sweep) {
    std::erase_if(by_file, [](const auto& entry) { return entry.second.expired(); });
    next_sweep = 2 * by_file.size() + 1;
  }
  if (const std::optional<FileId> id = id_of(path); id && memory->size() > 0) by_file.emplace(*id, memory);
  return memory;
}

void detach_mappings(const std::string& path) {
  auto& [mutex, by_file, next_sweep] = mappings();
  const std::lock_guard lock(mutex);
  const std::optional<FileId> id = by_file.empty() ? std::nullopt : id_of(path);
  if (!id) return;
  for (auto [entry, end] = by_file.equal_range(*id); entry != end; entry = by_file.erase(entry)) {
    if (const std::shared_ptr<Memory> memory = entry->second.lock()) replace_by_copy(*memory);
  }
}

}  // namespace weft::runtime
