// The microkernels of attention's softmax, for any vector width. See table.h.
#pragma once

#include <utility>

#include "runtime/kernels/micro/lanes.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry>
class SoftmaxLoops {
 public:
  static constexpr SoftmaxKernels table() { return {advance, differentiate, weigh_row, scale_rows}; }

 private:
  using L = Lanes<Geometry, float>;
  using V = typename L::V;
  using Bits = Vector<uint32_t, L::kBytes>;
  using Indices = Vector<int32_t, L::kBytes>;
  static constexpr int64_t kLanes = L::kCount;
  static constexpr int64_t kGroup = 4;
  static constexpr float kHidden = -__builtin_inff();
  static constexpr float kLog2E = 1.44269504F;

  // It passes over a NaN score, which still spoils the sum of its row.
  static V larger(V largest, V score) { return score > largest ? score : largest; }
  // A query that has seen nothing yet would subtract -inf from -inf.
  static V shift_for(V largest) { return largest == kHidden ? V{} : largest; }

  // For x <= 0, within two units in the last place. Weights under e^-70 are dropped, because their products would be
  // subnormal, and those are slow.
  [[gnu::always_inline]] static V exp(V x) {
    // Adding this leaves an integer, with the exponent's bias, in the low bits.
    constexpr float kRounder = 0x1.8p23F + 127;
    const V shifted = __builtin_elementwise_fma(x, L::broadcast(kLog2E), L::broadcast(kRounder));
    const V rest = __builtin_elementwise_fma(x, L::broadcast(kLog2E), kRounder - shifted);
    // A minimax fit of 2^rest between -1/2 and 1/2.
    V series = rest * 0.00132647273F + 0.00967151279F;
    series = series * rest + 0.0555073374F;
    series = series * rest + 0.240222421F;
    series = series * rest + 0.693146978F;
    series = series * rest + 1;
    return x < -70 ? V{} : series * __builtin_bit_cast(V, __builtin_bit_cast(Bits, shifted) << 23);
  }

  template <size_t kDistance, size_t... kLane>
  [[gnu::always_inline]] static V exchanged(V x, std::index_sequence<kLane...> /*lanes*/) {
    return __builtin_shufflevector(x, x, (kLane ^ kDistance)...);
  }

  // The largest lane or the sum of the lanes, in every lane.
  template <bool kLargest, size_t kDistance = kLanes / 2>
  [[gnu::always_inline]] static V across_lanes(V x) {
    if constexpr (kDistance == 0) {
      return x;
    } else {
      const V other = exchanged<kDistance>(x, std::make_index_sequence<kLanes>());
      return across_lanes<kLargest, kDistance / 2>(kLargest ? larger(x, other) : x + other);
    }
  }

  static int64_t seen_by(const Scores& scores, int64_t row) {
    return scores.first_seen + row < scores.keys ? scores.first_seen + row : scores.keys;
  }

  // Rows go in groups, whose chains of latencies overlap. Returns how many places the group takes, in whole vectors, after
  // hiding those that each row does not see.
  [[gnu::always_inline]] static int64_t hide_unseen(const Scores& scores, int64_t first_row) {
    Indices lanes = {};
#pragma unroll
    for (int32_t lane = 0; lane < kLanes; ++lane) lanes[lane] = lane;
    const int64_t end = (seen_by(scores, first_row + kGroup - 1) + kLanes - 1) & -kLanes;
    for (int64_t at = seen_by(scores, first_row) & -kLanes; at < end; at += kLanes) {
#pragma unroll
      for (int64_t row = first_row; row < first_row + kGroup; ++row) {
        float* values = scores.values + row * scores.stride + at;
        const auto seen = static_cast<int32_t>(seen_by(scores, row) - at);
        L::store(values, lanes < seen ? L::load(values) : L::broadcast(kHidden));
      }
    }
    return end;
  }

