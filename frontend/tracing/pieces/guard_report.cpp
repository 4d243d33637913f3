// Puts a failed guard into words. The paths are read back from the guards, so a cached graph stores no names.
#include <algorithm>
#include <map>

#include "frontend/autograd/tape.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/pieces/formula.h"
#include "frontend/tracing/pieces/guards.h"
#include "lang/bytecode/code.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using Way = Access::Way;

// Only for words: a name that is out of step with its field misleads, but guards nothing.
const std::map<lang::Kind, std::vector<const char*>> kFieldNames{
    {lang::Kind::Function, {"__code__", "__module__", "__defaults__", "__kwdefaults__", "__closure__", "__dict__"}},
    {lang::Kind::BoundMethod, {"__func__", "__self__"}},
    {lang::Kind::Range, {"start", "stop", "step"}},
    {lang::Kind::Slice, {"start", "stop", "step"}},
    {TensorObject::kKind,
     {"__dict__", "traits", "requires_grad", "grad_fn", "output_nr", "grad", "_base", "_base.grad_fn", "hooks", "hooks"}},
    {TapeNode::kKind,
     {"name()", "_sequence_nr()", "next_functions", "grad", "saved", "place", "hooks", "retained", "ctx", "owner"}},
};

const std::array kModeNames{"grad mode",          "inference mode",     "autocast",         "autocast",
                            "the default device", "the default device", "the default dtype"};

// Runs no user code.
std::string describe_value(const Value& value) {
  constexpr size_t kLongestText = 60;
  if (value.is_unbound()) return "absent";
  if (!value.is_object() || (value.is<lang::Str>() && value.as<lang::Str>().length() <= kLongestText)) return lang::repr(value);
  if (const auto* type = value.as_if<lang::Class>()) return "the class " + type->name;
  if (const auto* code = value.as_if<lang::Code>()) return "the code of " + code->name->text();
  if (const auto* tuple = value.as_if<lang::Tuple>()) return fmt::format("a tuple of {}", tuple->size());
  const lang::Class& type = *lang::type_of(value);
  return type.native && (type.name == "dtype" || type.name == "device") ? lang::repr(value) : "a " + type.name;
}

std::string describe_extents(std::span<const Extent> extents) {
  std::string text;
  for (const Extent& extent : extents) {
    text += (text.empty() ? "" : ", ") + (extent.slot == Extent::kFixed ? std::to_string(extent.constant) : "any");
  }
  return "[" + text + "]";
}

std::string describe_change(const std::string& path, const std::string& before, const std::string& now) {
  return fmt::format("{} was {}, and is now {}", path, before, now);
}

std::string describe_geometry(const std::string& path, const GeometryGuard& guard, const Geometry& geometry) {
  const Layout& layout = geometry.layout;
  if (guard.dtype != geometry.dtype) {
    return describe_change(path + ".dtype", std::string(name_of(guard.dtype)), std::string(name_of(geometry.dtype)));
  }
  if (guard.device != geometry.storage->device) {
    return describe_change(path + ".device", to_string(guard.device), to_string(geometry.storage->device));
  }
  std::vector<size_t> changed;
  for (size_t dim = 0; dim < std::min(guard.sizes.size(), layout.sizes.size()); ++dim) {
    if (guard.sizes[dim].slot == Extent::kFixed && !layout.sizes[dim].same(guard.sizes[dim].constant)) changed.push_back(dim);
  }
  if (guard.sizes.size() != layout.sizes.size() || changed.size() > 1) {
    return describe_change(path + ".shape", describe_extents(guard.sizes), describe(layout.sizes));
  }
  if (!changed.empty()) {
    return describe_change(fmt::format("{}.shape[{}]", path, changed[0]), std::to_string(guard.sizes[changed[0]].constant),
                           describe(layout.sizes[changed[0]]));
  }
  if (has_guarded_strides(guard, layout)) return path + " now lies at another offset from a tensor that shares its memory";
  const std::string dense = std::ranges::is_sorted(guard.dense_order) ? "contiguous" : "dense in another order";
  return describe_change(path + ".stride()", guard.strides.empty() ? dense : describe_extents(guard.strides),
                         describe(layout.strides));
}

