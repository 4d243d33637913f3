// The JSON header of a safetensors file.
#pragma once

#include "runtime/safetensors/safetensors.h"

namespace weft::runtime {

struct HeaderEntry {
  std::string name;
  DType dtype = DType::Float32;
  Dims sizes;
  uint64_t begin = 0;  // in bytes, from the end of the header
  uint64_t end = 0;
};

struct Header {
  std::vector<HeaderEntry> entries;
  Metadata metadata;
};

// Checks each entry alone: its offsets span just the bytes that its shape needs.
Header parse_header(std::string_view text, const std::string& path);
std::string format_header(const Header& header);

[[noreturn]] void throw_damaged(const std::string& path, const std::string& cause);

}  // namespace weft::runtime
