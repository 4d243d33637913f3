// Runs a primitive on the CPU and on a GPU, and compares.
#pragma once

#include "runtime/core/memory.h"
#include "tests/runtime/kernels/arrays.h"

namespace weft::runtime::test {

// An array's bytes on a GPU, gaps included, in a block that ends with the last element.
struct Mirror : View {
  explicit Mirror(const Array& array, int gpu_index = 0);
  // Brings all those bytes back.
  void download_to(const Array& array) const;

  Memory memory;
};

// One element that stays in host memory.
Array number(DType dtype, double value, const Dims& sizes = {});
// The same memory, from `first` on, in steps of `strides`.
Array window(const Array& array, int64_t first, const Dims& sizes, const Dims& strides);

// Also holds the GPU to leaving the gaps in `outs` alone, and to loading only programs that `programs_for` lists. An input that
// begins where a result does is that result.
testing::AssertionResult agrees(const Operation& operation, const std::vector<Array>& inputs, const std::vector<Array>& outs,
                                double tolerance = 0);
inline testing::AssertionResult agrees(const Operation& operation, const std::vector<Array>& inputs, const Array& out,
                                       double tolerance = 0) {
  return agrees(operation, inputs, std::vector{out}, tolerance);
}

std::string describe(const View& view);

}  // namespace weft::runtime::test