// A compiled module or method starts in a library function that passes its `*args` on. This finds the code that gets them.
const lang::Code* find_forwarded_code(const lang::FrameImage& entry) {
  const std::span<const Value> fields = entry.slots[0].as<lang::Function>().raw_fields();
  const auto* closure = fields[lang::Function::kClosure].as_if<lang::Tuple>();
  if (!fields[lang::Function::kCode].as<lang::Code>().is_library || closure == nullptr || closure->size() != 1) return nullptr;
  const Value& callee = (*closure)[0].as<lang::Cell>().raw_fields()[lang::Cell::kContents];
  const Value* method = nullptr;
  if (auto* bound = callee.as_if<lang::BoundMethod>()) method = &bound->raw_fields()[lang::BoundMethod::kFunction];
  for (const char* name : {"forward", "__call__"}) {
    if (method == nullptr) method = lang::type_of(callee)->lookup(lang::intern(name));
  }
  auto* function = method != nullptr ? method->as_if<lang::Function>() : nullptr;
  return function != nullptr ? &function->raw_fields()[lang::Function::kCode].as<lang::Code>() : nullptr;
}

class Report {
 public:
  Report(const Guards& guards, const lang::FrameImages& frames, const Gathered& gathered)
      : guards_(guards), frames_(frames), gathered_(gathered), forwarded_(find_forwarded_code(frames[0])) {}

  std::string failure(const Guard& guard) const {
    const Value found = guards_.reach(guard.access, frames_, gathered_);
    const std::string path = path_of(guard.access);
    switch (guard.test) {
      case Guard::Test::SameRegister:
        return fmt::format("{} was the same object as {}, and is not now", path, path_of_register(guard.target));
      case Guard::Test::BornInCall:
        return path + " is now older than the call";
      case Guard::Test::Geometry:
        return describe_geometry(path, guards_.geometries[guard.target], found.as<TensorObject>().raw_geometry);
      case Guard::Test::Alike:
      case Guard::Test::Unseen:
        return unlike(guard, path, found);
      default:
        return changed(
            path, guard.test == Guard::Test::Number ? "any " + lang::type_name(guard.expected) : describe_value(guard.expected),
            found);
    }
  }

  // For the test on numbers whose result is in `slot`.
  std::string failure(uint32_t slot) const {
    std::map<uint32_t, std::string> names;
    std::string changes;
    for (const auto& [number, words] : name_numbers(slots_behind(guards_.scalar_code, slot))) {
      names[number] = words.first;
      if (!words.second.empty()) changes += (changes.empty() ? "" : "; ") + words.second;
    }
    const std::optional<std::string> formula = spell_formula(guards_.scalar_code, slot, names, gathered_.scalars);
    return fmt::format("{}{} no longer holds", changes.empty() ? "" : changes + ", so ", formula.value_or("a test on numbers"));
  }

 private:
  static std::string changed(const std::string& path, const std::string& before, const Value& found) {
    const std::string now = describe_value(found);
    // The field holds None for False.
    if (path.ends_with(".requires_grad"))
      return describe_change(path, before == "True" ? before : "False", now == "True" ? now : "False");
    return describe_change(path, before, now == before ? "another" : now);
  }

  // A run-time value: its name, and how it differs from the one that was traced, if it does.
  using Numbers = std::map<uint32_t, std::pair<std::string, std::string>>;

  void name_extents(const Access& tensor, const char* pattern, std::span<const Extent> extents, const std::set<uint32_t>& wanted,
                    Numbers& numbers) const {
    for (size_t dim = 0; dim < extents.size(); ++dim) {
      const auto [traced, slot] = extents[dim];
      if (!wanted.contains(slot)) continue;
      const std::string name = fmt::format(fmt::runtime(pattern), path_of(tensor), dim);
      const int64_t now = gathered_.scalars[slot].integer;
      numbers[slot] = {name, now == traced ? "" : describe_change(name, std::to_string(traced), std::to_string(now))};
    }
  }

