// Walks two views in step.
#include "runtime/plan/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::runtime::plan {
namespace {

const void* element(const View& view, int64_t position) {
  int64_t offset = 0;
  for (size_t d = view.rank(); d-- > 0;) {
    offset += position % view.sizes[d] * view.strides[d];
    position /= view.sizes[d];
  }
  return static_cast<const std::byte*>(view.data) + (offset * static_cast<int64_t>(size_of(view.dtype)));
}

double tolerance_of(DType dtype) {
  if (dtype == DType::BFloat16) return 2e-2;
  return dtype == DType::Float16 ? 4e-3 : 1e-4;
}

// Sums taken in another order differ in proportion to their terms, not their results. The largest result stands in for those.
double allowance_of(const View& expected) {
  constexpr double kLeastScale = 0.1;
  double scale = kLeastScale;
  for (int64_t i = 0, count = expected.element_count(); i < count; ++i) {
    const double value = load_float(element(expected, i), expected.dtype);
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  return scale * tolerance_of(expected.dtype);
}

template <typename T>
std::string describe(int64_t position, T expected, T actual) {
  return fmt::format("element {} is {} when compiled and {} when interpreted", position, actual, expected);
}

}  // namespace

std::optional<std::string> find_difference(const View& expected, const View& actual) {
  const DType dtype = expected.dtype;
  const double allowance = is_floating(dtype) ? allowance_of(expected) : 0;
  for (int64_t i = 0, count = expected.element_count(); i < count; ++i) {
    if (is_floating(dtype)) {
      const double want = load_float(element(expected, i), dtype);
      const double got = load_float(element(actual, i), dtype);
      const bool agrees = want == got || std::abs(want - got) <= allowance || (std::isnan(want) && std::isnan(got));
      if (!agrees) return describe(i, want, got);
    } else {
      const int64_t want = load_int(element(expected, i), dtype);
      const int64_t got = load_int(element(actual, i), dtype);
      if (want != got) return describe(i, want, got);
    }
  }
  return std::nullopt;
}

}  // namespace weft::runtime::plan
