#include "jit/cuda/device_code.h"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace weft::jit {
namespace {

constexpr std::string_view kInclude = "#include \"runtime/cuda/device/";

std::string_view text_of(std::string_view path) {
  const auto file = std::ranges::find(device_files(), path, &DeviceFile::path);
  if (file == device_files().end()) throw std::logic_error("a program includes the unknown file " + std::string(path));
  return file->text;
}

void expand(std::string_view text, std::set<std::string_view>& included, std::string& result) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.starts_with(kInclude)) {
      const std::string_view path = line.substr(kInclude.size(), line.rfind('"') - kInclude.size());
      if (included.insert(path).second) expand(text_of(path), included, result);
    } else if (line != "#pragma once") {
      result.append(line).push_back('\n');
    }
  }
}

}  // namespace

std::string self_contained(std::string_view program) {
  std::set<std::string_view> included;
  std::string result;
  expand(program, included, result);
  return result;
}

}  // namespace weft::jit