  Numbers name_numbers(const std::set<uint32_t>& wanted) const {
    Numbers numbers;
    for (const Guard& guard : guards_.steps) {
      if (guard.test == Guard::Test::Number && wanted.contains(guard.target)) {
        const Value found = guards_.reach(guard.access, frames_, gathered_);
        const std::string name = path_of(guard.access);
        numbers[guard.target] = {name,
                                 found.same_bits(guard.expected) ? "" : changed(name, describe_value(guard.expected), found)};
      } else if (guard.test == Guard::Test::Geometry) {
        const GeometryGuard& geometry = guards_.geometries[guard.target];
        name_extents(guard.access, "{}.shape[{}]", geometry.sizes, wanted, numbers);
        name_extents(guard.access, "{}.stride({})", geometry.strides, wanted, numbers);
        name_extents(guard.access, "the distance of {}", {&geometry.distance, 1}, wanted, numbers);
        if (geometry.is_first && wanted.contains(geometry.origin_slot)) {
          numbers[geometry.origin_slot] = {path_of(guard.access) + ".storage_offset()", ""};
        }
      }
    }
    return numbers;
  }

  static std::string unlike(const Guard& guard, const std::string& path, const Value& found) {
    const bool is_tuple = guard.kind == lang::Kind::Tuple;
    const std::string before =
        is_tuple ? fmt::format("a tuple of {}", guard.count) : "a " + guard.expected.as<lang::Class>().name;
    return describe_value(found) == before ? path + " is now shared with another input" : changed(path, before, found);
  }

  std::string path_of_register(uint32_t number) const { return path_of(access_to(number)); }

  const Access& access_to(uint32_t number) const {
    const auto fills = [number](const Guard& guard) {
      return (guard.test == Guard::Test::Alike || guard.test == Guard::Test::Unseen) && guard.target == number;
    };
    return std::ranges::find_if(guards_.steps, fills)->access;
  }

  std::string slot_name(const Access& access) const {
    const auto& code = frames_[access.source].slots[0].as<lang::Function>().raw_fields()[lang::Function::kCode].as<lang::Code>();
    if (access.index == 0) return code.name->text();
    const lang::Str* name = access.index < code.slot_names.size() ? code.slot_names[access.index] : nullptr;
    if (name != nullptr) return name->text();
    const Value& value = frames_[access.source].slots[access.index];
    const bool is_loop = value.is_object() && value.object()->kind() == lang::Kind::Iterator;
    return (is_loop ? "a loop in " : "a value under way in ") + code.name->text();
  }

  // Names in the tables of modules, classes and instances read as attributes.
  std::string item_path(const Access& access, const Value& key) const {
    const std::string holder = path_of_register(access.source);
    constexpr std::string_view kTable = ".__dict__";
    if (!key.is<lang::Str>()) return fmt::format("{}[{}]", holder, describe_value(key));
    const std::string& name = key.as<lang::Str>().text();
    if (holder.ends_with(kTable)) return holder.substr(0, holder.size() - kTable.size()) + "." + name;
    for (const std::string_view registry : {"._parameters", "._buffers", "._modules"}) {
      if (!holder.ends_with(registry)) continue;
      const bool is_position = name.find_first_not_of("0123456789") == std::string::npos;
      return holder.substr(0, holder.size() - registry.size()) + (is_position ? "[" + name + "]" : "." + name);
    }
    return holder == kPinnedTable || (forwarded_ != nullptr && holder == "kwargs")
               ? name
               : fmt::format("{}[{}]", holder, describe_value(key));
  }

  std::string field_path(const Access& access) const {
    lang::Object& record = *gathered_.registers[access.source];
    if (record.kind() == Modes::kKind && access.index < kModeNames.size()) return kModeNames.at(access.index);
    // The way to a node of the tape leads through the backward pass's own records.
    const std::string holder = record.kind() == TapeNode::kKind ? std::string(static_cast<TapeNode&>(record).rule().name)
                                                                : path_of_register(access.source);
    if (static_cast<int>(access.index) == record.type()->attribute_field) return holder + ".__dict__";
    if (record.kind() == lang::Kind::Cell) return holder;
    if (forwarded_ != nullptr && holder == "self" && record.kind() == lang::Kind::BoundMethod) return holder;
    const auto names = kFieldNames.find(record.kind());
    if (names == kFieldNames.end() || access.index >= names->second.size()) {
      return holder.starts_with("the state of ") ? holder : "the state of " + holder;
    }
    return fmt::format("{}.{}", holder, names->second[access.index]);
  }

