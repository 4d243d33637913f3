#include "frontend/binding/library.h"

#include <algorithm>

#include "frontend/autograd/gradient.h"
#include "frontend/binding/autocast.h"
#include "frontend/binding/output.h"
#include "frontend/binding/wrappers.h"
#include "frontend/export/build.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"
#include "lang/vm/modules.h"

namespace weft::frontend {
namespace {

using ArgumentCopy = absl::InlinedVector<Value, 8>;

ArgumentCopy copy_of(const lang::Arguments& arguments) {
  ArgumentCopy values;
  for (size_t i = 0; i < arguments.size(); ++i) values.push_back(arguments[i]);
  return values;
}

Value call_with(const OpBody& body, const lang::Arguments& original, const ArgumentCopy& values) {
  return body(OpArguments(lang::Arguments(original.callee(), values)));
}

bool is_sequence(const Value& value) { return value.is<lang::Tuple>() || value.is<lang::List>(); }

std::span<const Value> items_of(const Value& sequence) {
  return sequence.is<lang::List>() ? sequence.as<lang::List>().items() : sequence.as<lang::Tuple>().items();
}

// Only a call from a script is autocast. The ops inside a composite or a gradient rule keep the dtypes that they are given.
Value call_op(const OpBody& body, const AutocastRule& rule, const lang::Arguments& arguments) {
  if (!rule.is_active()) return body(OpArguments(arguments));
  ArgumentCopy values = copy_of(arguments);
  rule.apply(values);
  return call_with(body, arguments, values);
}

Value call_in_place(const OpBody& body, const lang::Arguments& arguments) {
  absl::InlinedVector<Tensor, 4> others;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (is_tensor(arguments[i])) others.push_back(Tensor::from(arguments[i]));
  }
  update_in_place(OpArguments(arguments).tensor(0), others, [&](const Tensor& old) {
    ArgumentCopy values = copy_of(arguments);
    std::ranges::replace_if(values, [&](const Value& value) { return value.same_bits(arguments[0]); }, old.value());
    return Tensor::from(call_with(body, arguments, values));
  });
  return arguments[0];
}

std::optional<Size> as_size(const Value& value) {
  if (value.is_int() || value.tag() == lang::Tag::SymbolicInt) return to_scalar(value).as_size();
  if (!is_tensor(value) || !is_integer(Tensor::from(value).dtype())) return std::nullopt;
  return read_item(Tensor::from(value)).as_size();
}

}  // namespace

Tensor OpArguments::tensor(size_t index) const {
  if (!is_tensor((*this)[index])) reject(index, "Tensor");
  return Tensor::from((*this)[index]);
}

Tensor OpArguments::optional_tensor(size_t index) const { return given(index) ? tensor(index) : Tensor(); }

Tensor OpArguments::operand(size_t index) const {
  if (!is_tensor((*this)[index]) && !(*this)[index].is_number()) reject(index, "Tensor or number");
  return Tensor::from((*this)[index]);
}

Tensors OpArguments::tensors(size_t index) const {
  if (!is_sequence((*this)[index])) reject(index, "a tuple or list of Tensors");
  Tensors tensors;
  for (const Value& item : items_of((*this)[index])) {
    if (!is_tensor(item)) {
      raise(Error::TypeError, "{}(): expected Tensor as element {} of argument '{}', but got {}", callee().name(), tensors.size(),
            callee().parameter_name(index), lang::type_name(item));
    }
    tensors.push_back(Tensor::from(item));
  }
  return tensors;
}

Scalar OpArguments::scalar(size_t index) const {
  const Value& value = (*this)[index];
  if (value.is_number()) return to_scalar(value);
  if (!is_tensor(value)) reject(index, "a number");
  const Tensor tensor = Tensor::from(value);
  if (grad_enabled() && tensor.requires_grad()) reject(index, "a number, through which no gradient can pass");
  return read_item(tensor);
}

Size OpArguments::size_at(size_t index) const {
  const std::optional<Size> size = as_size((*this)[index]);
  if (!size) reject(index, "int");
  return *size;
}

