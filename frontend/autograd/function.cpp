#include "frontend/autograd/function.h"

#include <algorithm>
#include <map>

#include "frontend/autograd/tape.h"
#include "frontend/tensors/execute.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

void runs_in_weft(Backward& /*node*/) { raise(Error::SystemError, "a Function's backward runs in Weft"); }

// The loop in Weft runs a Function's backward, so its rule only lends a name.
const GradientRule& rule_named(const std::string& name) {
  static std::map<std::string, GradientRule> rules;
  auto& [kept_name, rule] = *rules.try_emplace(name).first;
  rule = {kept_name.c_str(), runs_in_weft};
  return rule;
}

Tensors tensors_among(const Value& values) {
  Tensors tensors;
  for (const Value& value : lang::collect(values)) tensors.push_back(is_tensor(value) ? Tensor::from(value) : Tensor());
  return tensors;
}

int position_in(const Tensors& tensors, const Tensor& tensor) {
  const auto found = std::ranges::find_if(tensors, [&](const Tensor& other) { return other.same_object(tensor); });
  return found == tensors.end() || !tensor.defined() ? -1 : static_cast<int>(found - tensors.begin());
}

bool is_among(const Tensors& tensors, const Tensor& tensor) { return position_in(tensors, tensor) >= 0; }

// Each has an undefined tensor in the place of any other value.
struct Call {
  Tensors inputs;
  Tensors outputs;
  Tensors dirty;
  Tensors constant;
};

// The objects that take the node as their history. An output that has a part in another history gets one of its own.
Tensors carriers_of(const Call& call) {
  Tensors carriers;
  for (const Tensor& output : call.outputs) {
    const bool is_taken = output.defined() && (is_among(call.inputs, output) || is_among(carriers, output) ||
                                               output.requires_grad() || !output.object().get(TensorObject::kBase).is_none());
    carriers.push_back(is_taken ? alias(output) : output);
  }
  return carriers;
}

void save(Recording& recording, const Call& call, const Tensor& tensor) {
  const int output = position_in(call.outputs, tensor);
  const bool passed_through = is_among(call.inputs, tensor) && !is_among(call.dirty, tensor);
  if (output < 0 || passed_through || is_among(call.constant, tensor)) {
    recording.save(tensor);
  } else {
    recording.save_output(tensor, output);
  }
}

// A write to an output that shares memory with an input would reach that input behind the Function's back.
void forbid_writes_to_inputs(const Tensors& inputs, const Tensor& output) {
  for (const Tensor& input : inputs) {
    if (!input.defined() || input.geometry().storage != output.geometry().storage) continue;
    output.object().set(TensorObject::kBase, input.value());
    output.add_trait(TensorObject::kNoGradView);
  }
}

Value record_function(const OpArguments& a) {
  const Call call{tensors_among(a[2]), tensors_among(a[3]), tensors_among(a[5]), tensors_among(a[6])};
  for (const Tensor& tensor : call.dirty) {
    if (!is_among(call.outputs, tensor)) raise(Error::RuntimeError, "mark_dirty takes only tensors that forward returns");
    note_write(tensor);
  }
  Recording recording(rule_named(a.text(0)), call.inputs);
  if (!recording) return a[3];

  const Tensors carriers = carriers_of(call);
  for (const Tensor& tensor : tensors_among(a[4])) save(recording, call, tensor);
  recording.finish(carriers).as<TapeNode>().set(TapeNode::kContext, a[1]);

  std::vector<Value> results = lang::collect(a[3]);
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& output = call.outputs[i];
    if (!output.defined()) continue;
    if (is_among(call.constant, output)) set_history(carriers[i], Value(), 0);
    if (!is_among(call.dirty, output)) {
      forbid_writes_to_inputs(call.inputs, carriers[i]);
      results[i] = carriers[i].value();
    } else if (output.is_floating() && !output.same_object(carriers[i])) {
      rewrite_history(output, carriers[i]);
    }
  }
  return lang::Tuple::of(results);
}

}  // namespace

void define_function_recording(const Library& library) {
  library.define(kFunction, "_record_function(name, context, inputs, outputs, saved, dirty, non_differentiable)",
                 record_function);
}

}  // namespace weft::frontend
