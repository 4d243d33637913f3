#include "frontend/autograd/tape.h"

#include <algorithm>
#include <unordered_map>

#include "frontend/ops/creation.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/vm/frames.h"

namespace weft::frontend {
namespace {

using lang::Error;
using lang::raise;
using lang::Tuple;

// It holds an alias and an edge, not the tensor itself, whose history a later write may change and which may own the node.
class SavedTensor final : public lang::FixedRecord<SavedTensor, lang::host_kind(4), 5> {
 public:
  enum Field : uint32_t {
    kContents,  // the alias, or what the pack hook made of it, or a number
    kUnpack,    // the unpack hook, or None
    kVersion,   // of the storage when it was saved, or None where writes go unchecked
    kSource,    // the edge's target; None for no edge, and True for the node that holds this
    kOutput,
  };
  using FixedRecord::FixedRecord;

  bool is_counter(uint32_t index) const override { return index == kVersion; }
};

// It counts as older than any trace, even one that asks for it first.
lang::Class* permanent_class(const char* name, lang::Class* base) {
  const uint64_t epoch = std::exchange(lang::current_epoch, 0);
  lang::Class* type = lang::define_class(name, "torch.autograd.graph", base);
  lang::current_epoch = epoch;
  return type;
}

Ref<SavedTensor> make_saved(Value contents) {
  static lang::Class* const type = permanent_class("SavedTensor", nullptr);
  Ref<SavedTensor> saved = lang::make<SavedTensor>(type);
  saved->set(SavedTensor::kContents, std::move(contents));
  return saved;
}

// As in PyTorch, a node's class bears the name of its rule.
lang::Class* class_of(const GradientRule& rule) {
  static std::unordered_map<const GradientRule*, lang::Class*> classes;
  lang::Class*& type = classes[&rule];
  if (type == nullptr) type = permanent_class(rule.name, TapeNode::node_class());
  return type;
}

std::string describe_place(const Value& place) { return lang::describe_place(place.is_none() ? 0 : lang::to_int(place)); }

void check_unchanged(TapeNode& node, SavedTensor& saved, const Tensor& tensor) {
  const Value& version = saved.get(SavedTensor::kVersion);
  Storage& storage = *tensor.geometry().storage;
  if (version.is_none() || ir::decide(equal(to_scalar(version).as_size(), to_scalar(storage.get(Storage::kVersion)).as_size())))
    return;
  raise(Error::RuntimeError,
        "one of the variables needed for gradient computation has been modified by an inplace operation: {} saved a {} tensor "
        "of size {} at {}, and it was changed at {}",
        node.rule().name, name_of(tensor.dtype()), describe(tensor.sizes()), describe_place(node.get(TapeNode::kPlace)),
        describe_place(storage.get(Storage::kLastWrite)));
}

Tensor unpack_contents(TapeNode& node, SavedTensor& saved) {
  const Value unpack = saved.get(SavedTensor::kUnpack);
  const Value contents =
      unpack.is_none() ? saved.get(SavedTensor::kContents) : call_hook(unpack, saved.get(SavedTensor::kContents));
  if (!is_tensor(contents)) raise(Error::TypeError, "an unpack hook must return a Tensor, not {}", lang::type_name(contents));
  Tensor tensor = Tensor::from(contents);
  check_unchanged(node, saved, tensor);
  return tensor;
}

const GradientRule kAlias{"AliasBackward0", [](Backward& b) { b.set(0, b.grad()); }};

// `contents` with the history that it had when it was saved.
Tensor with_history(TapeNode& node, SavedTensor& saved, const Tensor& contents) {
  const Value& source = saved.get(SavedTensor::kSource);
  if (source.is_none()) return contents;
  Tensor tensor = alias(contents);
  if (is_tensor(source)) {
    const Tensor leaf = Tensor::from(source);
    if (leaf.geometry().storage == contents.geometry().storage) return leaf;
    if (Recording recording{kAlias, {leaf}}) recording.finish(tensor);
  } else {
    set_history(tensor, source.is_bool() ? Value(&node) : source,
                static_cast<int>(lang::to_int(saved.get(SavedTensor::kOutput))));
  }
  return tensor;
}

}  // namespace

lang::Class* TapeNode::node_class() {
  static lang::Class* const type = permanent_class("Node", nullptr);
  return type;
}

const GradientRule& TapeNode::rule() { return *std::bit_cast<const GradientRule*>(lang::to_int(get(kRule))); }

Edge TapeNode::edge(int input) {
  const auto items = get(kEdges).as<Tuple>().items().subspan(size_t{2} * input);
  return {items[0], static_cast<int>(lang::to_int(items[1]))};
}

GradientType TapeNode::output_type(int output) {
  const auto items = get(kOutputs).as<Tuple>().items().subspan(size_t{3} * output);
  return {to_sizes(items[0]), items[1].as<DTypeObject>().dtype, items[2].as<DeviceObject>().device};
}

std::span<const Value> TapeNode::slots() {
  if (get(kSlots).is_none()) {
    raise(Error::RuntimeError,
          "Trying to backward through the graph a second time, but what {} saved at {} is already freed. Pass retain_graph=True "
          "to the first backward() or autograd.grad()",
          rule().name, describe_place(get(kPlace)));
  }
  return get(kSlots).as<Tuple>().items();
}

Tensor TapeNode::saved(int slot) {
  const Value value = slots()[slot];
  auto* saved = value.as_if<SavedTensor>();
  if (saved == nullptr) return {};
  if (saved->get(SavedTensor::kUnpack).is_none() && saved->get(SavedTensor::kContents).is_number()) {
    return Tensor::from(saved->get(SavedTensor::kContents));
  }
  const Tensor contents = unpack_contents(*this, *saved);
  // A Function's backward may test `requires_grad`, or turn gradients on.
  return grad_enabled() || !get(kContext).is_none() ? with_history(*this, *saved, contents) : contents;
}

bool TapeNode::has_packed_slots() {
  const auto* slots = get(kSlots).as_if<Tuple>();
  return slots != nullptr && std::ranges::any_of(slots->items(), [](const Value& slot) {
           return slot.is<SavedTensor>() && !slot.as<SavedTensor>().get(SavedTensor::kUnpack).is_none();
         });
}

void TapeNode::free_saved_tensors() {
  const auto* slots = get(kSlots).as_if<Tuple>();
  if (slots != nullptr && std::ranges::any_of(slots->items(), &Value::is<SavedTensor>)) set(kSlots, Value());
}

void TapeNode::redirect_saved_output(const Tensor& target) {
  for (const Value& slot : slots()) {
    auto* saved = slot.as_if<SavedTensor>();
    if (saved == nullptr || !saved->get(SavedTensor::kSource).is_bool() || saved->get(SavedTensor::kVersion).is_none()) continue;
    saved->set(SavedTensor::kContents, alias(target).value());
    saved->set(SavedTensor::kVersion, target.geometry().storage->get(Storage::kVersion));
  }
}

GradientType gradient_type(const Edge& edge) {
  if (auto* node = edge.target.as_if<TapeNode>()) return node->output_type(edge.output);
  const Tensor leaf = Tensor::from(edge.target);
  return {leaf.sizes(), leaf.dtype(), leaf.device()};
}

Value history_of(const Tensor& tensor) {
  refresh_view(tensor);
  return tensor.object().get(TensorObject::kGradFn);
}

bool Tensor::requires_grad() const {
  return defined() && (!history_of(*this).is_none() || !object_->get(TensorObject::kWantsGrad).is_none());
}

Edge edge_of(const Tensor& tensor) {
  if (!tensor.requires_grad()) return {};
  const Value& node = tensor.object().get(TensorObject::kGradFn);
  if (node.is_none()) return {tensor.value(), 0};
  return {node, static_cast<int>(lang::to_int(tensor.object().get(TensorObject::kOutputIndex)))};
}

void set_history(const Tensor& tensor, const Value& node, int output) {
  tensor.object().set(TensorObject::kGradFn, node);
  tensor.object().set(TensorObject::kOutputIndex, output);
  if (!tensor.has_trait(TensorObject::kRetainsGrad) || node.is_none()) return;
  auto& holder = node.as<TapeNode>();
  if (holder.get(TapeNode::kRetained).is_none()) holder.set(TapeNode::kRetained, lang::make_list());
  holder.get(TapeNode::kRetained).as<lang::List>().append(tensor.value());
}

Value save_tensor(const Tensor& tensor, int output) {
  if (!tensor.defined()) return {};
  // A number is freed like any tensor, so that a second pass through `x * 2` is an error, as in PyTorch.
  if (tensor.is_number()) return make_saved(tensor.value());
  if (tensor.has_trait(TensorObject::kInference)) {
    raise(Error::RuntimeError, "Inference tensors cannot be saved for backward. Clone this one to get a normal tensor");
  }
  const Ref<SavedTensor> saved = make_saved(alias(tensor).value());
  const Edge source = output >= 0 ? Edge{tensor.is_floating() ? Value(true) : Value(), output} : edge_of(tensor);
  saved->set(SavedTensor::kSource, source.target);
  saved->set(SavedTensor::kOutput, source.output);
  const Value hooks = modes().get(Modes::kSavedHooks);
  // A hook declines a tensor by returning NotImplemented.
  const Value packed =
      hooks.is_none() ? Value::not_implemented() : call_hook(hooks.as<Tuple>()[0], saved->get(SavedTensor::kContents));
  if (!packed.is_not_implemented()) {
    saved->set(SavedTensor::kContents, packed);
    saved->set(SavedTensor::kUnpack, hooks.as<Tuple>()[1]);
  } else if (!tensor.has_trait(TensorObject::kUnversioned)) {
    saved->set(SavedTensor::kVersion, tensor.geometry().storage->get(Storage::kVersion));
  }
  return saved;
}

bool records_gradient(std::span<const Tensor> inputs) {
  return grad_enabled() && std::ranges::any_of(inputs, &Tensor::requires_grad);
}

Recording::Recording(const GradientRule& rule, std::span<const Tensor> inputs) : rule_(rule) {
  if (!records_gradient(inputs)) return;
  for (const Tensor& input : inputs) {
    Edge edge = edge_of(input);
    edges_.push_back(std::move(edge.target));
    edges_.emplace_back(edge.output);
  }
}

bool Recording::needs(int input) const { return !edges_[size_t{2} * input].is_none(); }

Recording& Recording::save(const Tensor& tensor) { return keep_value(save_tensor(tensor, -1)); }

Recording& Recording::save_output(const Tensor& tensor, int output) { return keep_value(save_tensor(tensor, output)); }

Recording& Recording::keep(const Scalar& number) { return keep_value(to_value(number)); }

Recording& Recording::keep(const Sizes& sizes) { return keep_value(to_tuple(sizes)); }

Recording& Recording::keep(const DimensionList& dims) { return keep(Sizes(dims.begin(), dims.end())); }

Recording& Recording::keep_value(Value value) {
  slots_.push_back(std::move(value));
  return *this;
}

Value Recording::finish(std::span<const Tensor> outputs) {
  const Ref<TapeNode> node = lang::make<TapeNode>(class_of(rule_));
  const Value sequence = modes().get(Modes::kSequence);
  modes().set(Modes::kSequence, to_value(to_scalar(sequence).as_size() + 1));
  const Ref<Tuple> types = Tuple::with_size(3 * outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].defined()) continue;
    types->raw_items()[3 * i] = to_tuple(outputs[i].sizes());
    types->raw_items()[3 * i + 1] = dtype_value(outputs[i].dtype());
    types->raw_items()[3 * i + 2] = device_value(outputs[i].device());
    if (outputs[i].is_floating()) set_history(outputs[i], node, static_cast<int>(i));
  }
  node->set(TapeNode::kRule, std::bit_cast<int64_t>(&rule_));
  node->set(TapeNode::kSequence, sequence);
  node->set(TapeNode::kEdges, Tuple::of(edges_));
  node->set(TapeNode::kOutputs, types);
  node->set(TapeNode::kSlots, Tuple::of(slots_));
  node->set(TapeNode::kPlace, lang::current_user_place());
  return node;
}

