// Reads and checks the keywords of ops that make tensors.
#include "frontend/ops/creation/options.h"

#include <cmath>

#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

// Counted back from the end of the arguments.
enum Option : size_t { kMemoryFormat = 1, kPinMemory, kRequiresGrad, kDevice, kLayout, kDType };

}  // namespace

std::string with_options(std::string_view parameters) {
  const char* keywords_only = parameters.find('*') == std::string_view::npos ? ", *" : "";
  return fmt::format("{}{}, dtype=None, layout=None, device=None, requires_grad=False, pin_memory=False, memory_format=None",
                     parameters, keywords_only);
}

CreationOptions::CreationOptions(const OpArguments& arguments) { read(arguments, {}); }

CreationOptions::CreationOptions(const OpArguments& arguments, const Tensor& model) { read(arguments, model); }

void CreationOptions::read(const OpArguments& arguments, const Tensor& model) {
  const size_t end = arguments.size();
  dtype = arguments.dtype(end - kDType);
  if (!dtype && model.defined()) dtype = model.dtype();
  if (arguments.given(end - kDevice)) {
    device = usable_device(device_argument(arguments, end - kDevice));
  } else {
    device = model.defined() ? model.device() : usable_device(default_device());
  }
  if (arguments.given(end - kLayout) && !arguments[end - kLayout].same_bits(strided_layout())) {
    arguments.reject(end - kLayout, "torch.strided");
  }
  requires_grad_ = arguments.given(end - kRequiresGrad) && arguments.flag(end - kRequiresGrad);
  contiguous_ = asks_for_contiguous(arguments, end - kMemoryFormat);
}

ResultType CreationOptions::like(const Tensor& model) const {
  return {contiguous_ ? ir::contiguous_layout(model.sizes()) : dense_like(model.layout()), dtype_or(model.dtype())};
}

Tensor CreationOptions::finish(const Tensor& made) const {
  if (requires_grad_) make_trainable(made);
  return made;
}

void make_trainable(const Tensor& made) {
  if (!made.is_floating()) raise(Error::RuntimeError, "Only Tensors of floating point dtype can require gradients");
  made.object().set(TensorObject::kWantsGrad, true);
}

Device usable_device(Device device) {
  require_available(device);
  return resolve(device);
}

DType dtype_for(const Scalar& number) {
  return number.is_float() ? default_dtype() : number.type() == ir::ScalarType::Bool ? DType::Bool : DType::Int64;
}

void check_fits(const Scalar& number, DType dtype) {
  if (dtype == DType::Bool || dtype == DType::Float64) return;
  using runtime::ScalarOp;
  Condition fits = true;
  if (runtime::is_floating(dtype)) {
    const Scalar magnitude = ir::apply(ScalarOp::FloatAbsolute, number.as_float());
    fits = !(ir::apply(ScalarOp::FloatLess, float_range(dtype).largest, magnitude).as_condition() &&
             ir::apply(ScalarOp::FloatLess, magnitude, HUGE_VAL).as_condition());
  } else if (const auto [lowest, largest] = integer_range(dtype); number.is_float()) {
    fits = ir::apply(ScalarOp::FloatLessEqual, static_cast<double>(lowest), number).as_condition() &&
           ir::apply(ScalarOp::FloatLessEqual, number, static_cast<double>(largest)).as_condition();
  } else if (dtype != DType::Int64) {
    // A negative int wraps around in an unsigned type.
    fits = number.as_size() >= (lowest == 0 ? -largest : lowest) && number.as_size() <= largest;
  }
  if (!expect(fits)) raise(Error::RuntimeError, "value cannot be converted to type {} without overflow", name_of(dtype));
}

void check_sizes(const Sizes& sizes) {
  if (sizes.size() > kMaxRank) raise(Error::RuntimeError, "a tensor has at most {} dimensions, not {}", kMaxRank, sizes.size());
  for (const Size& size : sizes) {
    if (!expect(size >= 0))
      raise(Error::RuntimeError, "Trying to create tensor with negative dimension {}: {}", describe(size), describe(sizes));
  }
}

}  // namespace weft::frontend