  static void advance(const Scores& block, float* largest, float* sums, float* factors) {
    const Scores scores = block;
    alignas(64) float added[kMostQueries] = {};
    for (int64_t row = 0; row < scores.queries; row += kGroup) {
      const int64_t end = hide_unseen(scores, row);
      float* const values = scores.values + row * scores.stride;
      V tops[kGroup], totals[kGroup] = {};
      for (int64_t i = 0; i < kGroup; ++i) tops[i] = L::broadcast(largest[row + i]);
      for (int64_t at = 0; at < end; at += kLanes) {
#pragma unroll
        for (int64_t i = 0; i < kGroup; ++i) tops[i] = larger(tops[i], L::load(values + i * scores.stride + at));
      }
#pragma unroll
      for (int64_t i = 0; i < kGroup; ++i) {
        tops[i] = across_lanes<true>(tops[i]);
        factors[row + i] = largest[row + i];
        largest[row + i] = tops[i][0];
        tops[i] = shift_for(tops[i]);
      }
      for (int64_t at = 0; at < end; at += kLanes) {
#pragma unroll
        for (int64_t i = 0; i < kGroup; ++i) {
          const V weights = exp(L::load(values + i * scores.stride + at) - tops[i]);
          L::store(values + i * scores.stride + at, weights);
          totals[i] += weights;
        }
      }
#pragma unroll
      for (int64_t i = 0; i < kGroup; ++i) {
        L::store(values + i * scores.stride + end, V{});
        added[row + i] = across_lanes<false>(totals[i])[0];
      }
    }
    for (int64_t row = 0; row < scores.queries; row += kLanes) {
      const V factor = exp(L::load(factors + row) - shift_for(L::load(largest + row)));
      L::store(factors + row, factor);
      L::store(sums + row, L::load(sums + row) * factor + L::load(added + row));
    }
  }

  static void differentiate(const Scores& block, float* gradients, const float* lse, const float* deltas, float scale) {
    const Scores scores = block;
    for (int64_t first = 0; first < scores.queries; first += kGroup) {
      const int64_t end = hide_unseen(scores, first);
      for (int64_t row = first; row < first + kGroup && row < scores.queries; ++row) {
        float* const values = scores.values + row * scores.stride;
        float* const slopes = gradients + row * scores.stride;
        const V shift = shift_for(L::broadcast(lse[row]));
        const V delta = L::broadcast(deltas[row]);
        for (int64_t at = 0; at < end; at += kLanes) {
          const V exponent = L::load(values + at) - shift;
          const V probabilities = exp(exponent > 0 ? V{} : exponent);
          L::store(values + at, probabilities);
          L::store(slopes + at, exponent < -70 ? V{} : probabilities * scale * (L::load(slopes + at) - delta));
        }
        L::store(values + end, V{});
        L::store(slopes + end, V{});
      }
    }
  }

  static float weigh_row(float* scores, int64_t count, float& largest) {
    V tops = L::broadcast(kHidden);
    for (int64_t at = 0; at < count; at += kLanes) tops = larger(tops, L::load(scores + at));
    largest = across_lanes<true>(tops)[0];
    const V shift = shift_for(L::broadcast(largest));
    V sums = {};
    for (int64_t at = 0; at < count; at += kLanes) {
      const V weights = exp(L::load(scores + at) - shift);
      L::store(scores + at, weights);
      sums += weights;
    }
    return across_lanes<false>(sums)[0];
  }

  static void scale_rows(float* to, int64_t to_stride, const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                         const float* factors) {
    const int64_t whole = columns & -kLanes;
    for (int64_t row = 0; row < rows; ++row, to += to_stride, from += from_stride) {
      const V factor = L::broadcast(factors[row]);
#pragma clang loop unroll_count(2)
      for (int64_t at = 0; at < whole; at += kLanes) L::store(to + at, L::load(from + at) * factor);
      if (whole < columns) L::store_first(to + whole, L::load_first(from + whole, columns - whole) * factor, columns - whole);
    }
  }
};

}  // namespace weft::runtime
