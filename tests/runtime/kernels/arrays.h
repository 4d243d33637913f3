// Operands for kernel tests: arrays in several layouts, read and written one element at a time.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <vector>

#include "runtime/kernels/micro/microkernels.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime::test {

// Transposed swaps the last two dimensions in memory, and Swapped the two before the last. Gapped has no unit stride.
enum class Layout : uint8_t { Dense, Transposed, Swapped, Gapped };
inline constexpr std::array kLayouts{Layout::Dense, Layout::Transposed, Layout::Swapped, Layout::Gapped};

using Values = std::vector<double>;

// Its memory is exactly as large as it needs, and starts as litter.
struct Array : View {
  Array(DType dtype, const Dims& sizes, Layout layout = Layout::Dense);

  // These three go in row-major order.
  Array& assign(const Values& values);
  Array& randomize(double low = -1, double high = 1);
  Values values() const;

  Array expanded(const Dims& wanted) const;

  std::shared_ptr<std::vector<std::byte>> memory;
};

// From 1 to `most`, with every order of magnitude as likely. The sequence goes on through --gtest_repeat.
int64_t random_size(int64_t most);

Array array_of(DType dtype, const Values& values);
void run(const Operation& operation, const std::vector<View>& inputs, const std::vector<View>& outputs);

// Within `tolerance` times one more than the expected magnitude. NaN matches NaN.
testing::AssertionResult is_close(const Values& actual, const Values& expected, double tolerance = 0);
double tolerance_of(DType dtype);

// Runs `check` with one thread and with three.
void with_thread_counts(const std::function<void()>& check);

// AVX2's, and AVX-512's or, on a machine without it, its geometry compiled for AVX2.
std::vector<const Microkernels*> microkernel_tables();

}  // namespace weft::runtime::test
