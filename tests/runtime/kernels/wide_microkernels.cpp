// AVX-512's geometry, compiled for AVX2, so that machines without it test all but its instructions.
#include <utility>

#include "runtime/core/cpu.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"
#include "tests/runtime/kernels/arrays.h"

// Wide vectors pass only between functions of this file.
#pragma clang diagnostic ignored "-Wpsabi"

WEFT_BEGIN_AVX2
#include "runtime/kernels/micro/table.h"

namespace weft::runtime::test {
namespace {

struct Geometry {
  static constexpr int kBytes = 64;
  static constexpr int64_t kTileVectors = 4;
  static constexpr bool kIsNative = false;

  static Vector<float, kBytes> load_first(const float* from, int64_t count) {
    Vector<float, kBytes> value = {};
    __builtin_memcpy(&value, from, count * sizeof(float));
    return value;
  }
  static void store_first(float* to, Vector<float, kBytes> value, int64_t count) {
    __builtin_memcpy(to, &value, count * sizeof(float));
  }
};

constexpr Microkernels kWideMicrokernels = make_microkernels<Geometry>();

}  // namespace

std::vector<const Microkernels*> microkernel_tables() {
  return {&kAvx2Microkernels, vector_level() == VectorLevel::Avx512 ? &kAvx512Microkernels : &kWideMicrokernels};
}

}  // namespace weft::runtime::test
WEFT_END_TARGET
