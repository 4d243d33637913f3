// These names are the keys of saved files, so a change to them is a change of that format.
#include "frontend/export/paths.h"

#include <algorithm>

#include "frontend/tensors/modes.h"
#include "lang/bytecode/code.h"
#include "lang/values/class.h"
#include "lang/vm/modules.h"

namespace weft::frontend {
namespace {

constexpr int kNameCost = 1;
constexpr int kVariableCost = 2;
constexpr int kRootCost = 4;
constexpr int kPositionCost = 100;
constexpr int kLastResortCost = 100'000;
constexpr int kLongestPath = 64;

// Left out, so that a module's tensors have the names that its `state_dict` gives them.
constexpr std::array<std::string_view, 4> kUnspelled{"_parameters", "_buffers", "_modules", "_local"};

lang::Dict& main_globals() { return lang::import_module("__main__").globals(); }

std::string label_of_field(lang::Record& record, uint64_t index) {
  if (record.kind() == TensorObject::kKind && index == TensorObject::kWantsGrad) return "requires_grad";
  if (record.kind() == TensorObject::kKind && index == TensorObject::kGrad) return "grad";
  if (record.is_counter(index)) return index > 0 && record.is_counter(index - 1) ? "draws" : "seed";
  const bool is_unspelled = static_cast<int>(index) == record.type()->attribute_field || record.kind() == lang::Kind::Cell ||
                            record.kind() == lang::Kind::BoundMethod || &record == &modes();
  return is_unspelled ? "" : std::to_string(index);
}

}  // namespace

Paths::Step Paths::step_to(const Location& location) {
  if (!location.has_value()) return {};
  if (location.holder->is_record()) {
    std::string label = label_of_field(static_cast<lang::Record&>(*location.holder), location.index);
    return {label, label.empty() ? 0 : kNameCost};
  }
  if (!is_table(*location.holder)) return {std::to_string(location.index), kPositionCost};
  const Value& key = static_cast<lang::Dict&>(*location.holder).raw_entries()[location.index].key;
  if (const auto* text = key.as_if<lang::Str>()) {
    return std::ranges::count(kUnspelled, text->text()) > 0 ? Step() : Step{text->text(), kNameCost};
  }
  return {std::to_string(key.is_int() ? key.as_int() : static_cast<int64_t>(location.index)), kPositionCost,
          is_tensor(key) ? key : Value()};
}

// Where a global of the script holds the same object, that is its name.
void Paths::add_root(lang::Object& object, const std::string& name) {
  if (auto* method = Value(&object).as_if<lang::BoundMethod>()) {
    const Value& self = method->raw_fields()[lang::BoundMethod::kSelf];
    if (self.is_object()) add_root(*self.object(), name);
  }
  for (const lang::Dict::Entry& entry : main_globals().raw_entries()) {
    if (entry.value.same_bits(&object) && entry.key.is<lang::Str>()) {
      edges_.push_back({nullptr, {entry.key.as<lang::Str>().text(), kNameCost}, &object});
    }
  }
  edges_.push_back({nullptr, {name, kRootCost}, &object});
  if (object.kind() == lang::Kind::Function) add_closure(static_cast<lang::Function&>(object));
}

void Paths::add(const Location& location, bool is_read) {
  if (is_read) read_.insert(location);
  if (!location.has_value() || !location.value().is_object() || !known_.insert(location).second) return;
  const Value& value = location.value();
  edges_.push_back({location.holder, step_to(location), value.object()});
  if (const auto* type = value.as_if<lang::Class>()) edges_.push_back({value.object(), {}, &type->members()});
  if (const auto* module = value.as_if<lang::Module>()) edges_.push_back({value.object(), {}, &module->globals()});
  if (auto* function = value.as_if<lang::Function>()) add_closure(*function);
}

// A variable of a function of the script goes by its own name.
void Paths::add_closure(lang::Function& function) {
  const auto& code = function.raw_fields()[lang::Function::kCode].as<lang::Code>();
  const auto* cells = function.raw_fields()[lang::Function::kClosure].as_if<lang::Tuple>();
  if (cells == nullptr || code.is_library) return;
  for (const lang::Instruction& instruction : code.instructions) {
    if (instruction.opcode != lang::Opcode::TakeFreeCell) continue;
    edges_.push_back(
        {nullptr, {code.slot_names[instruction.operand]->text(), kVariableCost}, (*cells)[instruction.count].object()});
  }
}

bool Paths::is_reached(const lang::Object& object) const {
  return std::ranges::any_of(read_, [&](const Location& location) { return location.holder.get() == &object; });
}

void Paths::find_ways() {
  edges_.push_back({nullptr, {}, &main_globals()});
  edges_.push_back({nullptr, {"random", kNameCost}, &modes()});
  for (const lang::Dict::Entry& entry : lang::loaded_modules().raw_entries()) {
    if (!entry.key.is<lang::Str>() || !entry.value.is<lang::Module>()) continue;
    edges_.push_back({nullptr, {entry.key.as<lang::Str>().text(), kRootCost}, &entry.value.as<lang::Module>().globals()});
  }
  for (bool has_improved = true; std::exchange(has_improved, false);) {
    for (const Edge& edge : edges_) {
      const auto from = ways_.find(edge.holder.get());
      const int cost = edge.step.cost + (from != ways_.end() ? from->second.cost : (edge.holder ? kLastResortCost : 0));
      const auto [way, is_new] = ways_.try_emplace(edge.target.get(), Way{cost, &edge});
      if (!is_new && cost >= way->second.cost) continue;
      way->second = {cost, &edge};
      has_improved = true;
    }
  }
}

std::string Paths::extend(const lang::Object* holder, const Step& step) {
  // Paths that no root leads to may run in a circle.
  if (depth_ > kLongestPath) return "";
  ++depth_;
  const std::string start = holder != nullptr ? name_of(*holder) : "";
  const std::string label = step.key.is_object() ? name_of(*step.key.object()) : step.label;
  --depth_;
  return start.empty() || label.empty() ? start + label : start + "." + label;
}

std::string Paths::name_of(const lang::Object& object) {
  if (ways_.empty()) find_ways();
  const auto way = ways_.find(&object);
  return way != ways_.end() ? extend(way->second.edge->holder.get(), way->second.edge->step) : "state";
}

std::string Paths::name_of(const Location& location) { return extend(location.holder.get(), step_to(location)); }

}  // namespace weft::frontend
