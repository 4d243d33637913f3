// The microkernels for AVX2: a tile takes 12 of its 16 registers.
#include <utility>

#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/micro/microkernels.h"

WEFT_BEGIN_AVX2
#include "runtime/kernels/micro/table.h"
WEFT_END_TARGET

namespace weft::runtime {
namespace {

struct Geometry {
  static constexpr int kBytes = 32;
  static constexpr int64_t kTileVectors = 2;
};

}  // namespace

constinit const Microkernels kAvx2Microkernels = make_microkernels<Geometry>();

}  // namespace weft::runtime