Sizes OpArguments::sizes(size_t index) const {
  const Value& value = (*this)[index];
  std::span<const Value> items = is_sequence(value) ? items_of(value) : std::span(&value, 1);
  if (items.size() == 1 && is_sequence(items[0])) items = items_of(items[0]);
  Sizes sizes;
  for (const Value& item : items) {
    const std::optional<Size> size = as_size(item);
    if (!size) {
      raise(Error::TypeError, "{}(): argument '{}' must be ints, but holds a {}", callee().name(), callee().parameter_name(index),
            lang::type_name(item));
    }
    sizes.push_back(*size);
  }
  return sizes;
}

int OpArguments::dim(size_t index, int rank) const {
  return wrap_dim(ir::specialize(size_at(index), "a dimension number"), rank);
}

DimensionList OpArguments::dims(size_t index, int rank) const {
  DimensionList dims;
  for (const Size& size : sizes(index)) {
    const int dim = wrap_dim(ir::specialize(size, "a dimension number"), rank);
    if (std::ranges::count(dims, dim) > 0) {
      raise(Error::RuntimeError, "{}(): dim {} appears multiple times in the list of dims", callee().name(), dim);
    }
    dims.push_back(dim);
  }
  return dims;
}

std::optional<DType> OpArguments::dtype(size_t index) const {
  if (!given(index)) return std::nullopt;
  const std::optional<DType> dtype = dtype_from((*this)[index]);
  if (!dtype) reject(index, "torch.dtype");
  return dtype;
}

std::optional<Device> OpArguments::device(size_t index) const {
  if (!given(index)) return std::nullopt;
  return device_argument(*this, index);
}

void Library::define(unsigned forms, const std::string& signature, const OpBody& body, Autocast autocast) const {
  constexpr auto kTracing = lang::Tracing::KeepsSymbols;
  const AutocastRule rule(std::string_view(signature).substr(0, signature.find('(')), autocast);
  const auto op = [body, rule](const lang::Arguments& arguments) { return call_op(body, rule, arguments); };
  if ((forms & kFunction) != 0) {
    const auto function = [op = lang::NativeBody(op)](const lang::Arguments& arguments) {
      return call_with_output(op, arguments);
    };
    lang::define_function(weft, with_output(signature), dispatching(function), kTracing);
  }
  if ((forms & kFunctional) != 0) lang::define_function(functional, signature, dispatching(op), kTracing);
  if ((forms & kMethod) != 0) lang::define_method(tensor, signature, dispatching(op), kTracing);
  if ((forms & kInPlace) != 0) {
    const auto in_place = [body](const lang::Arguments& arguments) { return call_in_place(body, arguments); };
    const std::string twin = std::string(signature).insert(signature.find('('), "_");
    lang::define_method(tensor, twin, dispatching(in_place), kTracing);
    if ((forms & kFunction) != 0) lang::define_function(weft, twin, dispatching(in_place), kTracing);
  }
}

Value to_tuple(const Tensors& tensors) {
  const Ref<lang::Tuple> tuple = lang::Tuple::with_size(tensors.size());
  std::ranges::transform(tensors, tuple->raw_items().begin(), &Tensor::value);
  return tuple;
}

void register_tensor_library() {
  lang::register_module_alias("torch", "weft");
  // One pass over the families fills both modules, so the second takes its names from the first.
  lang::register_native_module("weft._native", [](lang::Module& module) {
    const Ref<lang::Module> functional = lang::make<lang::Module>("weft._functional");
    const Library library{module, *functional, *tensor_class()};
    module.define("Tensor", tensor_class());
    module.define("_functional", functional);
    define_math_ops(library);
    define_structural_ops(library);
    define_autograd(library);
    define_compiling(library);
    define_exporting(library);
    define_wrappers(library);
  });
  lang::register_native_module("weft._functional", [](lang::Module& module) {
    const Value functional = lang::get_attribute(&lang::import_module("weft._native"), "_functional");
    for (const lang::Dict::Entry& entry : functional.as<lang::Module>().globals().entries()) {
      if (module.globals().find(entry.key) == nullptr) module.globals().set(entry.key, entry.value);
    }
  });
}

}  // namespace weft::frontend
