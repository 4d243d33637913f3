#include "frontend/autograd/backward_pass.h"

#include <algorithm>
#include <unordered_set>

#include "frontend/explain/watcher.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/iterators.h"

namespace weft::frontend {
namespace {

using lang::Dict;
using lang::List;

// A link of a pass's chain. A trace that goes on after a break reads only the links that it uses, so equal layers share a graph.
class Step final : public lang::FixedRecord<Step, lang::Kind::OtherRecord, 2> {
 public:
  enum Field : uint32_t { kTarget, kRest };
  using FixedRecord::FixedRecord;
};

Value chain_of(const std::vector<Value>& last_to_first) {
  static lang::Class* const type = lang::define_class("BackwardStep", "weft.autograd");
  Value chain;
  for (const Value& target : last_to_first) chain = lang::make_record<Step>(type, target, std::move(chain));
  return chain;
}

// What owns the first step of a chain. A leaf goes with the node before it.
const Value* owner_of(const Value& chain) {
  auto* node = chain.as<Step>().get(Step::kTarget).as_if<TapeNode>();
  return node != nullptr ? &node->get(TapeNode::kOwner) : nullptr;
}

Size sequence_of(TapeNode& node) { return to_scalar(node.get(TapeNode::kSequence)).as_size(); }

// Every node that the roots depend on, latest first, which is an order in which they can run.
std::vector<TapeNode*> reachable_nodes(const Tensors& roots) {
  std::vector<std::pair<int64_t, TapeNode*>> found;
  std::unordered_set<TapeNode*> seen;
  const auto reach = [&](const Edge& edge) {
    auto* node = edge.target.as_if<TapeNode>();
    if (node != nullptr && seen.insert(node).second)
      found.emplace_back(ir::hint(sequence_of(*node)).value_or(0).slot().integer, node);
  };
  for (const Tensor& root : roots) reach(edge_of(root));
  for (size_t next = 0; next < found.size(); ++next) {
    TapeNode& node = *found[next].second;
    for (int input = 0; input < node.input_count(); ++input) reach(node.edge(input));
  }
  std::ranges::sort(found, std::greater());
  std::vector<TapeNode*> nodes;
  for (const auto& [sequence, node] : found) {
    // Sorting went by this call's numbers, so a trace over an older tape is guarded on the order that came out.
    if (!nodes.empty()) ir::decide(sequence_of(*node) < sequence_of(*nodes.back()));
    nodes.push_back(node);
  }
  return nodes;
}

bool has_entries(const Value& table) { return !table.is_none() && table.as<Dict>().size() > 0; }

bool runs_user_code(const Value& target) {
  if (auto* node = target.as_if<TapeNode>()) {
    return has_entries(node->get(TapeNode::kHooks)) || !node->get(TapeNode::kContext).is_none() || node->has_packed_slots();
  }
  auto& leaf = target.as<TensorObject>();
  return has_entries(leaf.get(TensorObject::kHooks)) || has_entries(leaf.get(TensorObject::kAccumulateHooks));
}

// Whether nothing but this handle can reach its memory, so that it can become a `grad` without a copy.
bool is_unshared(const Tensor& tensor) {
  if (tensor.object().watched() || tensor.object().reference_count() != 1) return false;
  const Storage& storage = *tensor.geometry().storage;
  const Value& base = tensor.object().get(TensorObject::kBase);
  if (storage.watched() || (!base.is_none() && base.object()->reference_count() != 1)) return false;
  return storage.reference_count() == (base.is_none() ? 1 : 2);
}

bool same_order(const Layout& a, const Layout& b) {
  for (int dim = 0; dim < a.rank(); ++dim) {
    if (!a.sizes[dim].same(1) && !a.strides[dim].same(b.strides[dim])) return false;
  }
  return true;
}

void accumulate(const Tensor& owner, const Tensor& gradient) {
  const Tensor sum = Tensor::from(owner.object().get(TensorObject::kGrad));
  if (sum.defined() && !grad_enabled()) {
    update_in_place(sum, {}, [&](const Tensor& old) { return old + gradient; });
    return;
  }
  const Layout layout = dense_like(owner.layout());
  Tensor result;
  if (grad_enabled()) {
    result = sum.defined() ? sum + gradient : clone(gradient);
  } else if (is_unshared(gradient) && gradient.layout().offset.same(0) && same_order(layout, gradient.layout())) {
    result = alias(gradient);
    // Then nothing tells it from a copy.
    result.geometry().storage->set(Storage::kVersion, 0);
  } else {
    result = run_copy(gradient, {layout, owner.dtype()}, owner.device());
  }
  owner.object().set(TensorObject::kGrad, result.value());
}

void update_retained(TapeNode& node, const Tensors& gradients) {
  const Value retained = node.get(TapeNode::kRetained);
  for (size_t i = 0; !retained.is_none() && i < retained.as<List>().size(); ++i) {
    const Tensor owner = Tensor::from(retained.as<List>().at(i));
    const Edge edge = edge_of(owner);
    // The extra handle keeps `accumulate` from taking over a gradient that the node has yet to use.
    if (edge.target.same_bits(&node) && gradients[edge.output].defined()) accumulate(owner, Tensor(gradients[edge.output]));
  }
}

bool broadcasts_to(const Sizes& sizes, const Sizes& wide) {
  if (sizes.size() > wide.size()) return false;
  return std::equal(sizes.rbegin(), sizes.rend(), wide.rbegin(), [](const Size& size, const Size& other) {
    return size.same(other) || ir::known(equal(size, 1)) || ir::expect(equal(size, other) || equal(size, 1));
  });
}

// A rule's result as its input wants it.
Tensor fit(TapeNode& node, int input, Tensor gradient) {
  const GradientType type = gradient_type(node.edge(input));
  if (gradient.is_number()) return run_copy(gradient, {ir::contiguous_layout(type.sizes), type.dtype}, type.device);
  if (!ir::same(gradient.sizes(), type.sizes)) {
    if (!broadcasts_to(type.sizes, gradient.sizes())) {
      lang::raise(lang::Error::RuntimeError,
                  "Function {} returned an invalid gradient at index {} - got {} but expected shape compatible with {}",
                  node.rule().name, input, describe(gradient.sizes()), describe(type.sizes));
    }
    gradient = sum_to_size(gradient, type.sizes);
  }
  return to_device(convert(gradient, type.dtype), type.device);
}

int output_count(const Value& target) { return target.is<TapeNode>() ? target.as<TapeNode>().output_count() : 1; }

}  // namespace

lang::Class* BackwardPass::pass_class() {
  static lang::Class* const type = [] {
    lang::Class* made = lang::define_class("BackwardPass", "weft.autograd");
    made->attribute_field = kAttributes;
    return made;
  }();
  return type;
}

Ref<BackwardPass> BackwardPass::start(const Request& request) {
  Ref<BackwardPass> pass = lang::make<BackwardPass>(pass_class());
  pass->set(kPending, lang::make<Dict>());
  pass->set(kAccumulates, request.accumulates);
  pass->set(kRetainsGraph, request.retains_graph);
  if (request.inputs) {
    const Ref<Dict> wanted = lang::make<Dict>();
    for (const Tensor& input : *request.inputs) wanted->set(edge_of(input).target, Value());
    pass->set(kWanted, wanted);
    pass->set(kUseful, lang::make<lang::Set>());
  }
  pass->plan(request.roots);
  for (size_t i = 0; i < request.roots.size(); ++i) {
    const Edge edge = edge_of(request.roots[i]);
    if (pass->needs(edge)) pass->send(edge, convert(request.gradients[i], request.roots[i].dtype()));
  }
  return pass;
}

// Builds the steps from the last to the first. A leaf comes right after the last node that feeds it, so that its hooks run as
// early as they can.
void BackwardPass::plan(const Tensors& roots) {
  std::vector<Value> steps;
  std::unordered_set<lang::Object*> leaves;
  const auto place_leaf = [&](const Edge& edge) {
    if (is_tensor(edge.target) && needs(edge) && leaves.insert(edge.target.object()).second) steps.push_back(edge.target);
  };
  const std::vector<TapeNode*> nodes = reachable_nodes(roots);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    bool useful = false;
    for (int input = (*node)->input_count() - 1; input >= 0; --input) {
      const Edge edge = (*node)->edge(input);
      useful |= needs(edge);
      place_leaf(edge);
    }
    if (useful && !get(kUseful).is_none()) get(kUseful).as<lang::Set>().add(*node);
    if (needs({*node})) steps.emplace_back(*node);
  }
  for (const Tensor& root : roots) place_leaf(edge_of(root));
  set(kSteps, chain_of(steps));
}

