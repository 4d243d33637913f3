// The transcendental functions for AVX-512.
#include "runtime/kernels/pointwise/libmvec.h"

#ifndef __AVX512F__
#error "this file needs its own compiler flags: see libmvec.h"
#endif

namespace weft::runtime {

WEFT_DECLARE_LIBMVEC(Avx512Library, 64, "_ZGVeN16", "_ZGVeN8");

RunKernel avx512_transcendental_kernel(Function function, DType dtype) { return libmvec_kernel<Avx512Library>(function, dtype); }

}  // namespace weft::runtime
