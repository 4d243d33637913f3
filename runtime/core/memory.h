// Blocks of memory, on the host or on a GPU, that tensors and plans own.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <string>

#include "runtime/core/dtype.h"

namespace weft::runtime {

// The message gives the sizes.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

class Memory {
 public:
  Memory() = default;
  Memory(Memory&& other) noexcept;
  Memory& operator=(Memory&& other) noexcept;
  ~Memory();

  // Uninitialized and aligned to 64 bytes, from a cache of freed blocks, because fresh pages cost more than most kernels.
  // Throws OutOfMemory.
  static Memory allocate(size_t bytes, Device device = {});
  // A whole file. Writes stay in this process unless `shared`. Throws std::system_error.
  static Memory map_file(const std::string& path, bool shared = false);
  // Part of a block, which it keeps alive.
  static Memory part_of(std::shared_ptr<Memory> whole, size_t offset, size_t bytes);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  // False for a mapping or a part, whose address matters to others.
  bool is_allocated() const { return origin_ == Origin::Allocated; }

 private:
  enum class Origin : unsigned char { Nothing, Allocated, Mapped, Part };

  std::byte* data_ = nullptr;
  size_t size_ = 0;
  Origin origin_ = Origin::Nothing;
  Device device_;  // of an allocation
  std::shared_ptr<Memory> whole_;
};

// The bytes that `allocate` has handed out and not got back.
size_t allocated_bytes();

}  // namespace weft::runtime
