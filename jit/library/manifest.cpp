// In version 1 it is words: "weft-library 1 NAME RANKS", and for each entry its name, its count of results,
// and 1 if they are a tuple or else 0.
#include "jit/library/manifest.h"

#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "runtime/core/memory.h"

namespace weft::jit {
namespace {

constexpr const char* kSignature = "weft-library";
constexpr int kVersion = 1;

// Zeros where the file ends too soon.
template <class T>
T read_at(std::string_view file, uint64_t offset) {
  T value{};
  if (offset <= file.size() && sizeof value <= file.size() - offset) std::memcpy(&value, file.data() + offset, sizeof value);
  return value;
}

std::string_view part_of(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : "";
}

// Empty where there is none.
std::string_view find_section(std::string_view file, std::string_view name) {
  if (!file.starts_with(ELFMAG)) return {};
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  const auto section = [&](size_t index) { return read_at<Elf64_Shdr>(file, header.e_shoff + (index * sizeof(Elf64_Shdr))); };
  const auto contents = [&](size_t index) { return part_of(file, section(index).sh_offset, section(index).sh_size); };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const std::string_view rest = part_of(contents(header.e_shstrndx), section(index).sh_name, name.size() + 1);
    if (rest.substr(0, rest.find('\0')) == name) return contents(index);
  }
  return {};
}

}  // namespace

std::string to_string(const Manifest& manifest) {
  std::string text = fmt::format("{} {} {} {}", kSignature, kVersion, manifest.name, manifest.ranks);
  for (const auto& [name, count, is_tuple] : manifest.entries) text += fmt::format(" {} {} {:d}", name, count, is_tuple);
  return text;
}

Manifest read_manifest(const std::string& path) {
  const runtime::Memory file = runtime::Memory::map_file(path);
  std::istringstream words(
      std::string(find_section({reinterpret_cast<const char*>(file.data()), file.size()}, kManifestSection)));
  Manifest manifest;
  std::string signature;
  int version = 0;
  if (!(words >> signature >> version >> manifest.name >> manifest.ranks) || signature != kSignature) {
    throw std::runtime_error(fmt::format("'{}' is not a whole library that `weft build` wrote", path));
  }
  if (version > kVersion) throw std::runtime_error(fmt::format("'{}' was built by a newer version of Weft", path));
  for (Manifest::Entry entry; words >> entry.name >> entry.result_count >> entry.returns_tuple;)
    manifest.entries.push_back(entry);
  return manifest;
}

}  // namespace weft::jit
