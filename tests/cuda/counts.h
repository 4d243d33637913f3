// Reads what the doubles have counted in this process. README.md lists the names.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace weft::doubles {

inline uint64_t count_of(const std::string& name) {
  std::ifstream file(std::string(std::getenv("WEFT_DOUBLE_LOG")) + "/" + std::to_string(getpid()) + ".counts");
  uint64_t value = 0;
  for (std::string found; file >> found >> value;) {
    if (found == name) return value;
  }
  return 0;
}

}  // namespace weft::doubles