bool BackwardPass::needs(const Edge& edge) {
  if (!edge || get(kWanted).is_none()) return static_cast<bool>(edge);
  return get(kWanted).as<Dict>().find(edge.target) != nullptr || get(kUseful).as<Dict>().find(edge.target) != nullptr;
}

bool BackwardPass::runs(TapeNode& node) { return get(kUseful).is_none() || get(kUseful).as<Dict>().find(&node) != nullptr; }

void BackwardPass::send(const Edge& edge, Tensor gradient) {
  auto& pending = get(kPending).as<Dict>();
  if (pending.find(edge.target) == nullptr)
    pending.set(edge.target, lang::make_list(std::vector<Value>(output_count(edge.target))));
  const Value gradients = *pending.find(edge.target);
  const Tensor earlier = Tensor::from(gradients.as<List>().at(edge.output));
  if (earlier.defined()) gradient = earlier + gradient;
  gradients.as<List>().edit()[edge.output] = gradient.value();
}

Tensors BackwardPass::take_gradients(const Value& target) {
  Tensors gradients(output_count(target));
  auto& pending = get(kPending).as<Dict>();
  if (const Value* found = pending.find(target)) {
    std::ranges::transform(found->as<List>().items(), gradients.begin(), Tensor::from);
    pending.erase(target);
  }
  return gradients;
}

