// The microkernels for AVX-512: a tile takes 24 of its 32 registers.
#include <immintrin.h>

#include <utility>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

WEFT_BEGIN_AVX512
#include "runtime/kernels/micro/table.h"

namespace weft::runtime {
namespace {

struct Geometry {
  static constexpr int kBytes = 64;
  static constexpr int64_t kTileVectors = 4;
  static constexpr bool kIsNative = true;

  static __mmask16 mask_of(int64_t count) { return static_cast<__mmask16>((1U << count) - 1); }
  static __m512 load_first(const float* from, int64_t count) { return _mm512_maskz_loadu_ps(mask_of(count), from); }
  static void store_first(float* to, __m512 value, int64_t count) { _mm512_mask_storeu_ps(to, mask_of(count), value); }
};

}  // namespace

constinit const Microkernels kAvx512Microkernels = make_microkernels<Geometry>();

}  // namespace weft::runtime
WEFT_END_TARGET
