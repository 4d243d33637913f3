// The transcendental functions for AVX2.
#include "runtime/kernels/pointwise/libmvec.h"

#ifndef __AVX2__
#error "this file needs its own compiler flags: see libmvec.h"
#endif

namespace weft::runtime {

WEFT_DECLARE_LIBMVEC(Avx2Library, 32, "_ZGVdN8", "_ZGVdN4");

RunKernel avx2_transcendental_kernel(Function function, DType dtype) { return libmvec_kernel<Avx2Library>(function, dtype); }

}  // namespace weft::runtime
