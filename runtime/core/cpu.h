// Which vector instructions this machine has, for precompiled and generated kernels alike.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft::runtime {

// Avx2 includes FMA, F16C and BMI2, and is the least that Weft runs on. Avx512 adds the F, BW, DQ and VL parts.
enum class VectorLevel : uint8_t { Avx2, Avx512 };

// The host's level, lowered by WEFT_VECTORS=avx2 in the environment. Throws std::runtime_error on an older CPU.
VectorLevel vector_level();

constexpr int vector_bytes(VectorLevel level) { return level == VectorLevel::Avx512 ? 64 : 32; }

// As WEFT_VECTORS spells it.
constexpr std::string_view name_of(VectorLevel level) { return level == VectorLevel::Avx512 ? "avx512" : "avx2"; }

// The features that code for `level` may use, as LLVM spells them.
constexpr std::string_view features_of(VectorLevel level) {
  return level == VectorLevel::Avx512 ? "+avx2,+fma,+f16c,+bmi,+bmi2,+avx512f,+avx512bw,+avx512dq,+avx512vl,+evex512"
                                      : "+avx2,+fma,+f16c,+bmi,+bmi2";
}

}  // namespace weft::runtime
