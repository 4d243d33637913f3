// The microkernels for AVX-512: a tile takes 24 of its 32 registers.
#include <utility>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

WEFT_BEGIN_AVX512
#include "runtime/kernels/micro/table.h"
WEFT_END_TARGET

namespace weft::runtime {
namespace {

struct Geometry {
  static constexpr int kBytes = 64;
  static constexpr int64_t kTileVectors = 4;
};

}  // namespace

constinit const Microkernels kAvx512Microkernels = make_microkernels<Geometry>();

}  // namespace weft::runtime
