// Sends each primitive to its family.
#include "runtime/cuda/primitives.h"

#include <fmt/core.h>

#include <mutex>

#include "runtime/cuda/host_copy.h"
#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"

namespace weft::runtime::cuda {
namespace {

// clang-format off
const Family& family_of(const Operation& operation) {
  switch (operation.primitive) {
    case Primitive::Iota: return kIotaFamily;
    case Primitive::Pointwise: case Primitive::Write: return kPointwiseFamily;
    case Primitive::Reduce: return kReduceFamily;
    case Primitive::Gather: return kGatherFamily;
    case Primitive::Scatter: return kScatterFamily;
    case Primitive::Check: case Primitive::CheckIndex: return kCheckFamily;
    case Primitive::Scan: case Primitive::Nonzero: return kScanFamily;
    case Primitive::Sort: return kSortFamily;
    case Primitive::Matmul: return kMatmulFamily;
    case Primitive::GroupedMatmul: case Primitive::GroupedOuter: return kGroupedFamily;
    case Primitive::Attention: case Primitive::AttentionBackward: return kAttentionFamily;
    default: throw CudaError(fmt::format("{} has no kernel for a GPU", name_of(operation)));
  }
}
// clang-format on

// The GPU reports whichever bad index it came to first. The CPU's kernel throws for the first in row-major order.
void check_index_on_host(const Operation& operation, std::span<const View> inputs) {
  const HostCopy index(inputs[0]);
  const HostCopy size(inputs[1]);
  const Memory memory = Memory::allocate(index.view.element_count() * sizeof(int64_t));
  const View out{memory.data(), DType::Int64, index.view.sizes, contiguous_strides(index.view.sizes)};
  runtime::run_primitive(operation, std::array{index.view, size.view}, {&out, 1});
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
  if (operation.primitive == Primitive::Transfer) return transfer(inputs[0], outputs[0]);
  Gpu& gpu = *gpu_of(inputs, outputs);
  const std::lock_guard lock(gpu);
  family_of(operation).enqueue(gpu, {operation, inputs, outputs, check_tag});
}

std::vector<std::string> programs_for(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) {
  if (operation.primitive == Primitive::Empty) return {};
  if (operation.primitive == Primitive::Transfer) return transfer_programs(inputs[0]);
  return family_of(operation).programs({operation, inputs, outputs});
}

void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) {
  if (!is_check(operation)) return enqueue(operation, inputs, outputs);
  Gpu& gpu = *gpu_of(inputs, outputs);
  const std::lock_guard lock(gpu);
  enqueue(operation, inputs, outputs);
  gpu.post_checks();
  const std::optional<FailedCheck> failed = gpu.confirm_checks();
  if (!failed) return;
  if (operation.primitive == Primitive::CheckIndex) check_index_on_host(operation, inputs);
  throw CheckFailure{failed->index};
}

}  // namespace weft::runtime::cuda
