#include "frontend/export/reads.h"

#include <algorithm>

#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using Way = Access::Way;

Location location_of_key(lang::Object* table, const Value& key) {
  const std::span<lang::Dict::Entry> entries = static_cast<lang::Dict*>(table)->raw_entries();
  const Value* value = static_cast<lang::Dict*>(table)->raw_find(key);
  if (value == nullptr) return Location::of_absent_key(table, lang::hash(key));
  const auto entry = std::ranges::find(entries, value, [](const lang::Dict::Entry& other) { return &other.value; });
  return {table, static_cast<uint64_t>(entry - entries.begin())};
}

std::optional<Location> location_of(const Access& access, const TracedEntry& traced) {
  if (access.way == Way::FrameSlot || access.way == Way::Pinned) return std::nullopt;
  lang::Object* holder = traced.gathered.registers[access.source];
  // clang-format off
  switch (access.way) {
    case Way::Field: case Way::TupleItem: case Way::ListItem: case Way::DictValueAt: return Location{holder, access.index};
    case Way::ListSize: case Way::DictSize: return Location{holder, Location::kSize};
    case Way::DictItem: return location_of_key(holder, traced.guards.constants[access.index]);
    case Way::DictItemOfRegister: return location_of_key(holder, traced.gathered.registers[access.index]);
    case Way::Storage: return Location{holder, Location::kGeometry};
    default: return std::nullopt;
  }
  // clang-format on
}

// The seed is state even where it is only read, so that a saved file has the whole of the random state.
bool is_random_state(const Location& location) {
  if (location.holder.get() == &modes()) return location.index == Modes::kSeed || location.index == Modes::kDraws;
  return location.holder->kind() == lang::Kind::OtherRecord &&
         static_cast<lang::Record&>(*location.holder).is_counter(location.index);
}

void add_tensor(TracedEntry& traced, const Tensor& tensor, const GeometryGuard& guard) {
  const auto& [storage, layout, dtype] = tensor.geometry();
  if (guard.input != GeometryGuard::kNoInput) {
    traced.inputs[guard.input].storage = storage;
    traced.inputs[guard.input].offset = layout.offset.constant() * size_of(dtype);
    if (traced.inputs[guard.input].is_read) traced.changes.needs.read.push_back(storage);
  }
  const auto argument = std::ranges::find_if(traced.arguments, [&](const Tensor& other) { return other.same_object(tensor); });
  if (argument == traced.arguments.end()) return traced.tensors.push_back(tensor);
  for (size_t dim = 0; dim < guard.sizes.size(); ++dim) {
    if (guard.sizes[dim].slot == Extent::kFixed) continue;
    traced.dynamic_sizes.push_back({static_cast<size_t>(argument - traced.arguments.begin()), dim, guard.sizes[dim].slot});
  }
}

}  // namespace

void follow_guards(TracedEntry& traced, const lang::FrameImages& frames, Paths& paths) {
  if (traced.guards.first_failure(frames, 0, traced.gathered) != traced.guards.steps.size()) {
    throw std::logic_error("an exported graph fails its own guards");
  }
  paths.add_root(*traced.entry->function.object(), traced.entry->name);
  for (const Guard& guard : traced.guards.steps) {
    if (guard.test == Guard::Test::Geometry) {
      add_tensor(traced, Tensor::from(traced.gathered.registers[guard.access.source]), traced.guards.geometries[guard.target]);
    }
    const std::optional<Location> location = location_of(guard.access, traced);
    if (!location) continue;
    paths.add(*location, true);
    if (guard.test == Guard::Test::Number && is_random_state(*location))
      traced.changes.needs.numbers.push_back({*location, DType::Int64});
  }
  for (const Location& location : traced.changes.written) paths.add(location, false);
}

}  // namespace weft::frontend