Backward::Backward(TapeNode& node, std::span<const Tensor> gradients, std::span<const bool> needed)
    : node_(node), gradients_(gradients), needed_(needed), results_(needed.size()) {}

Tensor Backward::grad(int output) const {
  if (has_grad(output)) return gradients_[output];
  const GradientType type = node_.output_type(output);
  return zeros(type.sizes, type.dtype, type.device);
}

Sizes Backward::input_sizes(int input) const { return gradient_type(node_.edge(input)).sizes; }

DType Backward::input_dtype(int input) const { return gradient_type(node_.edge(input)).dtype; }

Tensor Backward::saved(int slot) const {
  if (slot >= std::ssize(unpacked_)) unpacked_.resize(slot + 1);
  if (!unpacked_[slot].defined()) unpacked_[slot] = node_.saved(slot);
  return unpacked_[slot];
}

const Value& Backward::kept_value(int slot) const { return node_.slots()[slot]; }

Scalar Backward::scalar(int slot) const { return to_scalar(kept_value(slot)); }

int64_t Backward::integer(int slot) const { return lang::to_int(kept_value(slot)); }

Sizes Backward::sizes(int slot) const { return to_sizes(kept_value(slot)); }

DimensionList Backward::dims(int slot) const {
  DimensionList dims;
  for (const Size& dim : sizes(slot)) dims.push_back(static_cast<int>(ir::specialize(dim)));
  return dims;
}

}  // namespace weft::frontend
