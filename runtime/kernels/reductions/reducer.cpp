// The inner loops of each reduction. Their order is fixed by the source, so it is the same on every run.
#include "runtime/kernels/reductions/reducer.h"

#include <algorithm>
#include <array>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/reductions/combine.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

constexpr int kBytes = 32;

template <Reduction kReduction, typename T>
struct Loops {
  // A float32 sum moves into float64 after each short block, so that a long one does not stall.
  static constexpr bool kWidens = kReduction == Reduction::Sum && std::is_same_v<T, float>;
  static constexpr int64_t kLanes = kBytes / sizeof(T);
  static constexpr T kIdentity = identity_of<kReduction, T>();
  using Total = std::conditional_t<kWidens, double, T>;
  using V = Vector<T, kBytes>;

  static Total* values_of(Totals& totals) { return reinterpret_cast<Total*>(totals.values); }

  static V combine_lanes(V total, V value) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>, T>;
    using W = Vector<Wrapping, kBytes>;
    if (kReduction == Reduction::Sum) return __builtin_bit_cast(V, __builtin_bit_cast(W, total) + __builtin_bit_cast(W, value));
    if (kReduction == Reduction::Product)
      return __builtin_bit_cast(V, __builtin_bit_cast(W, total) * __builtin_bit_cast(W, value));
    const V better = (seeks_largest(kReduction) ? value > total : value < total) ? value : total;
    // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
    return value != value ? value : better;
  }

  static T fold_lanes(V lanes) {
#pragma unroll
    for (int64_t half = kLanes / 2; half > 0; half /= 2) {
      V upper = lanes;
#pragma unroll
      for (int64_t i = 0; i < half; ++i) upper[i] = lanes[i + half];
      lanes = combine_lanes(lanes, upper);
    }
    return lanes[0];
  }

  // Four accumulators hide the latency of each step.
  static T fold(const T* x, int64_t count) {
    const V identity = V{} + kIdentity;
    V parts[4] = {identity, identity, identity, identity};
    int64_t i = 0;
    for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
#pragma unroll
      for (int64_t part = 0; part < 4; ++part)
        parts[part] = combine_lanes(parts[part], vector_at<kBytes>(x + i + part * kLanes).value);
    }
#pragma nounroll
    for (; i + kLanes <= count; i += kLanes) parts[0] = combine_lanes(parts[0], vector_at<kBytes>(x + i).value);
    T total = fold_lanes(combine_lanes(combine_lanes(parts[0], parts[1]), combine_lanes(parts[2], parts[3])));
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < count; ++i) total = combine<kReduction>(total, x[i]);
    return total;
  }

  static void start(Totals& totals, int64_t count) {
    Total* values = values_of(totals);
    WEFT_INDEPENDENT
    for (int64_t i = 0; i < count; ++i) values[i] = kIdentity;
    if (seeks_position(kReduction)) std::fill_n(totals.positions, count, 0);
  }

  static void add_rows(Totals& totals, int64_t first, const Matrix& x, int64_t rows, int64_t columns, int64_t position) {
    Total* values = values_of(totals) + first;
    for (int64_t row = 0; row < rows; ++row) {
      const T* run = x.elements<T>() + row * x.row_stride;
      const T folded = fold(run, columns);
      if (seeks_position(kReduction) && beats<kReduction, Total>(folded, values[row])) {
        int64_t at = 0;
        while (at + 1 < columns && beats<kReduction>(folded, run[at])) ++at;
        totals.positions[first + row] = position + at;
      }
      values[row] = combine<kReduction, Total>(values[row], folded);
    }
  }

  static void add_row(Total* values, int64_t* positions, const T* run, int64_t columns, int64_t position) {
    WEFT_INDEPENDENT
    for (int64_t i = 0; i < columns; ++i) {
      if (seeks_position(kReduction)) positions[i] = beats<kReduction, Total>(run[i], values[i]) ? position : positions[i];
      values[i] = combine<kReduction, Total>(values[i], run[i]);
    }
  }

  static void add_columns(Totals& totals, const Matrix& x, int64_t rows, int64_t columns, int64_t position) {
    Total* values = values_of(totals);
    const int64_t stride = x.row_stride;
    int64_t row = 0;
    if constexpr (kWidens) {
      for (; row + 4 <= rows; row += 4) {
        const T* run = x.elements<T>() + row * stride;
        WEFT_INDEPENDENT
        for (int64_t i = 0; i < columns; ++i)
          values[i] += (run[i] + run[stride + i]) + (run[2 * stride + i] + run[3 * stride + i]);
      }
    }
    for (; row < rows; ++row) add_row(values, totals.positions, x.elements<T>() + row * stride, columns, position + row);
  }

  static void merge(Totals& totals, const Totals& later, int64_t count) {
    Total* values = values_of(totals);
    const auto* others = reinterpret_cast<const Total*>(later.values);
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t i = 0; i < count; ++i) {
      if (seeks_position(kReduction) && beats<kReduction>(others[i], values[i])) totals.positions[i] = later.positions[i];
      values[i] = combine<kReduction>(values[i], others[i]);
    }
  }

  static constexpr Reducer reducer(DType dtype) {
    return {dtype, kWidens ? DType::Float64 : dtype, start, add_rows, add_columns, merge};
  }
};

// In the order of `Reduction`.
template <typename T, DType kDType>
constexpr std::array kReducers{Loops<Reduction::Sum, T>::reducer(kDType),    Loops<Reduction::Product, T>::reducer(kDType),
                               Loops<Reduction::Max, T>::reducer(kDType),    Loops<Reduction::Min, T>::reducer(kDType),
                               Loops<Reduction::ArgMax, T>::reducer(kDType), Loops<Reduction::ArgMin, T>::reducer(kDType)};

}  // namespace

const Reducer& reducer_for(Reduction reduction, DType dtype) {
  const auto index = static_cast<size_t>(reduction);
  if (dtype == DType::Float64) return kReducers<double, DType::Float64>[index];
  if (dtype == DType::Int64) return kReducers<int64_t, DType::Int64>[index];
  return is_floating(dtype) ? kReducers<float, DType::Float32>[index] : kReducers<int32_t, DType::Int32>[index];
}

}  // namespace weft::runtime
WEFT_END_TARGET
