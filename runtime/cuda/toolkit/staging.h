// Copies between the host and a GPU through pinned memory, which the GPU can reach while the host goes on.
#pragma once

#include <array>

#include "runtime/cuda/toolkit/driver.h"

namespace weft::runtime::cuda {

// A ring of buffers: the host fills or empties one while the GPU works on another. The caller holds the GPU's lock.
class Staging {
 public:
  explicit Staging(CUstream stream);

  void upload(std::byte* to, const std::byte* from, size_t bytes);
  void download(std::byte* to, const std::byte* from, size_t bytes);

 private:
  struct Buffer {
    std::byte* data = nullptr;
    CUevent done = nullptr;
  };
  // Part of a buffer.
  struct Room {
    std::byte* data = nullptr;
    size_t bytes = 0;
    CUevent done = nullptr;
  };

  // Up to `bytes` that no copy is using.
  Room take(size_t bytes);

  CUstream stream_;
  std::array<Buffer, 4> buffers_;
  size_t current_ = 0;
  size_t used_ = 0;  // of the current buffer
};

}  // namespace weft::runtime::cuda
