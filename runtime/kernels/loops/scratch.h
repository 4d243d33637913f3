// Working memory for the length of a scope. Each thread reuses its own, which is therefore warm in its cache.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::runtime {

class Scratch {
 public:
  // Uninitialized, and aligned to 64 bytes.
  explicit Scratch(size_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  void* data() const { return data_; }

 private:
  std::byte* data_;
  size_t bytes_;
  bool on_stack_;
};

template <typename T>
class ScratchArray {
 public:
  explicit ScratchArray(int64_t count) : scratch_(static_cast<size_t>(count) * sizeof(T)) {}

  T* data() const { return static_cast<T*>(scratch_.data()); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  Scratch scratch_;
};

}  // namespace weft::runtime
