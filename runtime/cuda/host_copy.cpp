#include "runtime/cuda/host_copy.h"

#include "runtime/kernels/primitive.h"

namespace weft::runtime::cuda {

HostCopy::HostCopy(View source) : view(source) {
  if (source.device.type != DeviceType::Cuda) return;
  memory = Memory::allocate(source.element_count() * size_of(source.dtype));
  view.data = memory.data();
  view.device = {};
  int64_t stride = 1;
  for (size_t d = view.rank(); d-- > 0; stride *= view.sizes[d]) view.strides[d] = stride;
  runtime::run_primitive({.primitive = Primitive::Transfer}, {&source, 1}, {&view, 1});
}

}  // namespace weft::runtime::cuda
