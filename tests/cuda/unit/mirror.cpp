#include "tests/cuda/unit/mirror.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "runtime/cuda/primitives.h"
#include "runtime/cuda/programs.h"

namespace weft::runtime::test {
namespace {

size_t bytes_spanned(const View& view) {
  int64_t last = 0;
  for (size_t d = 0; d < view.rank(); ++d) last += (view.sizes[d] - 1) * view.strides[d];
  return view.element_count() == 0 ? 0 : (last + 1) * size_of(view.dtype);
}

size_t start_of(const Array& array) { return static_cast<std::byte*>(array.data) - array.memory->data(); }

// A number is marked by the size of its memory, which no other array of one element has.
constexpr size_t kNumberBytes = 9;
bool is_number(const Array& array) {
  return array.memory->size() == kNumberBytes && bytes_spanned(array) <= size_of(array.dtype);
}

Array duplicate(const Array& array) {
  Array copy = array;
  copy.memory = std::make_shared<std::vector<std::byte>>(*array.memory);
  copy.data = copy.memory->data() + start_of(array);
  return copy;
}

// As a graph with dynamic sizes describes them.
std::vector<View> without_sizes(std::vector<View> views) {
  for (View& view : views) {
    view.data = nullptr;
    std::ranges::fill(view.sizes, -1);
    std::ranges::fill(view.strides, -1);
  }
  return views;
}

std::vector<std::string> programs_loaded_by(const Operation& operation, const std::vector<View>& inputs,
                                            const std::vector<View>& outs) {
  static std::vector<std::string> loaded;
  static const cuda::CubinSource original = std::exchange(cuda::cubin_source, [](const std::string& program, int architecture) {
    loaded.push_back(program);
    return original(program, architecture);
  });
  loaded.clear();
  run(operation, inputs, outs);
  return loaded;
}

// Spoils both.
testing::AssertionResult matches(Array& actual, Array& expected, double tolerance) {
  if (*actual.memory == *expected.memory) return testing::AssertionSuccess();
  if (auto close = is_close(actual.values(), expected.values(), tolerance); !close) return close;
  // Doubles hide the low bits of large integers.
  if (!is_floating(actual.dtype)) return testing::AssertionFailure() << "the bytes differ";
  const Values zeros(actual.element_count());
  if (*actual.assign(zeros).memory != *expected.assign(zeros).memory) return testing::AssertionFailure() << "a gap was written";
  return testing::AssertionSuccess();
}

}  // namespace

Mirror::Mirror(const Array& array, int gpu_index) : View(array) {
  device = {DeviceType::Cuda, static_cast<int8_t>(gpu_index)};
  memory = Memory::allocate(start_of(array) + bytes_spanned(array), device);
  data = memory.data() + start_of(array);
  cuda::gpu(gpu_index).upload(data, array.data, bytes_spanned(array));
}

void Mirror::download_to(const Array& array) const { cuda::gpu(device.index).download(array.data, data, bytes_spanned(array)); }

Array number(DType dtype, double value, const Dims& sizes) {
  Array element(dtype, {});
  element.memory->resize(kNumberBytes);
  element.data = element.memory->data();
  return element.assign({value}).expanded(sizes);
}

Array window(const Array& array, int64_t first, const Dims& sizes, const Dims& strides) {
  Array part = array;
  part.data = static_cast<std::byte*>(array.data) + first * size_of(array.dtype);
  part.sizes = sizes;
  part.strides = strides;
  return part;
}

std::string describe(const View& view) {
  return fmt::format("{}[{}] by ({})", name_of(view.dtype), fmt::join(view.sizes, ", "), fmt::join(view.strides, ", "));
}

testing::AssertionResult agrees(const Operation& operation, const std::vector<Array>& inputs, const std::vector<Array>& outs,
                                double tolerance) {
  std::string call(name_of(operation));
  std::deque<Mirror> mirrors;
  std::vector<Array> expected;
  std::vector<View> gpu_inputs, gpu_outs, cpu_inputs(inputs.begin(), inputs.end());
  for (const Array& out : outs) {
    gpu_outs.push_back(mirrors.emplace_back(out));
    expected.push_back(duplicate(out));
  }
  for (View& input : cpu_inputs) call += " " + describe(input);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t same = std::ranges::find(outs, inputs[i].data, &Array::data) - outs.begin();
    if (same < outs.size() && inputs[i].element_count() > 0) {
      gpu_inputs.push_back(gpu_outs[same]);
      cpu_inputs[i] = expected[same];
    } else {
      gpu_inputs.push_back(is_number(inputs[i]) ? View(inputs[i]) : View(mirrors.emplace_back(inputs[i])));
    }
  }
  const std::vector<std::string> listed = cuda::programs_for(operation, without_sizes(gpu_inputs), without_sizes(gpu_outs));
  for (const std::string& program : programs_loaded_by(operation, gpu_inputs, gpu_outs)) {
    if (std::ranges::count(listed, program) == 0) return testing::AssertionFailure() << call << " loaded, unlisted:\n" << program;
  }
  run(operation, cpu_inputs, {expected.begin(), expected.end()});
  for (size_t i = 0; i < outs.size(); ++i) {
    Array actual = duplicate(outs[i]);
    mirrors[i].download_to(actual);
    if (auto result = matches(actual, expected[i], tolerance); !result) {
      return result << " in result " << i << ", " << describe(actual) << ", of " << call;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace weft::runtime::test