  // A cell of a closure goes by the name of its variable.
  std::string tuple_item_path(const Access& access) const {
    const Access& tuple = access_to(access.source);
    lang::Object* owner = tuple.way == Way::Field ? gathered_.registers[tuple.source] : nullptr;
    if (owner != nullptr && owner->kind() == lang::Kind::Function && tuple.index == lang::Function::kClosure) {
      const auto& code = static_cast<lang::Function*>(owner)->raw_fields()[lang::Function::kCode].as<lang::Code>();
      for (const lang::Instruction& step : code.instructions) {
        if (step.opcode != lang::Opcode::TakeFreeCell || step.count != access.index) continue;
        return forwarded_ != nullptr && owner == frames_[0].slots[0].object() ? "self" : code.slot_names[step.operand]->text();
      }
    }
    if (owner != nullptr && owner->kind() == TapeNode::kKind && tuple.index == TapeNode::kOutputs) {
      return path_of(tuple) + std::array{".shape", ".dtype", ".device"}.at(access.index % 3);
    }
    if (forwarded_ != nullptr && tuple.way == Way::FrameSlot && tuple.source == 0 &&
        access.index + 1 < forwarded_->positional_count) {
      return forwarded_->slot_names[lang::Code::kFirstParameter + 1 + access.index]->text();
    }
    return fmt::format("{}[{}]", path_of(tuple), access.index);
  }

  std::string path_of(const Access& access) const {
    const auto holder = [&] { return path_of_register(access.source); };
    // clang-format off
    switch (access.way) {
      case Way::FrameSlot: return slot_name(access);
      case Way::Pinned:
        return guards_.constants[access.index].is<lang::Dict>() ? kPinnedTable : lang::type_name(guards_.constants[access.index]);
      case Way::Itself: return holder();
      case Way::Address: return fmt::format("id({})", holder());
      case Way::Field: return field_path(access);
      case Way::TupleItem: return tuple_item_path(access);
      case Way::ListItem: return fmt::format("{}[{}]", holder(), access.index);
      case Way::ListSize: case Way::DictSize: return fmt::format("len({})", holder());
      case Way::DictItem: return item_path(access, guards_.constants[access.index]);
      case Way::DictItemOfRegister: return fmt::format("{}[{}]", holder(), path_of_register(access.index));
      case Way::DictKeyAt: case Way::DictHashAt: return fmt::format("key {} of {}", access.index, holder());
      case Way::DictValueAt: return item_path(access, guards_.reach({Way::DictKeyAt, access.source, access.index}, frames_, gathered_));
      case Way::ListItemAnywhere: case Way::DictKeyAnywhere: case Way::DictValueAnywhere: return "the next item of " + holder();
      case Way::DictAttributes: return holder() + ".__dict__";
      case Way::Storage: return "the memory of " + holder();
    }
    // clang-format on
    __builtin_unreachable();
  }

  static constexpr const char* kPinnedTable = "globals()";

  const Guards& guards_;
  const lang::FrameImages& frames_;
  const Gathered& gathered_;
  const lang::Code* forwarded_;
};

}  // namespace

std::string describe_failure(const Guards& guards, const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) {
  const size_t step = guards.first_failure(frames, call_epoch, gathered);
  if (step < guards.steps.size()) return Report(guards, frames, gathered).failure(guards.steps[step]);
  if (!runtime::run_scalar_code(guards.scalar_code, gathered.scalars.data())) return "a number left the range that was traced";
  for (const uint32_t slot : guards.conditions) {
    if (gathered.scalars[slot].integer == 0) return Report(guards, frames, gathered).failure(slot);
  }
  return {};
}

}  // namespace weft::frontend
