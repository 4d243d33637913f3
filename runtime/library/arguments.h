// The caller's tensors for one call of an entry: checked, and made contiguous.
#pragma once

#include "runtime/library/description.h"
#include "runtime/library/tensors.h"

namespace weft::runtime::library {

// Each method throws std::invalid_argument, naming the argument.
class Arguments {
 public:
  Arguments(const Entry& entry, const DLTensor* given, size_t count);

  int64_t size(const DynamicSize& which) const { return views_[which.argument].sizes[which.dim]; }
  // "argument 0 (x)"
  std::string name_of(size_t index) const;
  // The address of its elements in row-major order.
  std::byte* place(size_t index, bool is_written);
  // Gives the caller what the entry wrote into copies.
  void write_back() const;

 private:
  struct Copy {
    size_t argument;
    Memory memory;
    bool is_written;
  };

  View check(size_t index, const DLTensor& tensor) const;
  void check_kind(size_t index, const DLTensor& tensor) const;
  void check_extent(size_t index, const View& view) const;
  void check_writable(size_t index) const;
  [[noreturn]] void refuse(size_t index, const std::string& fault) const;

  const Entry& entry_;
  absl::InlinedVector<View, 4> views_;
  std::vector<Copy> copies_;
};

}  // namespace weft::runtime::library
