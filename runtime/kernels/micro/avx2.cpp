// The microkernels for AVX2: a tile takes 12 of its 16 registers.
#include <immintrin.h>

#include <utility>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

WEFT_BEGIN_AVX2
#include "runtime/kernels/micro/table.h"

namespace weft::runtime {
namespace {

struct Geometry {
  static constexpr int kBytes = 32;
  static constexpr int64_t kTileVectors = 2;
  static constexpr bool kIsNative = true;

  static __m256i mask_of(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
  static __m256 load_first(const float* from, int64_t count) { return _mm256_maskload_ps(from, mask_of(count)); }
  static void store_first(float* to, __m256 value, int64_t count) { _mm256_maskstore_ps(to, mask_of(count), value); }
};

}  // namespace

constinit const Microkernels kAvx2Microkernels = make_microkernels<Geometry>();

}  // namespace weft::runtime
WEFT_END_TARGET
