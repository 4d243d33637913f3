// What the interpreter needs from the ELF file that NVRTC writes.
#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace weft::ptx {

struct Cubin {
  struct Resources {
    int registers = 0;
    size_t shared_bytes = 0;  // static
  };

  int architecture = 0;
  std::string ptx;
  std::map<std::string, Resources> kernels;
};

Cubin read_cubin(const void* image);

}  // namespace weft::ptx
