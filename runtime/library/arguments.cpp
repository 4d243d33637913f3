#include "runtime/library/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace weft::runtime::library {
namespace {

// No address space is larger, and sums of such numbers cannot overflow.
constexpr double kMostBytes = 0x1p56;

bool overlap(const View& a, const View& b) {
  const auto bounds = [](const View& view) {
    const auto start = reinterpret_cast<intptr_t>(view.data);
    const Reach reach = reach_of(view);
    return Reach{start + reach.low, start + reach.high};
  };
  return a.device == b.device && std::max(bounds(a).low, bounds(b).low) < std::min(bounds(a).high, bounds(b).high);
}

}  // namespace

Arguments::Arguments(const Entry& entry, const DLTensor* given, size_t count) : entry_(entry) {
  if (count != entry.parameters.size()) {
    throw std::invalid_argument(fmt::format("n_inputs is {}, but the entry takes {}", count, entry.parameters.size()));
  }
  if (given == nullptr && count > 0) throw std::invalid_argument("inputs is NULL");
  for (size_t index = 0; index < count; ++index) views_.push_back(check(index, given[index]));
}

std::string Arguments::name_of(size_t index) const {
  const std::string& name = entry_.parameters[index].name;
  return name.empty() ? fmt::format("argument {}", index) : fmt::format("argument {} ({})", index, name);
}

void Arguments::refuse(size_t index, const std::string& fault) const {
  throw std::invalid_argument(name_of(index) + " " + fault);
}

void Arguments::check_kind(size_t index, const DLTensor& tensor) const {
  const Parameter& wanted = entry_.parameters[index];
  if (const std::optional<DType> dtype = from_dlpack(tensor.dtype); dtype != wanted.dtype) {
    const auto [code, bits, lanes] = tensor.dtype;
    const std::string found =
        dtype ? std::string(runtime::name_of(*dtype)) : fmt::format("{{code {}, bits {}, lanes {}}}", code, bits, lanes);
    refuse(index, fmt::format("must have dtype {}, not {}", runtime::name_of(wanted.dtype), found));
  }
  if (const std::optional<Device> device = from_dlpack(tensor.device); device != wanted.device) {
    const auto [type, id] = tensor.device;
    const std::string found = device ? describe(*device) : fmt::format("{{type {}, id {}}}", static_cast<int>(type), id);
    refuse(index, fmt::format("must be on device {}, not {}", describe(wanted.device), found));
  }
  if (tensor.ndim != std::ssize(wanted.sizes)) {
    refuse(index,
           fmt::format("must have rank {} and shape {}, not rank {}", wanted.sizes.size(), describe(wanted.sizes), tensor.ndim));
  }
  if (tensor.shape == nullptr && tensor.ndim > 0) refuse(index, "has a shape that is NULL");
}

View Arguments::check(size_t index, const DLTensor& tensor) const {
  check_kind(index, tensor);
  const Parameter& wanted = entry_.parameters[index];
  View view{.dtype = wanted.dtype, .sizes = Dims(tensor.shape, tensor.shape + tensor.ndim), .device = wanted.device};
  for (size_t dim = 0; dim < view.rank(); ++dim) {
    const int64_t size = view.sizes[dim];
    if (size >= 0 && (wanted.sizes[dim] == kDynamicSize || wanted.sizes[dim] == size)) continue;
    refuse(index, fmt::format("must have shape {}, but its size in dimension {} is {}", describe(wanted.sizes), dim, size));
  }
  if (tensor.strides != nullptr) view.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  check_extent(index, view);
  if (tensor.strides == nullptr) view.strides = contiguous_strides(view.sizes);
  if (view.element_count() == 0) return view;
  if (tensor.data == nullptr) refuse(index, "has data that is NULL");
  if (static_cast<double>(tensor.byte_offset) > kMostBytes) refuse(index, "has a byte_offset beyond any memory");
  view.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return view;
}

void Arguments::check_extent(size_t index, const View& view) const {
  const auto width = static_cast<double>(size_of(view.dtype));
  double bytes = width;
  double reach = 0;
  for (size_t dim = 0; dim < view.rank(); ++dim) {
    const auto size = static_cast<double>(std::max<int64_t>(view.sizes[dim], 1));
    bytes *= size;
    if (!view.strides.empty()) reach += (size - 1) * std::abs(static_cast<double>(view.strides[dim])) * width;
  }
  if (std::max(bytes, reach) > kMostBytes) refuse(index, "has sizes or strides beyond any memory");
}

void Arguments::check_writable(size_t index) const {
  const View& view = views_[index];
  for (size_t dim = 0; dim < view.rank() && view.element_count() > 0; ++dim) {
    if (view.sizes[dim] > 1 && view.strides[dim] == 0) refuse(index, "is written by the entry, so no stride of it may be 0");
  }
  for (size_t other = 0; other < views_.size(); ++other) {
    if (other == index || !overlap(view, views_[other])) continue;
    refuse(index, "is written by the entry, so it must not share memory with " + name_of(other));
  }
}

std::byte* Arguments::place(size_t index, bool is_written) {
  if (is_written) check_writable(index);
  const View& view = views_[index];
  const bool is_aligned = reinterpret_cast<uintptr_t>(view.data) % size_of(view.dtype) == 0;
  if (is_aligned && is_contiguous(view) && view.data != nullptr) return static_cast<std::byte*>(view.data);
  Memory memory = gather(view);
  if (view.device.type == DeviceType::Cuda) {
    const Memory on_host = std::exchange(memory, Memory::allocate(byte_count(view), view.device));
    upload(memory.data(), view.device, on_host.data(), on_host.size());
  }
  return copies_.emplace_back(Copy{index, std::move(memory), is_written}).memory.data();
}

void Arguments::write_back() const {
  for (const Copy& copy : copies_) {
    if (!copy.is_written) continue;
    const View& view = views_[copy.argument];
    scatter(gather({copy.memory.data(), view.dtype, view.sizes, contiguous_strides(view.sizes), view.device}).data(), view);
  }
}

}  // namespace weft::runtime::library
