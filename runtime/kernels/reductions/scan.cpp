// Running reductions, kept in 64 bits whatever the dtype.
#include <algorithm>

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/lines.h"
#include "runtime/kernels/reductions/combine.h"

namespace weft::runtime::kernels {
namespace {

constexpr int64_t kBlock = 512;
constexpr int64_t kCostPerElement = 4;

using LineScanner = void (*)(const Matrix& line, const Matrix& result, int64_t length);

template <Reduction kReduction, typename T>
void scan_line(const Matrix& line, const Matrix& result, int64_t length) {
  T values[kBlock];
  const Matrix staged{values, std::is_integral_v<T> ? DType::Int64 : DType::Float64};
  T total = identity_of<kReduction, T>();
  for (int64_t start = 0; start < length; start += kBlock) {
    const int64_t count = std::min(kBlock, length - start);
    copy_matrix(staged, line.from(0, start), 1, count);
    for (int64_t i = 0; i < count; ++i) values[i] = total = combine<kReduction>(total, values[i]);
    copy_matrix(result.from(0, start), staged, 1, count);
  }
}

// In the order of `Reduction`.
template <typename T>
constexpr std::array<LineScanner, 4> kScanners{scan_line<Reduction::Sum, T>, scan_line<Reduction::Product, T>,
                                               scan_line<Reduction::Max, T>, scan_line<Reduction::Min, T>};

}  // namespace

void scan(Reduction reduction, const View& x, const View& out) {
  const LineScanner scanner = (is_floating(x.dtype) ? kScanners<double> : kScanners<int64_t>).at(static_cast<size_t>(reduction));
  const int64_t length = x.sizes.back();
  for_each_line(x, out, length * kCostPerElement,
                [&](const Matrix& line, const Matrix& result) { scanner(line, result, length); });
}

}  // namespace weft::runtime::kernels