bool BackwardPass::deliver(const Value& target, Tensors& gradients) {
  if (auto* node = target.as_if<TapeNode>()) update_retained(*node, gradients);
  if (!get(kAccumulates).as_bool()) {
    auto& wanted = get(kWanted).as<Dict>();
    if (wanted.find(target) == nullptr) return false;
    std::vector<Value> values;
    for (const Tensor& gradient : gradients) values.push_back(gradient.value());
    wanted.set(target, lang::make_list(std::move(values)));
    return false;
  }
  if (!is_tensor(target) || !gradients[0].defined() || !Tensor::from(target).requires_grad()) return false;
  accumulate(Tensor::from(target), gradients[0]);
  return true;
}

void BackwardPass::run_rule(TapeNode& node, const Tensors& gradients) {
  // Read past the recorder, since it must add no guard.
  const Value& place = node.raw_fields()[TapeNode::kPlace];
  const Differentiating differentiating(place.is_int() ? place.as_int() : 0);
  absl::InlinedVector<bool, 8> needed;
  for (int input = 0; input < node.input_count(); ++input) needed.push_back(needs(node.edge(input)));
  Backward backward(node, gradients, needed);
  if (std::ranges::any_of(gradients, &Tensor::defined)) node.rule().run(backward);
  propagate(node, backward.results());
}

void BackwardPass::propagate(TapeNode& node, std::span<Tensor> results) {
  if (!get(kRetainsGraph).as_bool()) node.free_saved_tensors();
  for (int input = 0; input < node.input_count(); ++input) {
    const Edge edge = node.edge(input);
    if (results[input].defined() && needs(edge)) send(edge, fit(node, input, std::move(results[input])));
  }
}

Value BackwardPass::take_step() {
  const Value step = get(kSteps);
  set(kSteps, step.as<Step>().get(Step::kRest));
  return step.as<Step>().get(Step::kTarget);
}

Value BackwardPass::split_stretch(const Value& owner) {
  const auto belongs = [&](const Value* other) { return other == nullptr || other->same_bits(owner); };
  std::vector<Value> steps;
  while (!get(kSteps).is_none() && belongs(owner_of(get(kSteps)))) steps.push_back(take_step());
  std::ranges::reverse(steps);
  const Ref<Record> stretch = blank();
  std::ranges::copy(raw_fields(), stretch->raw_fields().begin());
  stretch->set(kSteps, chain_of(steps));
  stretch->set(kIsStretch, true);
  return lang::tuple_of({owner.as<lang::Tuple>()[0], stretch});
}

Value BackwardPass::advance() {
  const bool splits = lang::active_recorder == nullptr && get(kIsStretch).is_none();
  while (!get(kSteps).is_none()) {
    const Value* owner = splits ? owner_of(get(kSteps)) : nullptr;
    if (owner != nullptr && !owner->is_none()) return split_stretch(Value(*owner));
    Value target = take_step();
    if (runs_user_code(target)) return target;
    Tensors gradients = take_gradients(target);
    deliver(target, gradients);
    if (auto* node = target.as_if<TapeNode>(); node != nullptr && runs(*node)) run_rule(*node, gradients);
  }
  return {};
}

Tensor BackwardPass::gradient_of(const Tensor& input) {
  const Edge edge = edge_of(input);
  const Value* gradients = get(kWanted).as<Dict>().find(edge.target);
  return gradients == nullptr || gradients->is_none() ? Tensor() : Tensor::from(gradients->as<List>().at(edge.output));
}

}  // namespace weft::frontend
