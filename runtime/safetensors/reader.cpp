// Maps a safetensors file, and trusts none of its offsets.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <tuple>

#include "runtime/files/mappings.h"
#include "runtime/safetensors/header.h"

namespace weft::runtime {
namespace {

constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
// A mapping breaks if its file is cut short later, and for a small file it saves nothing.
constexpr size_t kSmallestMapping = size_t{1} << 20;

// torch.save writes a zip archive around a pickle, or in its older form a bare one, which opens with its protocol number.
bool looks_like_pickle(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04") || (bytes.size() >= 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5);
}

std::string_view header_text(std::string_view bytes, const std::string& path) {
  uint64_t length = UINT64_MAX;
  if (bytes.size() >= kLengthBytes) std::memcpy(&length, bytes.data(), kLengthBytes);
  const bool opens_header = length <= kLongestHeader && bytes.substr(kLengthBytes).starts_with('{');
  if (!opens_header && looks_like_pickle(bytes)) {
    throw std::runtime_error(
        fmt::format("cannot load '{}': it is a pickle, which can run code, and Weft reads only safetensors; convert it with "
                    "safetensors.torch.save_file",
                    path));
  }
  if (bytes.starts_with("version https://git-lfs"))
    throw_damaged(path, "it is a Git LFS pointer; `git lfs pull` fetches the data");
  if (bytes.size() < kLengthBytes) throw_damaged(path, fmt::format("it is truncated, with only {} bytes", bytes.size()));
  if (length > kLongestHeader)
    throw_damaged(path, fmt::format("it claims a header of {} bytes, so it is another kind of file", length));
  if (length > bytes.size() - kLengthBytes) {
    throw_damaged(path,
                  fmt::format("it is truncated: its header needs {} bytes, and it has {}", length + kLengthBytes, bytes.size()));
  }
  return bytes.substr(kLengthBytes, length);
}

// The tensors, in order, must cover the data with no gap and no overlap.
void check_coverage(const std::vector<HeaderEntry>& entries, uint64_t data_bytes, const std::string& path) {
  uint64_t covered = 0;
  for (const HeaderEntry& entry : entries) {
    if (entry.begin != covered) {
      throw_damaged(path, fmt::format("tensor '{}' starts at byte {} of the data, not at {}", entry.name, entry.begin, covered));
    }
    covered = entry.end;
  }
  if (covered > data_bytes) {
    throw_damaged(path, fmt::format("it is truncated: its tensors need {} bytes, and it has {}", covered, data_bytes));
  }
  if (covered < data_bytes) throw_damaged(path, fmt::format("{} bytes follow its last tensor", data_bytes - covered));
}

Memory memory_of(const HeaderEntry& entry, const std::shared_ptr<Memory>& mapping, size_t data_start, const std::string& path) {
  const size_t start = data_start + entry.begin;
  const size_t bytes = entry.end - entry.begin;
  const std::byte* data = mapping->data() + start;
  if (entry.dtype == DType::Bool && std::any_of(data, data + bytes, [](std::byte b) { return b > std::byte{1}; })) {
    throw_damaged(path, fmt::format("the bool tensor '{}' holds a byte that is neither 0 nor 1", entry.name));
  }
  if (mapping->size() >= kSmallestMapping && start % size_of(entry.dtype) == 0) return Memory::part_of(mapping, start, bytes);
  Memory copy = Memory::allocate(bytes);
  std::copy_n(data, bytes, copy.data());
  return copy;
}

SafetensorsFile read_contents(const std::shared_ptr<Memory>& mapping, const std::string& path) {
  const std::string_view text = header_text({reinterpret_cast<const char*>(mapping->data()), mapping->size()}, path);
  Header header = parse_header(text, path);
  std::sort(header.entries.begin(), header.entries.end(), [](const HeaderEntry& a, const HeaderEntry& b) {
    return std::tie(a.begin, a.end, a.name) < std::tie(b.begin, b.end, b.name);
  });
  const size_t data_start = kLengthBytes + text.size();
  check_coverage(header.entries, mapping->size() - data_start, path);

  SafetensorsFile file{{}, std::move(header.metadata)};
  for (const HeaderEntry& entry : header.entries) {
    file.tensors.push_back({entry.name, entry.dtype, entry.sizes, memory_of(entry, mapping, data_start, path)});
  }
  return file;
}

}  // namespace

SafetensorsFile read_safetensors(const std::string& path) { return read_contents(map_until_written(path), path); }

SafetensorsFile read_safetensors(Memory contents, const std::string& path) {
  return read_contents(std::make_shared<Memory>(std::move(contents)), path);
}

}  // namespace weft::runtime
