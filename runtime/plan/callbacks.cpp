// Sends a generated kernel's call to the eager kernel.
#include "runtime/plan/callbacks.h"

#include "runtime/kernels/pointwise/runs.h"

namespace weft::runtime::plan {

void weft_apply_function(int32_t function, int32_t dtype, void* values, int64_t count) {
  const auto which = static_cast<Function>(function);
  const auto type = static_cast<DType>(dtype);
  RunKernel kernel = transcendental_kernel(which, type);
  if (kernel == nullptr) kernel = arithmetic_kernel(which, type);
  const std::array<const void*, 2> inputs{values, static_cast<std::byte*>(values) + (count * size_of(type))};
  kernel(values, inputs.data(), count);
}

}  // namespace weft::runtime::plan
