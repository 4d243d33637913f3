#include "frontend/binding/output.h"

#include <algorithm>

#include "frontend/autograd/gradient.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

// An op that takes no tensor, such as `ones`, makes whatever dtype its output has.
void store(const Tensor& result, const Tensor& target, bool converts_freely, std::string_view op) {
  if (records_gradient(std::array{result, target})) {
    raise(Error::RuntimeError, "{}(): functions with out=... arguments don't support automatic differentiation", op);
  }
  const bool loses_kind =
      (result.is_floating() && !target.is_floating()) || (result.dtype() != DType::Bool && target.dtype() == DType::Bool);
  if (loses_kind && !converts_freely) {
    raise(Error::RuntimeError, "result type {} can't be cast to the desired output type {}", name_of(result.dtype()),
          name_of(target.dtype()));
  }
  const auto same_size = [](const Size& a, const Size& b) { return decide(equal(a, b)); };
  if (!std::ranges::equal(result.sizes(), target.sizes(), same_size)) {
    target.object().set_geometry(allocate(result.sizes(), target.dtype(), target.device()).geometry());
    target.object().set(TensorObject::kBase, Value());
  }
  assign(target, result);
}

}  // namespace

std::string with_output(std::string_view signature) {
  signature.remove_suffix(1);
  const bool has_keywords_only = signature.find('*') != std::string_view::npos;
  return fmt::format("{}{}{}out=None)", signature, signature.ends_with('(') ? "" : ", ", has_keywords_only ? "" : "*, ");
}

Value call_with_output(const lang::NativeBody& op, const lang::Arguments& arguments) {
  const size_t last = arguments.size() - 1;
  const std::span<const Value> others(&arguments[0], last);
  Value result = op(lang::Arguments(arguments.callee(), others));
  if (arguments[last].is_none()) return result;
  const OpArguments a(arguments);
  const std::string_view name = a.callee().name();
  if (is_tensor(result)) {
    store(Tensor::from(result), a.tensor(last), std::ranges::none_of(others, is_tensor), name);
    return a[last];
  }
  const auto results = sequence_items(result);
  if (!results || !std::ranges::all_of(*results, is_tensor)) raise(Error::TypeError, "{}() takes no argument 'out'", name);
  const Tensors targets = a.tensors(last);
  if (targets.size() != results->size()) raise(Error::TypeError, "{}(): 'out' must hold {} tensors", name, results->size());
  for (size_t i = 0; i < targets.size(); ++i) store(Tensor::from((*results)[i]), targets[i], false, name);
  return lang::Tuple::of(to_tuple(targets).as<lang::Tuple>().items(), lang::type_of(result));
}

}  // namespace weft::frontend
