// Asks the CPU which vector instructions it has.
#include "runtime/core/cpu.h"

#include <cpuid.h>

#include <cstdlib>
#include <stdexcept>

namespace weft::runtime {
namespace {

bool has_avx2_level() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  const bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
  return has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

bool has_avx512_level() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}

VectorLevel detect_level() {
  __builtin_cpu_init();
  if (!has_avx2_level()) throw std::runtime_error("tensors need a CPU with AVX2, FMA, F16C and BMI2, and this one lacks them");
  const char* limit = std::getenv("WEFT_VECTORS");
  const bool lowered = limit != nullptr && limit == name_of(VectorLevel::Avx2);
  return has_avx512_level() && !lowered ? VectorLevel::Avx512 : VectorLevel::Avx2;
}

}  // namespace

VectorLevel vector_level() {
  static const VectorLevel level = detect_level();
  return level;
}

}  // namespace weft::runtime
