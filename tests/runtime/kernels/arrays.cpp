// Operands for kernel tests.
#include "tests/runtime/kernels/arrays.h"

#include <cmath>
#include <numeric>

#include "runtime/core/threads.h"

namespace weft::runtime::test {
namespace {

std::vector<std::byte*> addresses_of(const View& view) {
  std::vector<std::byte*> addresses(view.element_count());
  if (addresses.empty()) return addresses;
  std::byte** const list = addresses.data();
  list[0] = static_cast<std::byte*>(view.data);
  int64_t filled = 1;
  for (size_t dimension = view.rank(); dimension-- > 0;) {
    const int64_t step = view.strides[dimension] * static_cast<int64_t>(size_of(view.dtype));
    const int64_t end = filled * view.sizes[dimension];
    for (int64_t i = filled; i < end; ++i) list[i] = list[i - filled] + step;
    filled = end;
  }
  return addresses;
}

double random_fraction() {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<double>(state >> 11) * 0x1p-53;
}

}  // namespace

int64_t random_size(int64_t most) { return static_cast<int64_t>(std::pow(static_cast<double>(most + 1), random_fraction())); }

Array::Array(DType dtype, const Dims& sizes, Layout layout) : View{nullptr, dtype, sizes, Dims(sizes.size())} {
  std::vector<size_t> order(rank());
  std::iota(order.rbegin(), order.rend(), 0);
  if (layout == Layout::Transposed && rank() >= 2) std::swap(order[0], order[1]);
  if (layout == Layout::Swapped && rank() >= 3) std::swap(order[1], order[2]);
  int64_t stride = layout == Layout::Gapped ? 2 : 1;
  for (const size_t dimension : order) {
    strides[dimension] = stride;
    stride *= sizes[dimension] + (layout == Layout::Gapped ? 1 : 0);
  }
  memory = std::make_shared<std::vector<std::byte>>(stride * size_of(dtype), std::byte{0xff});
  data = memory->data();
}

Array& Array::assign(const Values& values) {
  const double* next = values.data();
  for (std::byte* address : addresses_of(*this)) store_float(address, dtype, *next++);
  return *this;
}

Array& Array::randomize(double low, double high) {
  for (std::byte* address : addresses_of(*this)) {
    const double value = low + (high - low) * random_fraction();
    store_float(address, dtype, is_floating(dtype) ? value : std::floor(value));
  }
  return *this;
}

Values Array::values() const {
  Values values(element_count());
  double* next = values.data();
  for (const std::byte* address : addresses_of(*this)) *next++ = load_float(address, dtype);
  return values;
}

Array Array::expanded(const Dims& wanted) const {
  Array result = *this;
  result.sizes = wanted;
  result.strides.insert(result.strides.begin(), wanted.size() - rank(), 0);
  for (size_t i = 0; i < rank(); ++i) {
    if (sizes[i] == 1) result.strides[wanted.size() - rank() + i] = 0;
  }
  return result;
}

Array array_of(DType dtype, const Values& values) { return Array(dtype, {std::ssize(values)}).assign(values); }

void run(const Operation& operation, const std::vector<View>& inputs, const std::vector<View>& outputs) {
  run_primitive(operation, inputs, outputs);
}

testing::AssertionResult is_close(const Values& actual, const Values& expected, double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i], wanted = expected[i];
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (std::isfinite(wanted) && std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted))) continue;
    return testing::AssertionFailure() << "element " << i << " is " << got << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

double tolerance_of(DType dtype) {
  if (is_narrow_float(dtype)) return dtype == DType::Float16 ? 1e-3 : 8e-3;
  if (dtype == DType::Float32) return 3e-5;
  return dtype == DType::Float64 ? 1e-12 : 0;
}

void with_thread_counts(const std::function<void()>& check) {
  for (const int threads : {1, 3}) {
    SCOPED_TRACE(testing::Message() << threads << " threads");
    set_thread_count(threads);
    check();
  }
}

}  // namespace weft::runtime::test
