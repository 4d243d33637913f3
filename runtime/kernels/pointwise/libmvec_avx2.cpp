// The transcendental functions for AVX2.
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/pointwise/runs.h"

WEFT_BEGIN_AVX2
#include "runtime/kernels/pointwise/libmvec.h"

namespace weft::runtime {

WEFT_DECLARE_LIBMVEC(Avx2Library, 32, "_ZGVdN8", "_ZGVdN4");

RunKernel avx2_transcendental_kernel(Function function, DType dtype) { return libmvec_kernel<Avx2Library>(function, dtype); }

}  // namespace weft::runtime
WEFT_END_TARGET
