// Puts a failed guard into words. The paths are read back from the guards, so a cached graph stores no names.
#include <algorithm>
#include <map>

#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/pieces/guards.h"
#include "lang/bytecode/code.h"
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
    {Modes::kKind,
     {"grad_enabled", "inference_mode", "autocast", "autocast", "default_device", "default_device", "default_dtype"}},
};

// Runs no user code.
std::string describe_value(const Value& value) {
  constexpr size_t kLongestText = 60;
  if (value.is_unbound()) return "absent";
  if (!value.is_object() || (value.is<lang::Str>() && value.as<lang::Str>().length() <= kLongestText)) return lang::repr(value);
  if (const auto* type = value.as_if<lang::Class>()) return "the class " + type->name;
  if (const auto* code = value.as_if<lang::Code>()) return "the code of " + code->name->text();
  if (const auto* tuple = value.as_if<lang::Tuple>()) return fmt::format("a tuple of {}", tuple->size());
  return "a " + lang::type_name(value);
}

std::string describe_extents(std::span<const Extent> extents) {
  std::string text;
  for (const Extent& extent : extents) {
    text += (text.empty() ? "" : ", ") + (extent.slot == Extent::kFixed ? std::to_string(extent.constant) : "any");
  }
  return "[" + text + "]";
}

std::string describe_geometry(const GeometryGuard& guard) {
  const std::string dense = std::ranges::is_sorted(guard.dense_order) ? "contiguous" : "permuted";
  return fmt::format("{}{} on {}, {}", name_of(guard.dtype), describe_extents(guard.sizes), to_string(guard.device),
                     guard.strides.empty() ? dense : "with strides " + describe_extents(guard.strides));
}

std::string describe_geometry(const Geometry& geometry) {
  return fmt::format("{}{} on {}, with strides {} and offset {}", name_of(geometry.dtype), describe(geometry.layout.sizes),
                     to_string(geometry.storage->device), describe(geometry.layout.strides), describe(geometry.layout.offset));
}

class Report {
 public:
  Report(const Guards& guards, const lang::FrameImages& frames, const Gathered& gathered)
      : guards_(guards), frames_(frames), gathered_(gathered) {}

  std::string failure(const Guard& guard) const {
    const Value found = guards_.reach(guard.access, frames_, gathered_);
    const std::string path = path_of(guard.access);
    switch (guard.test) {
      case Guard::Test::SameRegister:
        return fmt::format("{} was the same object as {}, and is not now", path, path_of_register(guard.target));
      case Guard::Test::BornInCall:
        return path + " is now older than the call";
      case Guard::Test::Geometry:
        return fmt::format("{} was {}, and is now {}", path, describe_geometry(guards_.geometries[guard.target]),
                           describe_geometry(found.as<TensorObject>().raw_geometry));
      case Guard::Test::Alike:
      case Guard::Test::Unseen:
        return unlike(guard, path, found);
      default:
        return changed(
            path, guard.test == Guard::Test::Number ? "any " + lang::type_name(guard.expected) : describe_value(guard.expected),
            found);
    }
  }

 private:
  static std::string changed(const std::string& path, const std::string& before, const Value& found) {
    const std::string now = describe_value(found);
    return fmt::format("{} was {}, and is now {}", path, before, now == before ? "another" : now);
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
    return name != nullptr ? name->text() : "a value under way in " + code.name->text();
  }

  // Names in the tables of modules, classes and instances read as attributes.
  std::string item_path(const Access& access, const Value& key) const {
    const std::string holder = path_of_register(access.source);
    constexpr std::string_view kTable = ".__dict__";
    if (!key.is<lang::Str>()) return fmt::format("{}[{}]", holder, describe_value(key));
    const std::string& name = key.as<lang::Str>().text();
    if (holder.ends_with(kTable)) return holder.substr(0, holder.size() - kTable.size()) + "." + name;
    return holder == kPinnedTable ? name : fmt::format("{}[{}]", holder, describe_value(key));
  }

  std::string field_path(const Access& access) const {
    const lang::Object& record = *gathered_.registers[access.source];
    const std::string holder = path_of_register(access.source);
    if (static_cast<int>(access.index) == record.type()->attribute_field) return holder + ".__dict__";
    if (record.kind() == lang::Kind::Cell) return holder;
    const auto names = kFieldNames.find(record.kind());
    if (names == kFieldNames.end() || access.index >= names->second.size()) return "the state of " + holder;
    return fmt::format("{}.{}", holder, names->second[access.index]);
  }

  // A cell of a closure goes by the name of its variable.
  std::string tuple_item_path(const Access& access) const {
    const Access& tuple = access_to(access.source);
    lang::Object* owner = tuple.way == Way::Field ? gathered_.registers[tuple.source] : nullptr;
    if (owner != nullptr && owner->kind() == lang::Kind::Function && tuple.index == lang::Function::kClosure) {
      const auto& code = static_cast<lang::Function*>(owner)->raw_fields()[lang::Function::kCode].as<lang::Code>();
      for (const lang::Instruction& step : code.instructions) {
        if (step.opcode == lang::Opcode::TakeFreeCell && step.count == access.index) return code.slot_names[step.operand]->text();
      }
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
};

}  // namespace

std::string describe_failure(const Guards& guards, const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) {
  const size_t step = guards.first_failure(frames, call_epoch, gathered);
  if (step < guards.steps.size()) return Report(guards, frames, gathered).failure(guards.steps[step]);
  if (!runtime::run_scalar_code(guards.scalar_code, gathered.scalars.data())) return "a number left the range that was traced";
  for (const NumberGuard& condition : guards.conditions) {
    if (gathered.scalars[condition.slot].integer == 0) return condition.formula + " no longer holds";
  }
  return {};
}

}  // namespace weft::frontend
