// Running reductions, kept in 64 bits whatever the dtype. Each step waits for the one before, so several lines advance together.
#include <algorithm>

#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/reductions/combine.h"

namespace weft::runtime::kernels {
namespace {

constexpr int64_t kStagedElements = 2048;
constexpr int64_t kCostPerElement = 4;
// Lines that lie side by side are staged so, and advance as vectors.
constexpr int64_t kLinesAbreast = 16;
constexpr int64_t kLinesInTurn = 4;

// The matrices have a row for each line.
template <Reduction kReduction, typename T, int64_t kLines>
void scan_together(const Matrix& lines, const Matrix& results, int64_t length) {
  constexpr int64_t kBlock = kStagedElements / kLines;
  constexpr bool kAbreast = kLines == kLinesAbreast;
  constexpr int64_t kLineStride = kAbreast ? 1 : kBlock, kStep = kAbreast ? kLines : 1;
  T values[kStagedElements];
  const Matrix staged{values, std::is_integral_v<T> ? DType::Int64 : DType::Float64, kLineStride, kStep};
  const auto copy = [](const Matrix& to, const Matrix& from, int64_t count) {
    kAbreast ? copy_matrix(to.transposed(), from.transposed(), count, kLines) : copy_matrix(to, from, kLines, count);
  };
  std::array<T, kLines> totals;
  totals.fill(identity_of<kReduction, T>());
  for (int64_t start = 0; start < length; start += kBlock) {
    const int64_t count = std::min(kBlock, length - start);
    copy(staged, lines.from(0, start), count);
    for (int64_t i = 0; i < count; ++i) {
#pragma unroll
      for (int64_t line = 0; line < kLines; ++line) {
        T& value = values[line * kLineStride + i * kStep];
        value = totals[line] = combine<kReduction>(totals[line], value);
      }
    }
    copy(results.from(0, start), staged, count);
  }
}

template <Reduction kReduction, typename T>
void scan_lines(const Matrix& lines, const Matrix& results, int64_t count, int64_t length) {
  if (count == kLinesAbreast && lines.row_stride == 1) return scan_together<kReduction, T, kLinesAbreast>(lines, results, length);
  int64_t line = 0;
  for (; line + kLinesInTurn <= count; line += kLinesInTurn) {
    scan_together<kReduction, T, kLinesInTurn>(lines.from(line, 0), results.from(line, 0), length);
  }
  for (; line < count; ++line) scan_together<kReduction, T, 1>(lines.from(line, 0), results.from(line, 0), length);
}

// In the order of `Reduction`.
template <typename T>
constexpr std::array kScanners{scan_lines<Reduction::Sum, T>, scan_lines<Reduction::Product, T>, scan_lines<Reduction::Max, T>,
                               scan_lines<Reduction::Min, T>};

}  // namespace

void scan(Reduction reduction, const View& x, const View& out) {
  if (out.element_count() == 0) return;
  const auto scanner = (is_floating(x.dtype) ? kScanners<double> : kScanners<int64_t>).at(static_cast<size_t>(reduction));
  const int64_t length = x.sizes.back();
  Nest outer(std::array{&x, &out}, x.rank() - 1);
  outer.order_by(0);
  const Axis across = outer.take();
  const int64_t width = across.strides[0] == 1 ? kLinesAbreast : kLinesInTurn, groups = divide_up(across.size, width);
  const int64_t grain = divide_up(kElementsPerTask, std::min(width, across.size) * length * kCostPerElement);
  parallel_for(outer.count() * groups, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const Offsets offsets = outer.offsets_of(task / groups);
      const int64_t first = task % groups * width;
      const auto lines_of = [&](const View& view, size_t operand) {
        const Matrix all{advance(view.data, view.dtype, offsets[operand]), view.dtype, across.strides[operand],
                         view.strides.back()};
        return all.from(first, 0);
      };
      scanner(lines_of(x, 0), lines_of(out, 1), std::min(width, across.size - first), length);
    }
  });
}

}  // namespace weft::runtime::kernels
