// What every fuzz target has.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

// Aborts on a fault.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace weft::fuzzers {

inline void require(bool holds, std::string_view promise, std::string_view details = {}) {
  if (holds) return;
  std::cerr << "It does not hold that " << promise << '\n' << details << '\n';
  std::abort();
}

inline std::string_view as_text(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

}  // namespace weft::fuzzers
