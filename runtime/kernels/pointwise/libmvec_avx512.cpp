// The transcendental functions for AVX-512.
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX512
#include "runtime/kernels/pointwise/libmvec.h"

namespace weft::runtime {

WEFT_DECLARE_LIBMVEC(Avx512Library, 64, "_ZGVeN16", "_ZGVeN8");

RunKernel avx512_transcendental_kernel(Function function, DType dtype) { return libmvec_kernel<Avx512Library>(function, dtype); }

}  // namespace weft::runtime
WEFT_END_TARGET
