// Sends each primitive to its family.
#include "runtime/cuda/primitives.h"

#include <fmt/core.h>

#include <mutex>

#include "runtime/cuda/kernels/families.h"

namespace weft::runtime::cuda {
namespace {

const Family& family_of(const Operation& operation) {
  throw CudaError(fmt::format("{} has no kernel for a GPU", name_of(operation)));
}

}  // namespace

Gpu* gpu_of(std::span<const View> inputs, std::span<const View> outputs) {
  for (const std::span<const View> views : {outputs, inputs}) {
    for (const View& view : views) {
      if (view.device.type == DeviceType::Cuda) return &gpu(view.device.index);
    }
  }
  return nullptr;
}

void enqueue(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs, uint64_t check_tag) {
  if (operation.primitive == Primitive::Empty) return;
  Gpu& gpu = *gpu_of(inputs, outputs);
  const std::lock_guard lock(gpu);
  family_of(operation).enqueue(gpu, {operation, inputs, outputs, check_tag});
}

std::vector<std::string> programs_for(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) {
  if (operation.primitive == Primitive::Empty) return {};
  return family_of(operation).programs({operation, inputs, outputs});
}

void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) {
  if (!is_check(operation)) return enqueue(operation, inputs, outputs);
  Gpu& gpu = *gpu_of(inputs, outputs);
  const std::lock_guard lock(gpu);
  enqueue(operation, inputs, outputs);
  gpu.post_checks();
  if (const std::optional<FailedCheck> failed = gpu.confirm_checks()) throw CheckFailure{failed->index};
}

}  // namespace weft::runtime::cuda
