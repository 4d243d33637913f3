// The microkernels of attention's softmax, for any vector width. See table.h.
#pragma once

#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

namespace weft::runtime {

template <typename Geometry>
class SoftmaxLoops {
 public:
  static constexpr SoftmaxKernels table() { return {advance, differentiate, weigh_row}; }

 private:
  static constexpr int kBytes = Geometry::kBytes;
  static constexpr int64_t kLanes = kBytes / sizeof(float);
  static constexpr float kHidden = -__builtin_inff();
  using V = Vector<float, kBytes>;
  using Bits = Vector<uint32_t, kBytes>;

  static V load(const float* address) { return vector_at<kBytes>(address).value; }
  static void store(float* address, V value) { vector_at<kBytes>(address).value = value; }
  static V broadcast(float value) { return value - V{}; }
  // It passes over a NaN score, which still spoils the sum of its row.
  static V larger(V largest, V score) { return score > largest ? score : largest; }
  // A query that has seen nothing yet would subtract -inf from -inf.
  static V shift_for(V largest) { return largest == kHidden ? V{} : largest; }

  // For x <= 0, within two units in the last place. Weights under e^-70 are dropped, because their products would be
  // subnormal, and those are slow.
  [[gnu::always_inline]] static V exp(V x) {
    // Adding this leaves an integer, with the exponent's bias, in the low bits.
    constexpr float kRounder = 0x1.8p23F + 127;
    const V shifted = x * 1.44269504F + kRounder;
    const V doublings = shifted - kRounder;
    const V rest = (x - doublings * 0.693359375F) + doublings * 2.12194440e-4F;
    V series = rest * (1.0F / 720) + 1.0F / 120;
    series = series * rest + 1.0F / 24;
    series = series * rest + 1.0F / 6;
    series = series * rest + 0.5F;
    series = series * rest + 1;
    series = series * rest + 1;
    return x < -70 ? V{} : series * __builtin_bit_cast(V, __builtin_bit_cast(Bits, shifted) << 23);
  }

  static void hide_later_keys(const ScorePanel& panel) {
    V lanes = {};
#pragma unroll
    for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = static_cast<float>(lane);
    for (int64_t key = panel.diagonal + 1; key < panel.keys; ++key) {
#pragma unroll
      for (int64_t first = 0; first < kPanelVectors * kLanes; first += kLanes) {
        float* scores = panel.scores + key * panel.stride + first;
        store(scores, lanes < static_cast<float>(key - panel.diagonal - first) ? broadcast(kHidden) : load(scores));
      }
    }
  }

  static void advance(const ScorePanel& panel, float* largest, float* sum, float* out, int64_t rows) {
    hide_later_keys(panel);
    const int64_t stride = panel.stride;
    float* const end = panel.scores + panel.keys * stride;
    V tops[kPanelVectors], shifts[kPanelVectors], factors[kPanelVectors], sums[kPanelVectors] = {};
    for (int64_t i = 0; i < kPanelVectors; ++i) tops[i] = load(largest + i * kLanes);
    for (const float* scores = panel.scores; scores != end; scores += stride) {
      for (int64_t i = 0; i < kPanelVectors; ++i) tops[i] = larger(tops[i], load(scores + i * kLanes));
    }
    for (int64_t i = 0; i < kPanelVectors; ++i) shifts[i] = shift_for(tops[i]);
    for (float* scores = panel.scores; scores != end; scores += stride) {
#pragma unroll
      for (int64_t i = 0; i < kPanelVectors; ++i) {
        const V weights = exp(load(scores + i * kLanes) - shifts[i]);
        store(scores + i * kLanes, weights);
        sums[i] += weights;
      }
    }
#pragma unroll
    for (int64_t i = 0; i < kPanelVectors; ++i) {
      factors[i] = exp(load(largest + i * kLanes) - shifts[i]);
      store(sum + i * kLanes, load(sum + i * kLanes) * factors[i] + sums[i]);
      store(largest + i * kLanes, tops[i]);
    }
    for (int64_t row = 0; row < rows; ++row, out += stride) {
      for (int64_t i = 0; i < kPanelVectors; ++i) store(out + i * kLanes, load(out + i * kLanes) * factors[i]);
    }
  }

  static void differentiate(const ScorePanel& panel, float* gradients, const float* lse, const float* delta) {
    hide_later_keys(panel);
    float* const scores = panel.scores;
    const int64_t stride = panel.stride;
    const int64_t end = panel.keys * stride;
    for (int64_t first = 0; first < kPanelVectors * kLanes; first += kLanes) {
      const V shift = shift_for(load(lse + first));
      const V mean_gradient = load(delta + first);
      for (int64_t at = first; at < end; at += stride) {
        const V exponent = load(scores + at) - shift;
        const V probabilities = exp(exponent > 0 ? V{} : exponent);
        store(scores + at, probabilities);
        store(gradients + at, probabilities * (load(gradients + at) - mean_gradient));
      }
    }
  }

  static float weigh_row(float* scores, int64_t count, float& largest) {
    V tops = broadcast(kHidden);
    for (int64_t at = 0; at < count; at += kLanes) tops = larger(tops, load(scores + at));
    largest = __builtin_reduce_max(tops);
    const V shift = shift_for(broadcast(largest));
    V sums = {};
    for (int64_t at = 0; at < count; at += kLanes) {
      const V weights = exp(load(scores + at) - shift);
      store(scores + at, weights);
      sums += weights;
    }
    float sum = 0;
    for (int64_t lane = 0; lane < kLanes; ++lane) sum += sums[lane];
    return sum;
  }
};

}  // namespace weft::runtime
