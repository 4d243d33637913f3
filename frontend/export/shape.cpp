#include "frontend/export/shape.h"

#include <algorithm>

#include "frontend/tensors/execute.h"
#include "lang/values/dict.h"

namespace weft::frontend {
namespace {

Tensor filled(const Tensor& source, const Sizes& sizes, DType dtype, Device device) {
  return run_copy(source, {ir::contiguous_layout(sizes), dtype}, device);
}

}  // namespace

Sharing Sharing::of(const Ref<Storage>& copy, const Geometry& source, lang::SourcePlace place) {
  const Layout& layout = source.layout;
  Size end = layout.offset + 1;
  for (int dim = 0; dim < layout.rank(); ++dim) end += (layout.sizes[dim] - 1) * layout.strides[dim];
  if (!end.is_constant() || !layout.offset.is_constant()) return {.copy = copy, .source = source.storage, .place = place};
  return {copy, source.storage, layout.offset.constant(), end.constant(), place};
}

DType dtype_of_number(const Value& number) {
  constexpr std::array kByType{DType::Bool, DType::Int64, DType::Float64};
  return kByType.at(static_cast<size_t>(to_scalar(number).type()));
}

bool StateShape::provide_for(const Needs& needs) {
  bool has_changed = !needs.numbers.empty() || !needs.copies.empty() || !needs.gradients.empty();
  has_changed |= needs.runs_backward && !std::exchange(runs_backward, true);
  for (const Needs::Write& need : needs.histories) has_changed |= add_history(need);
  for (const Needs::Number& need : needs.numbers) add_number(need);
  for (const Needs::Write& need : needs.copies) make_private(need);
  for (const Needs::Write& need : needs.gradients) add_gradient(need);
  for (const Ref<Storage>& storage : needs.unstored) unstored_.insert(storage.get());
  for (const Ref<Storage>& storage : needs.read) {
    if (!read_.insert(storage.get()).second) continue;
    kept_.emplace_back(storage);
    has_changed |= unstored_.contains(storage.get());
  }
  return has_changed;
}

const StateShape::Number* StateShape::find_number(const Location& location) const {
  const auto found = std::ranges::find(numbers, location, &Number::location);
  return found != numbers.end() ? &*found : nullptr;
}

std::optional<size_t> StateShape::find_gradient(const lang::Object& tensor) const {
  const auto found = gradient_numbers_.find(&tensor);
  return found != gradient_numbers_.end() ? std::optional(found->second) : std::nullopt;
}

lang::SourcePlace StateShape::history_place(const lang::Object& tensor) const {
  const auto found = histories_.find(&tensor);
  return found != histories_.end() ? found->second : 0;
}

Phase StateShape::first_phase() const {
  Phase phase;
  for (const Gradient& gradient : gradients) phase.push_back(!gradient.location.value().is_none());
  return phase;
}

// An int that is ever given a float is a float throughout.
void StateShape::add_number(const Needs::Number& need) {
  const Value& first = need.location.value();
  const Number* known = find_number(need.location);
  const DType dtype = std::max(need.dtype, known != nullptr ? known->tensor.dtype() : dtype_of_number(first));
  std::erase_if(numbers, [&](const Number& number) { return number.location == need.location; });
  numbers.push_back({need.location, filled(Tensor::from(first), {}, dtype, Device())});
}

void StateShape::add_gradient(const Needs::Write& need) {
  if (!gradient_numbers_.try_emplace(need.location.holder.get(), gradients.size()).second) return;
  if (!need.location.value().is_none()) make_private(need);
  Value tensor = need.location.value();
  if (tensor.is_none()) {
    const Tensor owner = Tensor::from(need.location.holder);
    tensor = filled(0, owner.sizes(), owner.dtype(), owner.device()).value();
    private_.insert({tensor.object(), tensor.as<TensorObject>().raw_geometry.storage.get()});
  }
  gradients.push_back({need.location, tensor, need.place});
}

bool StateShape::add_history(const Needs::Write& need) {
  auto& tensor = need.location.value().as<TensorObject>();
  if (!runs_backward || !histories_.try_emplace(&tensor, need.place).second) return false;
  tensor.raw_fields()[TensorObject::kWantsGrad] = true;
  return true;
}

void StateShape::make_private(const Needs::Write& need) {
  if (need.location.index == Location::kGeometry) {
    auto& tensor = static_cast<TensorObject&>(*need.location.holder);
    tensor.raw_geometry = copy_memory(tensor, need.place);
    tensor.dynamic_dims = 0;
    return;
  }
  Value& value = need.location.value();
  if (is_private(*value.object())) return;
  if (auto* tensor = value.as_if<TensorObject>()) {
    const Tensor copy = Tensor::with_geometry(copy_memory(*tensor, need.place), tensor->type());
    for (const auto field : {TensorObject::kAttributes, TensorObject::kWantsGrad, TensorObject::kGrad}) {
      copy.object().raw_fields()[field] = tensor->raw_fields()[field];
    }
    value = copy.value();
  } else {
    value = copy_container(*value.object(), need.place);
  }
  private_.insert(kept_.emplace_back(value).object());
}

Geometry StateShape::copy_memory(TensorObject& tensor, lang::SourcePlace place) {
  const Tensor source = Tensor::from(&tensor);
  Geometry copy = filled(source, source.sizes(), source.dtype(), source.device()).geometry();
  sharings.push_back(Sharing::of(copy.storage, source.geometry(), place));
  private_.insert(copy.storage.get());
  return copy;
}

Value StateShape::copy_container(lang::Object& object, lang::SourcePlace place) {
  Value copy;
  if (object.kind() == lang::Kind::Tuple) {
    copy = lang::Tuple::of(static_cast<lang::Tuple&>(object).items(), object.type());
  } else if (object.kind() == lang::Kind::List) {
    copy = lang::make_list(static_cast<lang::List&>(object).raw_items());
  } else if (is_table(object)) {
    auto& table = static_cast<lang::Dict&>(object);
    copy = object.kind() == lang::Kind::Set ? Value(lang::make<lang::Set>(object.type())) : lang::make<lang::Dict>(object.type());
    copy.as<lang::Dict>().raw_assign({table.raw_entries().begin(), table.raw_entries().end()});
    if (lang::Dict* attributes = table.attributes()) {
      copy.as<lang::Dict>().attributes()->raw_assign({attributes->raw_entries().begin(), attributes->raw_entries().end()});
    }
  } else {
    copy = static_cast<lang::Record&>(object).blank();
    std::ranges::copy(static_cast<lang::Record&>(object).raw_fields(), copy.as<lang::Record>().raw_fields().begin());
  }
  sharings.push_back({.copy = copy.object(), .source = &object, .place = place});
  return copy;
}

}  // namespace weft::frontend
