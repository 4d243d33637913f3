// Which dtype a mix of operands gives, and conversion to it.
#include <algorithm>
#include <array>

#include "frontend/ops/math.h"

namespace weft::frontend {
namespace {

const GradientRule kConvert{"ToCopyBackward0", pass_gradient};

// Bools, then integers, then floats.
int kind_of(DType dtype) { return runtime::is_floating(dtype) ? 2 : static_cast<int>(dtype != DType::Bool); }

DType number_type(const Scalar& number) {
  if (number.is_float()) return default_dtype();
  return number.type() == ir::ScalarType::Bool ? DType::Bool : DType::Int64;
}

DType required_dtype(const OpArguments& a, size_t index) {
  const std::optional<DType> dtype = a.dtype(index);
  if (!dtype) a.reject(index, "torch.dtype");
  return *dtype;
}

}  // namespace

DType promote_types(DType a, DType b) {
  const DType lower = std::min(a, b);
  const DType higher = std::max(a, b);
  if (lower == higher) return lower;
  if (lower == DType::Float16 && higher == DType::BFloat16) return DType::Float32;
  if (lower == DType::UInt8 && higher == DType::Int8) {
    raise(Error::NotImplementedError, "uint8 and int8 promote to int16, which Weft lacks: convert one of them to int32");
  }
  if ((lower == DType::UInt16 || higher == DType::UInt16) && !runtime::is_floating(higher)) {
    raise(Error::RuntimeError, "Promotion for uint16 is not supported, attempted to promote {} and {}", name_of(a), name_of(b));
  }
  return higher;
}

DType result_type(std::span<const Tensor> operands) {
  std::array<std::optional<DType>, 3> by_priority;
  for (const Tensor& operand : operands) {
    if (!operand.defined()) continue;
    const DType dtype = operand.is_number() ? number_type(operand.number()) : operand.dtype();
    std::optional<DType>& slot = by_priority[operand.is_number() ? 2 : static_cast<size_t>(operand.rank() == 0)];
    slot = slot ? promote_types(*slot, dtype) : dtype;
  }
  DType result = DType::Bool;
  for (const std::optional<DType>& dtype : by_priority) {
    if (dtype && kind_of(*dtype) > kind_of(result)) result = *dtype;
  }
  return result;
}

Tensor convert(const Tensor& x, DType dtype) {
  if (!x.is_number() && x.dtype() == dtype) return x;
  Tensor y = run_copy(x, {dense_like(x.layout()), dtype}, x.device());
  if (!runtime::is_floating(dtype)) return y;
  if (Recording recording{kConvert, {x}}) recording.finish(y);
  return y;
}

void define_promotion_ops(const Library& library) {
  library.define(kFunction, "result_type(tensor1|tensor, tensor2|other)",
                 [](const OpArguments& a) { return dtype_value(result_type_of({a.operand(0), a.operand(1)})); });
  library.define(kFunction, "promote_types(type1, type2)",
                 [](const OpArguments& a) { return dtype_value(promote_types(required_dtype(a, 0), required_dtype(a, 1))); });
}

}  // namespace weft::frontend
