#include "frontend/binding/autocast.h"

#include <algorithm>

#include "frontend/binding/wrappers.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

// PyTorch's lists, with the ops that it builds from listed ones: `square` from `pow`, `normalize` from `norm`, and the division
// of a number by a tensor from `reciprocal`.
constexpr std::string_view kFloat32OnGpu[] = {"acos",       "asin",     "cosh",        "sinh",      "tan",
                                              "erfinv",     "exp",      "expm1",       "log",       "log2",
                                              "log10",      "log1p",    "reciprocal",  "rsqrt",     "pow",
                                              "__pow__",    "__rpow__", "square",      "softplus",  "__rtruediv__",
                                              "layer_norm", "rms_norm", "norm",        "normalize", "cosine_similarity",
                                              "logsumexp",  "softmax",  "log_softmax", "sum",       "cumsum",
                                              "cumprod"};
constexpr std::string_view kLowerOnGpu[] = {"mv"};
// The others on PyTorch's list promote their operands anyway.
constexpr std::string_view kWidestOnGpu[] = {"dot", "index_put", "scatter_add"};

bool is_among(std::span<const std::string_view> names, std::string_view op) { return std::ranges::count(names, op) > 0; }

Autocast policy_on_gpu(std::string_view op, Autocast on_cpu) {
  if (is_among(kFloat32OnGpu, op)) return Autocast::Float32;
  return is_among(kLowerOnGpu, op) ? Autocast::Lower : on_cpu;
}

bool holds_tensors(const Value& value) { return is_tensor(value) || sequence_items(value); }

Value cast(const Value& value, Autocast on_cpu, Autocast on_gpu) {
  if (const auto given = sequence_items(value); given && std::ranges::any_of(*given, holds_tensors)) {
    const lang::RecursionGuard guard;
    std::vector<Value> items;
    for (const Value& item : *given) items.push_back(cast(item, on_cpu, on_gpu));
    return lang::Tuple::of(items);
  }
  if (!is_tensor(value)) return value;
  const Tensor tensor = Tensor::from(value);
  const Device device = local_tensor(tensor).device();
  const Autocast policy = device.type == DeviceType::Cuda ? on_gpu : on_cpu;
  const std::optional<DType> lower = autocast_dtype(device);
  if (policy == Autocast::Leave || !lower || !tensor.is_floating() || tensor.dtype() == DType::Float64) return value;
  return convert(tensor, policy == Autocast::Lower ? *lower : DType::Float32).value();
}

}  // namespace

AutocastRule::AutocastRule(std::string_view op, Autocast on_cpu)
    : on_cpu_(on_cpu), on_gpu_(policy_on_gpu(op, on_cpu)), follows_widest_(is_among(kWidestOnGpu, op)) {}

bool AutocastRule::is_active() const {
  return (on_cpu_ != Autocast::Leave && !modes().get(Modes::kAutocastCpu).is_none()) ||
         ((on_gpu_ != Autocast::Leave || follows_widest_) && !modes().get(Modes::kAutocastCuda).is_none());
}

void AutocastRule::apply(std::span<Value> arguments) const {
  const auto is_float32 = [](const Value& value) { return is_tensor(value) && Tensor::from(value).dtype() == DType::Float32; };
  const Autocast on_gpu = follows_widest_ && std::ranges::any_of(arguments, is_float32) ? Autocast::Float32 : on_gpu_;
  for (Value& value : arguments) value = cast(value, on_cpu_, on_gpu);
}

}  // namespace weft::frontend
