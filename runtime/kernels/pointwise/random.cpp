// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), one block for each element.
#include <algorithm>
#include <cstdint>
#include <numbers>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

constexpr int64_t kBatch = 256;

// Words w0 and w1 of each block, and words w2 and w3, low word first.
struct Blocks {
  uint64_t first[kBatch];
  uint64_t second[kBatch];
};

// Each 32-bit word lives in the low half of a 64-bit lane, where the vector multiplier reads it. The high half is litter.
void draw(Blocks& blocks, const void* const* inputs, int64_t start, int64_t count) {
  constexpr uint64_t kLow = 0xffffffff;
  const uint64_t* index = static_cast<const uint64_t*>(inputs[0]) + start;
  const uint64_t* seed = static_cast<const uint64_t*>(inputs[1]) + start;
  const uint64_t* stream = static_cast<const uint64_t*>(inputs[2]) + start;
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    uint64_t w0 = index[i], w1 = index[i] >> 32, w2 = stream[i], w3 = stream[i] >> 32;
    uint64_t key0 = seed[i], key1 = seed[i] >> 32;
#pragma unroll
    for (int round = 0; round < 10; ++round) {
      const uint64_t product0 = (w0 & kLow) * 0xD2511F53;
      const uint64_t product2 = (w2 & kLow) * 0xCD9E8D57;
      w0 = (product2 >> 32) ^ w1 ^ key0;
      w1 = product2;
      w2 = (product0 >> 32) ^ w3 ^ key1;
      w3 = product0;
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    blocks.first[i] = (w0 & kLow) | w1 << 32;
    blocks.second[i] = (w2 & kLow) | w3 << 32;
  }
}

template <typename T>
T to_unit_interval(uint64_t bits) {
  if constexpr (sizeof(T) == sizeof(float))
    return static_cast<T>(static_cast<int32_t>(static_cast<uint32_t>(bits) >> 8)) * 0x1p-24F;
  return static_cast<T>(static_cast<int64_t>(bits >> 11)) * static_cast<T>(0x1p-53);
}

void shape_bits(uint64_t* out, const Blocks& blocks, int64_t count) { std::copy_n(blocks.first, count, out); }

template <typename T>
void shape_uniform(T* out, const Blocks& blocks, int64_t count) {
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) out[i] = to_unit_interval<T>(blocks.first[i]);
}

template <typename T>
void apply_in_place(Function function, T* values, int64_t count) {
  const void* input = values;
  transcendental_kernel(function, sizeof(T) == sizeof(float) ? DType::Float32 : DType::Float64)(values, &input, count);
}

template <typename T>
void shape_normal(T* out, const Blocks& blocks, int64_t count) {
  T angles[kBatch];
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    out[i] = 1 - to_unit_interval<T>(blocks.first[i]);
    angles[i] = 2 * std::numbers::pi_v<T> * to_unit_interval<T>(blocks.second[i]);
  }
  apply_in_place(Function::Log, out, count);
  apply_in_place(Function::Cos, angles, count);
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) out[i] = __builtin_elementwise_sqrt(-2 * out[i]) * angles[i];
}

template <typename T, void (*kShape)(T*, const Blocks&, int64_t)>
void generate(void* out, const void* const* inputs, int64_t count) {
  Blocks blocks;
  for (int64_t start = 0; start < count; start += kBatch) {
    const int64_t batch = std::min(kBatch, count - start);
    draw(blocks, inputs, start, batch);
    kShape(static_cast<T*>(out) + start, blocks, batch);
  }
}

template <typename T>
RunKernel kernel_for_float(Function function) {
  if (function == Function::RandomUniform) return generate<T, shape_uniform<T>>;
  return function == Function::RandomNormal ? generate<T, shape_normal<T>> : nullptr;
}

}  // namespace

RunKernel random_kernel(Function function, DType dtype) {
  if (dtype == DType::Float32) return kernel_for_float<float>(function);
  if (dtype == DType::Float64) return kernel_for_float<double>(function);
  return dtype == DType::Int64 && function == Function::RandomBits ? generate<uint64_t, shape_bits> : nullptr;
}

}  // namespace weft::runtime
WEFT_END_TARGET
