// Each rank's share of an exchange's bytes.
#pragma once

#include <numeric>
#include <span>

#include "runtime/core/view.h"

namespace weft::runtime {

// Of a contiguous view.
inline std::span<std::byte> bytes_of(const View& view) {
  return {static_cast<std::byte*>(view.data), view.element_count() * size_of(view.dtype)};
}

// One of `count` parts whose numbers of elements differ by at most one.
template <class Byte>
std::span<Byte> part_of(std::span<Byte> bytes, size_t index, size_t count, DType dtype) {
  const auto start = [&](size_t part) { return bytes.size() / size_of(dtype) * part / count * size_of(dtype); };
  return bytes.subspan(start(index), start(index + 1) - start(index));
}

// One of the parts that have these numbers of rows.
template <class Byte>
std::span<Byte> rows_of(std::span<Byte> bytes, size_t index, std::span<const int64_t> rows) {
  if (bytes.empty()) return bytes;
  const size_t row_bytes = bytes.size() / std::reduce(rows.begin(), rows.end());
  const std::span before = rows.first(index);
  return bytes.subspan(std::reduce(before.begin(), before.end()) * row_bytes, rows[index] * row_bytes);
}

}  // namespace weft::runtime
