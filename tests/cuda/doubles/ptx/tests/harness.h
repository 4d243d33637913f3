// Compiles a kernel with NVRTC, and runs it on vectors.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <tuple>
#include <vector>

#include "tests/cuda/doubles/ptx/interpreter.h"

namespace weft::ptx {

std::unique_ptr<Module> compile(const std::string& source, int architecture = 90);

struct Shape {
  Dimensions grid{1, 1, 1};
  Dimensions block{32, 1, 1};
  size_t shared_bytes = 0;
};
inline Shape shape(uint32_t blocks, uint32_t threads, size_t shared_bytes = 0) {
  return {{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

// The vectors of one launch, each an allocation of its exact size.
class Arguments final : public GlobalMemory {
 public:
  using Touch = std::tuple<uint64_t, size_t, Access>;
  static uint64_t address_of(size_t vector) { return uint64_t{vector + 1} << 40; }

  template <typename T>
  void add(std::vector<T>& values) {
    allocations_.push_back(
        {address_of(allocations_.size()), values.size() * sizeof(T), reinterpret_cast<std::byte*>(values.data())});
    add(allocations_.back().address);
  }
  template <typename T>
  void add(const T& value) {
    values_.emplace_back(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  void launch(const Kernel& kernel, const Shape& shape);

  std::optional<Allocation> find(uint64_t address) override;
  void touched(uint64_t address, size_t bytes, Access access) override { touches.emplace_back(address, bytes, access); }

  std::vector<Touch> touches;

 private:
  std::vector<Allocation> allocations_;
  std::vector<std::string> values_;
};

template <typename... Values>
std::vector<Arguments::Touch> run(const Kernel* kernel, const Shape& shape, Values&&... values) {
  Arguments arguments;
  (arguments.add(values), ...);
  arguments.launch(*kernel, shape);
  return arguments.touches;
}

// Runs the kernel `k`. In the source, KERNEL declares a kernel, and `t` is threadIdx.x.
template <typename... Values>
std::vector<Arguments::Touch> run(const std::string& source, const Shape& shape, Values&&... values) {
  return run(compile(source)->kernel("k"), shape, values...);
}

}  // namespace weft::ptx
