// The native half of `weft.cuda`.
#include "frontend/ops/creation/options.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"
#include "runtime/cuda/gpu.h"

namespace weft::frontend {
namespace {

namespace cuda = runtime::cuda;

// None stands for the current GPU.
cuda::Gpu& gpu_argument(const lang::Arguments& arguments) {
  const OpArguments a(arguments);
  const Device device = a.given(0) ? device_argument(a, 0) : Device{DeviceType::Cuda};
  if (device.type != DeviceType::Cuda) raise(Error::ValueError, "Expected a cuda device, but got: {}", to_string(device));
  return cuda::gpu(resolve(device).index);
}

Value properties(const lang::Arguments& a) {
  const cuda::Properties& found = gpu_argument(a).properties();
  return lang::tuple_of({lang::make_str(found.name), found.architecture / 10, found.architecture % 10,
                         static_cast<int64_t>(found.memory_bytes), found.multiprocessors});
}

Value usage(const lang::Arguments& a) {
  const auto [allocated, peak, reserved] = gpu_argument(a).usage();
  return lang::tuple_of({static_cast<int64_t>(allocated), static_cast<int64_t>(peak), static_cast<int64_t>(reserved)});
}

template <void (cuda::Gpu::*kAction)()>
Value act(const lang::Arguments& a) {
  (gpu_argument(a).*kAction)();
  return {};
}

}  // namespace

void define_gpus(const OpTable& ops) {
  using lang::Tracing;
  lang::Module& weft = ops.library.weft;
  lang::define_function(weft, "_gpu_count()", [](const lang::Arguments&) { return Value(cuda::gpu_count()); });
  lang::define_function(weft, "_gpu_index(device)",
                        [](const lang::Arguments& a) { return Value(gpu_argument(a).device().index); });
  lang::define_function(weft, "_gpu_properties(device)", properties);
  lang::define_function(weft, "_gpu_usage(device)", usage, Tracing::Breaks);
  lang::define_function(weft, "_gpu_synchronize(device)", act<&cuda::Gpu::synchronize>, Tracing::Breaks);
  lang::define_function(weft, "_gpu_empty_cache(device)", act<&cuda::Gpu::empty_cache>, Tracing::Breaks);
  lang::define_function(weft, "_gpu_reset_peak(device)", act<&cuda::Gpu::reset_peak>, Tracing::Breaks);
}

}  // namespace weft::frontend
