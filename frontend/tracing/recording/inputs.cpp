#include "frontend/tracing/recording/inputs.h"

#include <algorithm>

#include "lang/values/class.h"
#include "lang/values/errors.h"

namespace weft::frontend {

using lang::Object;
using Test = Guard::Test;
using Way = Access::Way;

bool is_frozen(const Value& value) {
  const auto* tuple = value.as_if<lang::Tuple>();
  if (tuple == nullptr)
    return !value.is_object() || value.object()->kind() < lang::Kind::Tuple || is_pinned_kind(*value.object());
  const lang::RecursionGuard guard;
  return std::ranges::all_of(tuple->items(), is_frozen);
}

bool is_new_class(const Object& object) {
  return object.kind() == lang::Kind::Class && !object.watched() && !static_cast<const lang::Class&>(object).native;
}

Value Inputs::adopt(const Value& value, const Access& access, PathName name, Variation variation) {
  if (value.is_int() || value.is_float()) return adopt_number(value, access, name, variation);
  if (auto* tuple = value.as_if<lang::Tuple>()) return adopt_tuple(*tuple, access, name, variation);
  if (value.is<lang::Str>()) return adopt_text(value, access, name, variation);
  if (value.is<lang::Bytes>()) {
    guards_.steps.push_back({.access = access, .test = Test::SameText, .expected = value});
  } else if (value.is_object() && !is_pinned_kind(*value.object())) {
    adopt_mutable(*value.object(), access, name);
  } else {
    require(access, value);
    // The interpreter reaches a module's globals directly, so a path that leads to them too must go on doing so.
    if (const auto* module = value.as_if<lang::Module>()) pin(module->globals());
  }
  return value;
}

void Inputs::require(const Access& access, Value expected) {
  guards_.steps.push_back({.access = access, .expected = std::move(expected)});
}

void Inputs::require_born_in_call(const Origin& origin) {
  guards_.steps.push_back({.access = origin.access(Way::Itself), .test = Test::BornInCall});
}

uint32_t Inputs::add_constant(Value constant) {
  guards_.constants.push_back(std::move(constant));
  return guards_.constants.size() - 1;
}

const Origin* Inputs::find_origin(const Object& object) const {
  const auto found = origins_.find(&object);
  return found != origins_.end() ? &found->second : nullptr;
}

const Origin& Inputs::origin_of(Object& object) {
  if (const Origin* origin = find_origin(object)) return *origin;
  pin(object);
  return origins_.at(&object);
}

void Inputs::add_condition(const Condition& condition) {
  guards_.conditions.push_back(slot_of(condition));
  guards_.condition_places.push_back(lang::current_user_place());
}

void Inputs::release() {
  for (const Ref<Storage>& storage : storages_) {
    storage->traced = nullptr;
    storage->traced_origin = 0;
  }
  for (const Ref<lang::Str>& text : provisional_texts_) text->is_provisional = false;
}

Gathered Inputs::make_room() const {
  return {std::vector<Object*>(register_count_), scalars_.initial_slots(), std::vector<std::byte*>(graph_.inputs.size())};
}

Value Inputs::adopt_number(const Value& number, const Access& access, PathName name, Variation variation) {
  const bool varies = variation == Variation::OnChange
                          ? history_.has_varied(name / static_cast<uint64_t>(number.tag()), number.bits())
                          : variation == Variation::Always;
  if (!varies) {
    require(access, number);
    return number;
  }
  const Scalar symbol = new_symbol(number.is_int() ? 'n' : 'f', to_scalar(number));
  guards_.steps.push_back({.access = access, .test = Test::Number, .target = slot_of(symbol), .expected = number});
  return to_value(symbol);
}

Value Inputs::adopt_tuple(lang::Tuple& tuple, const Access& access, PathName name, Variation variation) {
  if (const auto met = stand_ins_.find(&tuple); met != stand_ins_.end()) {
    guards_.steps.push_back(
        {.access = access, .test = Test::SameRegister, .target = origin_of(*met->second.object()).register_number});
    return met->second;
  }
  const lang::RecursionGuard guard;
  const bool has_identity = !is_frozen(&tuple);
  Origin origin{&tuple, add_register(tuple, access, has_identity ? Test::Unseen : Test::Alike), name};
  for (size_t i = 0; i < tuple.size(); ++i) {
    Value item = adopt(tuple[i], origin.access(Way::TupleItem, i), name / i, variation);
    if (item.same_bits(tuple[i])) continue;
    if (origin.object.get() == &tuple) origin.object = lang::Tuple::of(tuple.items(), tuple.type());
    static_cast<lang::Tuple&>(*origin.object).raw_items()[i] = std::move(item);
  }
  if (has_identity) stand_ins_.emplace(&tuple, origin.object);
  return origins_.try_emplace(origin.object.get(), origin).first->second.object;
}

void Inputs::adopt_mutable(Object& object, const Access& access, PathName name) {
  if (const Origin* met = find_origin(object)) {
    guards_.steps.push_back({.access = access, .test = Test::SameRegister, .target = met->register_number});
    return;
  }
  const Origin& origin = origins_[&object] = {&object, add_register(object, access, Test::Unseen), name};
  // Reading these is not reported.
  if (lang::Dict* attributes = object.kind() == lang::Kind::Dict ? static_cast<lang::Dict&>(object).attributes() : nullptr) {
    adopt_mutable(*attributes, origin.access(Way::DictAttributes), name / static_cast<uint64_t>(Way::DictAttributes));
  }
}

void Inputs::pin(Object& object) {
  if (const Origin* met = find_origin(object)) {
    if (met->name.hash() != (PathName() / std::bit_cast<uint64_t>(&object)).hash()) require(met->access(Way::Itself), &object);
    return;
  }
  adopt_mutable(object, {Way::Pinned, 0, add_constant(&object)}, PathName() / std::bit_cast<uint64_t>(&object));
}

uint32_t Inputs::add_register(Object& object, const Access& access, Test test) {
  uint32_t count = object.is_record() ? static_cast<lang::Record&>(object).field_count() : 0;
  if (object.kind() == lang::Kind::Tuple) count = static_cast<lang::Tuple&>(object).size();
  guards_.steps.push_back({access, test, object.kind(), register_count_, count, object.type()});
  return register_count_++;
}

Scalar Inputs::new_symbol(char prefix, const Scalar& hint, ir::Interval range) {
  const Scalar symbol = graph_.pool->input_symbol(prefix + std::to_string(symbol_count_++), hint, range);
  scalars_.declare(symbol.expression());
  return symbol;
}

}  // namespace weft::frontend
