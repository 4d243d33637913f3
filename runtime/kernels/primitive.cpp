// Names each primitive, and sends it to its kernel.
#include "runtime/kernels/primitive.h"

#include "runtime/core/cpu.h"
#include "runtime/cuda/primitives.h"
#include "runtime/kernels/kernels.h"

namespace weft::runtime {
namespace {

// In the order of `Reduction`.
constexpr std::array<std::string_view, 6> kReductionNames{"sum", "prod", "amax", "amin", "argmax", "argmin"};
constexpr std::array<std::string_view, 4> kScanNames{"cumsum", "cumprod", "cummax", "cummin"};

}  // namespace

// clang-format off
std::string_view name_of(const Operation& operation) {
  switch (operation.primitive) {
    case Primitive::Empty: return "empty";
    case Primitive::Iota: return "iota";
    case Primitive::Pointwise: return traits_of(operation.function).name;
    case Primitive::Reduce: return kReductionNames.at(static_cast<size_t>(operation.reduction));
    case Primitive::Write: return "write";
    case Primitive::Gather: return "gather";
    case Primitive::Scatter: return operation.accumulate ? "scatter_add" : "scatter";
    case Primitive::CheckIndex: return "check_index";
    case Primitive::Check: return "check";
    case Primitive::Nonzero: return "nonzero";
    case Primitive::Scan: return kScanNames.at(static_cast<size_t>(operation.reduction));
    case Primitive::Sort: return "sort";
    case Primitive::Matmul: return "matmul";
    case Primitive::GroupedMatmul: return "grouped_mm";
    case Primitive::GroupedOuter: return "grouped_outer";
    case Primitive::Attention: return "attention";
    case Primitive::AttentionBackward: return "attention_backward";
    case Primitive::Collective: return name_of(operation.exchange.collective);
    case Primitive::Transfer: return "transfer";
  }
  __builtin_unreachable();
}

void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) {
  if (cuda::gpu_of(inputs, outputs) != nullptr) return cuda::run_primitive(operation, inputs, outputs);
  // This also refuses a CPU on which no kernel could run.
  const Microkernels& microkernels = vector_level() == VectorLevel::Avx512 ? kAvx512Microkernels : kAvx2Microkernels;
  switch (operation.primitive) {
    case Primitive::Empty: return;
    case Primitive::Collective: throw std::logic_error("a collective needs a communicator");
    case Primitive::Iota: return kernels::iota(outputs[0]);
    case Primitive::Pointwise: return kernels::pointwise(operation.function, inputs, outputs[0]);
    case Primitive::Reduce: return kernels::reduce(operation.reduction, operation.dimensions, inputs[0], outputs[0]);
    case Primitive::Write: case Primitive::Transfer: return kernels::copy(inputs[0], outputs[0]);
    case Primitive::Gather: return kernels::gather(inputs[0], inputs.subspan(1), outputs[0]);
    case Primitive::Scatter: return kernels::scatter(operation.accumulate, inputs[0], inputs.subspan(1), outputs[0]);
    case Primitive::CheckIndex:
      return kernels::check_index(operation.wrap, inputs[0], load_int(inputs[1].data, inputs[1].dtype), outputs[0]);
    case Primitive::Check: return kernels::check(inputs[0]);
    case Primitive::Nonzero: return kernels::nonzero(inputs[0], outputs[0]);
    case Primitive::Scan: return kernels::scan(operation.reduction, inputs[0], outputs[0]);
    case Primitive::Sort: return kernels::sort(operation.descending, inputs[0], outputs[0]);
    case Primitive::Matmul:
      return kernels::matmul(microkernels, inputs[0], inputs[1], inputs.size() > 2 ? &inputs[2] : nullptr, outputs[0]);
    case Primitive::GroupedMatmul:
      return kernels::grouped_matmul(microkernels, inputs[0], inputs[1], inputs[2], outputs[0]);
    case Primitive::GroupedOuter:
      return kernels::grouped_outer(microkernels, inputs[0], inputs[1], inputs[2], outputs[0]);
    case Primitive::Attention:
      return kernels::attention_forward(microkernels, operation.causal, inputs, outputs);
    case Primitive::AttentionBackward:
      return kernels::attention_backward(microkernels, operation.causal, inputs, outputs);
  }
}
// clang-format on

}  // namespace weft::runtime
