// What scripts and stdlib/weft/autograd see of the tape.
#include <algorithm>

#include "frontend/autograd/backward_pass.h"
#include "frontend/autograd/function.h"
#include "frontend/binding/library.h"
#include "frontend/binding/wrappers.h"
#include "frontend/ops/creation.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/plain.h"

namespace weft::frontend {
namespace {

using lang::Arguments;
using lang::define_method;
using lang::define_property;

void set_requires_grad(const Tensor& tensor, bool wanted) {
  if (!history_of(tensor).is_none() && tensor.object().get(TensorObject::kWantsGrad).is_none()) {
    if (wanted) return;
    raise(Error::RuntimeError, "you can only change requires_grad flags of leaf variables. Use detach() to leave the graph");
  }
  if (wanted && !tensor.is_floating()) raise(Error::RuntimeError, "only Tensors of floating point dtype can require gradients");
  if (wanted && tensor.has_trait(TensorObject::kInference) && !modes().get(Modes::kInference).as_bool()) {
    raise(Error::RuntimeError, "Setting requires_grad=True on inference tensor outside InferenceMode is not allowed.");
  }
  // A view that becomes a leaf is the root of the views taken from it.
  if (wanted) tensor.object().set(TensorObject::kBase, Value());
  if (wanted && tensor.has_trait(TensorObject::kNoGradView)) {
    const int64_t traits = lang::to_int(tensor.object().get(TensorObject::kTraits)) & ~TensorObject::kNoGradView;
    tensor.object().set(TensorObject::kTraits, traits == 0 ? Value() : Value(traits));
  }
  tensor.object().set(TensorObject::kWantsGrad, wanted ? Value(true) : Value());
}

void set_grad(const Value& self, const Value& value) {
  if (!value.is_none()) {
    if (!is_tensor(value)) raise(Error::TypeError, "assigned grad must be a Tensor or None, not {}", lang::type_name(value));
    if (value.same_bits(self)) raise(Error::RuntimeError, "can't assign a tensor as its own grad");
    const Tensor tensor = Tensor::from(self);
    const Tensor grad = Tensor::from(value);
    const bool fits = std::ranges::equal(tensor.sizes(), grad.sizes(), [](auto& a, auto& b) { return ir::expect(equal(a, b)); });
    if (!fits || grad.dtype() != tensor.dtype() || grad.device() != tensor.device()) {
      raise(Error::RuntimeError, "assigned grad is {}{} on {}, and the tensor is {}{} on {}", name_of(grad.dtype()),
            describe(grad.sizes()), to_string(grad.device()), name_of(tensor.dtype()), describe(tensor.sizes()),
            to_string(tensor.device()));
    }
  }
  self.as<TensorObject>().set(TensorObject::kGrad, value);
}

Value get_data(const Value& self) {
  const Tensor data = alias(Tensor::from(self));
  data.add_trait(TensorObject::kUnversioned);
  return data.value();
}

void set_data(const Value& self, const Value& value) {
  if (!is_tensor(value)) raise(Error::TypeError, "Variable data has to be a tensor, but got {}", lang::type_name(value));
  if (is_wrapper(value)) raise(Error::RuntimeError, "a {} cannot become the data of a plain tensor", lang::type_name(value));
  const Tensor tensor = Tensor::from(self);
  const Tensor data = Tensor::from(value);
  if (tensor.requires_grad() && !data.is_floating()) {
    raise(Error::RuntimeError, "data set to a tensor that requires gradients must be floating point");
  }
  tensor.object().set_geometry(data.geometry());
  tensor.object().set(TensorObject::kBase, Value());
}

Value detach_in_place(const OpArguments& arguments) {
  const Tensor tensor = arguments.tensor(0);
  if (!tensor.object().get(TensorObject::kBase).is_none()) {
    raise(Error::RuntimeError, "Can't detach views in-place. Use detach() instead");
  }
  set_history(tensor, Value(), 0);
  tensor.object().set(TensorObject::kWantsGrad, Value());
  return arguments[0];
}

Value retain_grad(const OpArguments& arguments) {
  const Tensor tensor = arguments.tensor(0);
  if (!tensor.requires_grad()) raise(Error::RuntimeError, "can't retain_grad on Tensor that has requires_grad=False");
  const Edge edge = edge_of(tensor);
  if (!edge.target.is<TapeNode>() || tensor.has_trait(TensorObject::kRetainsGrad)) return {};
  tensor.add_trait(TensorObject::kRetainsGrad);
  set_history(tensor, edge.target, edge.output);
  return {};
}

// `cls(data, requires_grad)` for Parameter, and for any other subclass of Tensor.
Value make_subclass(const OpArguments& arguments) {
  auto* type = arguments[0].as_if<lang::Class>();
  if (type == nullptr || !type->derives_from(tensor_class())) arguments.reject(0, "a subclass of Tensor");
  const Tensor data = arguments.given(1) ? arguments.tensor(1) : zeros({0}, default_dtype(), default_device());
  const Tensor made = Tensor::with_geometry(data.geometry(), type);
  set_requires_grad(made, arguments.flag(2));
  return made.value();
}

void define_tensor_members(const Library& library) {
  lang::Class& tensor = library.tensor;
  define_property(
      tensor, "requires_grad", [](const Value& self) { return Tensor::from(self).requires_grad(); },
      [](const Value& self, const Value& value) { set_requires_grad(Tensor::from(self), lang::truth(value)); });
  define_property(tensor, "grad", [](const Value& self) { return self.as<TensorObject>().get(TensorObject::kGrad); }, set_grad);
  define_property(tensor, "data", get_data, set_data);
  define_property(tensor, "grad_fn", [](const Value& self) { return history_of(Tensor::from(self)); });
  define_property(tensor, "is_leaf", [](const Value& self) { return history_of(Tensor::from(self)).is_none(); });
  define_property(tensor, "retains_grad",
                  [](const Value& self) { return Tensor::from(self).has_trait(TensorObject::kRetainsGrad); });
  define_property(tensor, "_version",
                  [](const Value& self) { return Tensor::from(self).geometry().storage->get(Storage::kVersion); });
  library.define(kMethod, "requires_grad_(input, requires_grad=True)", [](const OpArguments& a) {
    set_requires_grad(a.tensor(0), a.flag(1));
    return a[0];
  });
  library.define(kCommon, "detach(input)", [](const OpArguments& a) { return alias(a.tensor(0)).value(); });
  library.define(kCommon, "is_inference(input)",
                 [](const OpArguments& a) { return a.tensor(0).has_trait(TensorObject::kInference); });
  // Only for its identity, which a tensor shares with its views.
  library.define(kFunction, "_storage(input)", [](const OpArguments& a) { return Value(a.tensor(0).geometry().storage); });
  library.define(kMethod, "detach_(input)", detach_in_place);
  library.define(kMethod, "retain_grad(input)", retain_grad);
  define_method(tensor, "__hash__(self)", [](const Arguments& a) { return lang::identity_hash(a[0]); });
  const auto construct = dispatching([](const Arguments& a) { return make_subclass(OpArguments(a)); });
  lang::define_static_method(*parameter_class(), "__new__(cls, data=None, requires_grad=True)", construct);
  lang::define_static_method(tensor, "_make_subclass(cls, data, requires_grad=False)", construct);
  library.weft.define("Parameter", parameter_class());
}

// The hook table in a field, which is made on request.
Value hook_table(lang::Record& owner, uint32_t field, bool create) {
  if (create && owner.get(field).is_none()) owner.set(field, lang::make<lang::Dict>());
  return owner.get(field);
}

TapeNode& node_argument(const Arguments& arguments, size_t index) {
  if (!arguments[index].is<TapeNode>()) arguments.reject(index, "a tape node");
  return arguments[index].as<TapeNode>();
}

const Value& target_argument(const Arguments& arguments, size_t index) {
  if (!arguments[index].is<TapeNode>() && !is_tensor(arguments[index])) arguments.reject(index, "a tape node or a tensor");
  return arguments[index];
}

void define_nodes(const Library& library) {
  lang::Class& node = *TapeNode::node_class();
  library.weft.define("_Node", &node);
  define_method(node, "name(self)", [](const Arguments& a) { return lang::make_str(lang::type_name(a[0])); });
  define_method(node, "__repr__(self)",
                [](const Arguments& a) { return lang::make_str("<" + lang::type_name(a[0]) + " object>"); });
  define_property(node, "_context", [](const Value& self) { return self.as<TapeNode>().get(TapeNode::kContext); });
  define_method(node, "_saved_tensors(self)", [](const Arguments& a) {
    Tensors saved;
    auto& self = a[0].as<TapeNode>();
    while (saved.size() < self.slots().size()) saved.push_back(self.saved(static_cast<int>(saved.size())));
    return to_tuple(saved);
  });
  define_method(node, "_zeros(self, output)", [](const Arguments& a) {
    auto& self = a[0].as<TapeNode>();
    const size_t output = lang::resolve_index(a[1], self.output_count(), "output");
    if (self.get(TapeNode::kOutputs).as<lang::Tuple>()[3 * output].is_none()) return Value();
    const GradientType type = self.output_type(static_cast<int>(output));
    return zeros(type.sizes, type.dtype, type.device).value();
  });
  // False where the condition is. In a trace, one that depends on data is checked when the graph runs, with no break.
  library.define(kFunction, "_expect(condition)", [](const OpArguments& a) { return ir::expect(a.scalar(0).as_condition()); });
  library.define(kFunction, "_edge(input)", [](const OpArguments& a) {
    const Edge edge = edge_of(a.tensor(0));
    return lang::tuple_of({edge.target, edge.output});
  });
  library.define(kFunction, "_hooks(target, create=False)", [](const OpArguments& a) {
    const uint32_t field = is_tensor(a[0]) ? uint32_t{TensorObject::kHooks} : uint32_t{TapeNode::kHooks};
    return hook_table(target_argument(a, 0).as<lang::Record>(), field, a.flag(1));
  });
  library.define(kFunction, "_accumulate_hooks(input, create=False)", [](const OpArguments& a) {
    return hook_table(a.tensor(0).object(), TensorObject::kAccumulateHooks, a.flag(1));
  });
}

// A sequence of tensors and Nones.
Tensors gradients_argument(const Arguments& arguments, size_t index, int count) {
  Tensors gradients;
  for (const Value& value : lang::collect(arguments[index])) {
    if (!value.is_none() && !is_tensor(value))
      raise(Error::TypeError, "a gradient must be a Tensor or None, not {}", lang::type_name(value));
    gradients.push_back(Tensor::from(value));
  }
  if (static_cast<int>(gradients.size()) != count)
    raise(Error::RuntimeError, "expected {} gradients, got {}", count, gradients.size());
  return gradients;
}

void define_pass(const Library& library) {
  library.define(kFunction, "_start_backward(roots, gradients, inputs, accumulates, retain_graph)", [](const OpArguments& a) {
    const Tensors roots = a.tensors(0);
    return BackwardPass::start({roots, gradients_argument(a, 1, static_cast<int>(roots.size())),
                                a.given(2) ? std::optional(a.tensors(2)) : std::nullopt, a.flag(3), a.flag(4)});
  });
  lang::Class& type = *BackwardPass::pass_class();
  const auto self = [](const Arguments& a) -> BackwardPass& { return a[0].as<BackwardPass>(); };
  define_method(type, "advance(self)", [self](const Arguments& a) { return self(a).advance(); });
  define_method(type, "take(self, target)",
                [self](const Arguments& a) { return to_tuple(self(a).take_gradients(target_argument(a, 1))); });
  define_method(type, "deliver(self, target, gradients)", [self](const Arguments& a) {
    Tensors gradients = gradients_argument(a, 2, is_tensor(a[1]) ? 1 : node_argument(a, 1).output_count());
    return self(a).deliver(a[1], gradients);
  });
  define_method(type, "runs(self, node)", [self](const Arguments& a) { return self(a).runs(node_argument(a, 1)); });
  define_method(type, "run_rule(self, node, gradients)", [self](const Arguments& a) {
    self(a).run_rule(node_argument(a, 1), gradients_argument(a, 2, node_argument(a, 1).output_count()));
    return Value();
  });
  define_method(type, "propagate(self, node, results)", [self](const Arguments& a) {
    Tensors results = gradients_argument(a, 2, node_argument(a, 1).input_count());
    self(a).propagate(node_argument(a, 1), results);
    return Value();
  });
  const auto gradient_of = [self](const Arguments& a) {
    return self(a).get(BackwardPass::kWanted).is_none() ? Value() : self(a).gradient_of(OpArguments(a).tensor(1)).value();
  };
  define_method(type, "gradient_of(self, input)", dispatching(gradient_of));
}

void define_modes(const Library& library) {
  using Check = bool (*)(const Value&);
  const Check is_flag = [](const Value& value) { return value.is_bool(); };
  const Check is_dtype = [](const Value& value) { return as_dtype(value).has_value(); };
  const Check is_optional_dtype = [](const Value& value) { return value.is_none() || as_dtype(value).has_value(); };
  const Check is_count = [](const Value& value) { return value.is_int() || value.tag() == lang::Tag::SymbolicInt; };
  const Check is_device = [](const Value& value) { return lang::type_of(value) == device_class(); };
  const Check is_pair = [](const Value& value) {
    return value.is_none() || (value.is<lang::Tuple>() && value.as<lang::Tuple>().size() == 2);
  };
  const Check anything = [](const Value&) { return true; };
  const std::initializer_list<std::tuple<const char*, uint32_t, Check>> fields{
      {"grad_enabled", Modes::kGradEnabled, is_flag},
      {"inference", Modes::kInference, is_flag},
      {"autocast_cpu", Modes::kAutocastCpu, is_optional_dtype},
      {"autocast_cuda", Modes::kAutocastCuda, is_optional_dtype},
      {"default_device", Modes::kDefaultDevice, is_device},
      {"current_gpu", Modes::kCurrentGpu, is_count},
      {"allows_tf32", Modes::kAllowsTf32, is_flag},
      {"default_dtype", Modes::kDefaultDtype, is_dtype},
      {"seed", Modes::kSeed, is_count},
      {"draws", Modes::kDraws, is_count},
      {"saved_hooks", Modes::kSavedHooks, is_pair},
      {"backward_pass", Modes::kBackwardPass, anything},
      {"strict", Modes::kStrict, anything},
      {"backward_strict", Modes::kBackwardStrict, anything},
  };
  for (const auto& [name, field, check] : fields) {
    define_property(
        *modes().type(), name, [field](const Value&) { return modes().get(field); },
        [name, field, check](const Value&, const Value& value) {
          if (!check(value)) raise(Error::TypeError, "the mode {} cannot be a {}", name, lang::type_name(value));
          modes().set(field, value);
        });
  }
  library.weft.define("_modes", &modes());
}

}  // namespace

void define_autograd(const Library& library) {
  define_tensor_members(library);
  define_nodes(library);
  define_pass(library);
  define_modes(library);
  define_function_recording(library);
}

}  // namespace weft::frontend
