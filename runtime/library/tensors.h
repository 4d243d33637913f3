// Tensors as they cross a library's boundary: DLPack's words for them, and copies between any strides.
#pragma once

#include <dlpack/dlpack.h>

#include <optional>
#include <span>
#include <string>

#include "runtime/core/memory.h"
#include "runtime/core/view.h"

namespace weft::runtime::library {

DLDataType to_dlpack(DType dtype);
DLDevice to_dlpack(Device device);
// Empty for what Weft lacks.
std::optional<DType> from_dlpack(DLDataType dtype);
std::optional<Device> from_dlpack(DLDevice device);

std::string describe(Device device);
// "[any, 8]", where a size below zero stands for any.
std::string describe(std::span<const int64_t> sizes);

Dims contiguous_strides(std::span<const int64_t> sizes);
bool is_contiguous(const View& view);
size_t byte_count(const View& view);

// From the first to just past the last byte that a view touches, counted from its `data`.
struct Reach {
  int64_t low = 0;
  int64_t high = 0;
};
Reach reach_of(const View& view);

// For these the strides may be negative, and `data` may have any alignment. A view on a GPU goes through the host, so that no
// kernel is needed.
// The elements in row-major order, in host memory.
Memory gather(const View& view);
void scatter(const std::byte* elements, const View& view);
// Host bytes to any device.
void upload(std::byte* to, Device device, const std::byte* from, size_t bytes);

}  // namespace weft::runtime::library
