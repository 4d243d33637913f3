// Blocks of host memory that tensors and plans own.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace weft::runtime {

class Memory {
 public:
  Memory() = default;
  Memory(Memory&& other) noexcept;
  Memory& operator=(Memory&& other) noexcept;
  ~Memory();

  // Uninitialized and aligned to 64 bytes, from a cache of freed blocks, because fresh pages cost more than most kernels.
  // Throws a std::bad_alloc whose message gives the size.
  static Memory allocate(size_t bytes);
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
  std::shared_ptr<Memory> whole_;
};

// The bytes that `allocate` has handed out and not got back.
size_t allocated_bytes();

}  // namespace weft::runtime
