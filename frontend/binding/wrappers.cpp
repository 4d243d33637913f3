#include "frontend/binding/wrappers.h"

#include <unordered_map>

#include "frontend/ops/creation/generator.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

// An index such as `x[[i, j], :]` holds its tensors two levels down.
constexpr int kDeepestNesting = 2;

// Until the first wrapper is made, ops do not look for one.
bool any_wrapper_made = false;

lang::Class* wrapper_class() {
  static lang::Class* const type = lang::define_class("_Wrapper", "torch", tensor_class());
  return type;
}

// An op that a handler has been given.
struct DispatchedOp {
  lang::NativeBody body;
  std::vector<lang::Str*> parameters;
};

// Ops live as long as the process.
std::unordered_map<const lang::Native*, DispatchedOp>& dispatched_ops() {
  static std::unordered_map<const lang::Native*, DispatchedOp> ops;
  return ops;
}

lang::Class* wrapper_type_in(const Value& value, int depth) {
  if (is_tensor(value)) return is_wrapper(value) ? lang::type_of(value) : nullptr;
  if (depth == kDeepestNesting) return nullptr;
  for (const Value& item : sequence_items(value).value_or(std::span<const Value>())) {
    if (lang::Class* type = wrapper_type_in(item, depth + 1)) return type;
  }
  return nullptr;
}

Value call_handler(lang::Class& type, const lang::NativeBody& body, const lang::Arguments& arguments) {
  static lang::Str* const kHandler = lang::intern("_dispatch");
  const lang::Native& callee = arguments.callee();
  DispatchedOp& op = dispatched_ops()[&callee];
  if (!op.body) {
    op.body = body;
    for (size_t i = 0; i < arguments.size(); ++i) op.parameters.push_back(lang::intern(callee.parameter_name(i)));
  }
  const Ref<lang::Dict> named = lang::make<lang::Dict>();
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].is_unbound()) named->set(op.parameters[i], arguments[i]);
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a value counts its references
  return lang::tail_call(lang::get_attribute(&type, kHandler), {const_cast<lang::Native*>(&callee), named});
}

Value run_op(const lang::Arguments& a) {
  const auto found = dispatched_ops().find(a[0].as_if<lang::Native>());
  if (found == dispatched_ops().end()) a.reject(0, "an op that was dispatched");
  if (!a[1].is<lang::Dict>()) a.reject(1, "a dict");
  absl::InlinedVector<Value, 8> values;
  for (lang::Str* name : found->second.parameters) {
    const Value* value = a[1].as<lang::Dict>().find_name(name);
    values.push_back(value != nullptr ? *value : Value::unbound());
  }
  std::optional<DrawnBlock> block;
  if (!a[2].is_none()) block.emplace(OpArguments(a).sizes(2), OpArguments(a).sizes(3));
  return lang::complete(found->second.body(lang::Arguments(*found->first, values)));
}

lang::Str* local_name() {
  static lang::Str* const name = lang::intern("_local");
  return name;
}

// `model` is a shape, or a tensor that lends its sizes and strides: with `dense`, only their order.
Layout layout_argument(const OpArguments& a) {
  if (!is_tensor(a[2])) {
    const Sizes sizes = a.sizes(2);
    check_sizes(sizes);
    return ir::contiguous_layout(sizes);
  }
  const Tensor model = a.tensor(2);
  return a.flag(3) ? dense_like(model.layout()) : Layout{model.sizes(), model.strides(), 0};
}

Value make_wrapper(const lang::Arguments& arguments) {
  const OpArguments a(arguments);
  auto* type = a[0].as_if<lang::Class>();
  if (type == nullptr || !type->derives_from(wrapper_class())) a.reject(0, "a subclass of _Wrapper");
  if (is_wrapper(a[1])) a.reject(1, "a plain Tensor");
  any_wrapper_made = true;
  Geometry geometry{Storage::create(Device{DeviceType::Meta}, {}), layout_argument(a), a.tensor(1).dtype()};
  Value wrapper = Tensor::with_geometry(std::move(geometry), type).value();
  lang::set_attribute(wrapper, local_name(), a[1]);
  return wrapper;
}

// A class has one base, so a wrapper counts as a Parameter where its local tensor is one.
Value wraps_parameter(const lang::Arguments& a) {
  return is_wrapper(a[0]) && lang::is_instance(local_tensor(Tensor::from(a[0])).value(), parameter_class());
}

}  // namespace

bool is_wrapper(const Value& value) {
  if (!is_tensor(value)) return false;
  const lang::Class* type = lang::type_of(value);
  return type != tensor_class() && type->derives_from(wrapper_class());
}

Tensor local_tensor(const Tensor& tensor) {
  return is_wrapper(tensor.value()) ? Tensor::from(lang::get_attribute(tensor.value(), local_name())) : tensor;
}

lang::NativeBody dispatching(lang::NativeBody body) {
  return [body = std::move(body)](const lang::Arguments& arguments) {
    for (size_t i = 0; any_wrapper_made && i < arguments.size(); ++i) {
      if (lang::Class* type = wrapper_type_in(arguments[i], 0)) return call_handler(*type, body, arguments);
    }
    return body(arguments);
  };
}

void define_wrappers(const Library& library) {
  constexpr auto kTracing = lang::Tracing::KeepsSymbols;
  library.weft.define("_Wrapper", wrapper_class());
  lang::define_function(library.weft, "_make_wrapper(cls, local, model, dense=False)", make_wrapper, kTracing);
  // With `whole`, the op's random draws are the block at `offsets` of a draw of that shape.
  lang::define_function(library.weft, "_run_op(op, arguments, whole=None, offsets=None)", run_op, kTracing);
  // True only where the condition holds for all sizes, so that asking never adds a guard.
  lang::define_function(
      library.weft, "_known(condition)",
      [](const lang::Arguments& a) { return Value(ir::known(OpArguments(a).scalar(0).as_condition())); }, kTracing);
  lang::define_static_method(*parameter_class(), "__counts_as_instance__(object)", wraps_parameter, kTracing);
}

}  // namespace weft::frontend
