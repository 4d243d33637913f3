#include "runtime/cuda/blas.h"

namespace weft::runtime::cuda {

bool multiply_with_blas(Gpu& /*gpu*/, const ProductArguments& /*product*/, DType /*dtype*/, bool /*allows_tf32*/) {
  throw CudaError(describe_absence());
}

}  // namespace weft::runtime::cuda
