#include "runtime/library/tensors.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/gpu.h"

namespace weft::runtime::library {
namespace {

// kDLBool, which DLPack has from version 0.8 on.
constexpr uint8_t kBoolCode = 6;

uint8_t code_of(DType dtype) {
  if (dtype == DType::Bool) return kBoolCode;
  if (dtype == DType::BFloat16) return kDLBfloat;
  if (is_floating(dtype)) return kDLFloat;
  return dtype == DType::UInt8 || dtype == DType::UInt16 ? kDLUInt : kDLInt;
}

// Calls `visit(offset, bytes)` for each run of adjacent elements, in row-major order.
template <class Visit>
void for_each_run(const View& view, Visit visit) {
  if (view.element_count() == 0) return;
  const auto width = static_cast<int64_t>(size_of(view.dtype));
  size_t outer = view.rank();
  int64_t length = 1;
  while (outer > 0 && (view.sizes[outer - 1] == 1 || view.strides[outer - 1] == length)) length *= view.sizes[--outer];
  Dims position(outer);
  for (int64_t offset = 0;;) {
    visit(offset * width, static_cast<size_t>(length * width));
    size_t dim = outer;
    for (; dim > 0 && position[dim - 1] + 1 == view.sizes[dim - 1]; --dim) {
      offset -= std::exchange(position[dim - 1], 0) * view.strides[dim - 1];
    }
    if (dim == 0) return;
    ++position[dim - 1];
    offset += view.strides[dim - 1];
  }
}

// The memory that a view reaches, where the host can touch it.
class HostSide {
 public:
  explicit HostSide(const View& view) : view_(view), reach_(reach_of(view)) {
    if (view.device.type != DeviceType::Cuda || reach_.low == reach_.high) return;
    copy_ = Memory::allocate(reach_.high - reach_.low);
    cuda::gpu(view.device.index).download(copy_.data(), original() + reach_.low, copy_.size());
  }

  std::byte* data() const { return copy_.size() > 0 ? copy_.data() - reach_.low : original(); }
  void write_back() const {
    if (copy_.size() > 0) upload(original() + reach_.low, view_.device, copy_.data(), copy_.size());
  }

 private:
  std::byte* original() const { return static_cast<std::byte*>(view_.data); }

  const View& view_;
  Reach reach_;
  Memory copy_;
};

}  // namespace

DLDataType to_dlpack(DType dtype) { return {code_of(dtype), static_cast<uint8_t>(8 * size_of(dtype)), 1}; }

DLDevice to_dlpack(Device device) {
  return device.type == DeviceType::Cuda ? DLDevice{kDLCUDA, device.index} : DLDevice{kDLCPU, 0};
}

std::optional<DType> from_dlpack(DLDataType dtype) {
  for (const DTypeTraits& traits : kDTypes) {
    if (dtype.code == code_of(traits.dtype) && dtype.bits == 8 * traits.size && dtype.lanes == 1) return traits.dtype;
  }
  return std::nullopt;
}

std::optional<Device> from_dlpack(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device();
  if (device.device_type != kDLCUDA || device.device_id < 0 || device.device_id > INT8_MAX) return std::nullopt;
  return Device{DeviceType::Cuda, static_cast<int8_t>(device.device_id)};
}

std::string describe(Device device) {
  return device.type == DeviceType::Cuda ? fmt::format("cuda:{}", int{device.index}) : "cpu";
}

std::string describe(std::span<const int64_t> sizes) {
  std::string text;
  for (const int64_t size : sizes) text += (text.empty() ? "" : ", ") + (size < 0 ? "any" : std::to_string(size));
  return "[" + text + "]";
}

Dims contiguous_strides(std::span<const int64_t> sizes) {
  Dims strides(sizes.size(), 1);
  for (size_t dim = sizes.size(); dim > 1; --dim) strides[dim - 2] = strides[dim - 1] * std::max<int64_t>(sizes[dim - 1], 1);
  return strides;
}

bool is_contiguous(const View& view) {
  int64_t expected = 1;
  for (size_t dim = view.rank(); dim-- > 0;) {
    if (view.sizes[dim] != 1 && view.strides[dim] != expected) return view.element_count() == 0;
    expected *= view.sizes[dim];
  }
  return true;
}

size_t byte_count(const View& view) { return view.element_count() * size_of(view.dtype); }

Reach reach_of(const View& view) {
  if (view.element_count() == 0) return {};
  const auto width = static_cast<int64_t>(size_of(view.dtype));
  Reach reach{0, width};
  for (size_t dim = 0; dim < view.rank(); ++dim) {
    (view.strides[dim] < 0 ? reach.low : reach.high) += (view.sizes[dim] - 1) * view.strides[dim] * width;
  }
  return reach;
}

Memory gather(const View& view) {
  const HostSide source(view);
  Memory elements = Memory::allocate(byte_count(view));
  std::byte* next = elements.data();
  for_each_run(view, [&](int64_t offset, size_t bytes) { next = std::copy_n(source.data() + offset, bytes, next); });
  return elements;
}

void scatter(const std::byte* elements, const View& view) {
  if (is_contiguous(view)) return upload(static_cast<std::byte*>(view.data), view.device, elements, byte_count(view));
  const HostSide target(view);
  for_each_run(view, [&](int64_t offset, size_t bytes) {
    std::copy_n(std::exchange(elements, elements + bytes), bytes, target.data() + offset);
  });
  target.write_back();
}

void upload(std::byte* to, Device device, const std::byte* from, size_t bytes) {
  if (device.type == DeviceType::Cuda && bytes > 0) {
    cuda::gpu(device.index).upload(to, from, bytes);
  } else {
    std::copy_n(from, bytes, to);
  }
}

}  // namespace weft::runtime::library
