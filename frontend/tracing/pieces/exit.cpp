#include "frontend/tracing/pieces/exit.h"

#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/sequences.h"

namespace weft::frontend {
namespace {

using lang::Class;
using lang::Dict;
using lang::List;

class ExitRun {
 public:
  ExitRun(const Exit& exit, const Gathered& gathered, const Value& owner) : exit_(exit), gathered_(gathered), owner_(owner) {
    objects_.reserve(exit.creations.size());
  }

  void create(const Creation& creation, std::span<runtime::Memory> outputs) { objects_.push_back(made(creation, outputs)); }

  void assign(const GeometryAssignment& assignment) const {
    auto& tensor = objects_[assignment.tensor].as<TensorObject>();
    auto& [storage, layout, dtype] = tensor.raw_geometry;
    storage = &objects_[assignment.storage].as<Storage>();
    dtype = assignment.dtype;
    fill(layout.sizes, assignment.sizes);
    fill(layout.strides, assignment.strides);
    layout.offset = gathered_.scalars[assignment.offset].integer;
    tensor.dynamic_dims |= assignment.dynamic_dims;
  }

  void assign(const Assignment& assignment) const {
    using enum Assignment::Action;
    const Value& target = objects_[assignment.object];
    // clang-format off
    switch (assignment.action) {
      case SetField: target.as<lang::Record>().raw_fields()[assignment.index] = value(assignment.value); break;
      case SetTupleItem: target.as<lang::Tuple>().raw_items()[assignment.index] = value(assignment.value); break;
      case Append: target.as<List>().raw_items().push_back(value(assignment.value)); break;
      case ClearList: target.as<List>().raw_items().clear(); break;
      case SetKey: target.as<Dict>().raw_set(value(assignment.key), value(assignment.value)); break;
      case EraseKey: target.as<Dict>().raw_erase(value(assignment.key)); break;
      case ClearDict: target.as<Dict>().raw_assign({}); break;
    }
    // clang-format on
  }

  Value value(const Source& source) const {
    using enum Source::From;
    // clang-format off
    switch (source.from) {
      case Constant: return exit_.constants[source.index];
      case Object: return objects_[source.index];
      case BoolSlot: return gathered_.scalars[source.index].integer != 0;
      case IntSlot: return gathered_.scalars[source.index].integer;
      case FloatSlot: return gathered_.scalars[source.index].real;
      case Owner: return owner_;
    }
    // clang-format on
    __builtin_unreachable();
  }

  lang::FrameImage frame(const FrameRecipe& recipe) const {
    lang::FrameImage image{recipe.position, recipe.state, {}};
    image.slots.reserve(recipe.slots.size());
    for (const Source& slot : recipe.slots) image.slots.push_back(value(slot));
    return image;
  }

 private:
  Value made(const Creation& creation, std::span<runtime::Memory> outputs) const {
    using What = Creation::What;
    const Value& model = creation.model;
    const auto type = [&] { return &value(creation.type).as<Class>(); };
    // clang-format off
    switch (creation.what) {
      case What::Older: return gathered_.registers[creation.number];
      case What::Tuple: return lang::Tuple::with_size(creation.number, type());
      case What::List: return lang::make<List>();
      case What::Dict: return lang::make<Dict>(type());
      case What::Set: return lang::make<lang::Set>(type());
      case What::Instance: return lang::make<lang::Instance>(type());
      case What::Exception: return lang::make<lang::Exception>(type());
      case What::Class: return class_named_like(model.as<Class>(), type());
      case What::Members: return &objects_[creation.number].as<Class>().members();
      case What::Attributes: return objects_[creation.number].as<Dict>().attributes();
      case What::Record: return model.as<lang::Record>().blank();
      case What::Output: return Storage::create(model.as<Storage>().device, std::move(outputs[creation.number]));
      case What::MetaStorage: return Storage::create(model.as<Storage>().device, {});
      case What::Text: return text(exit_.texts[creation.number]);
    }
    // clang-format on
    __builtin_unreachable();
  }

  Value text(const TextRecipe& recipe) const {
    absl::InlinedVector<Value, 8> operands;
    for (const Source& operand : recipe.operands) operands.push_back(value(operand));
    return recipe.maker(operands);
  }

  void fill(Sizes& numbers, std::span<const uint32_t> slots) const {
    numbers.resize(slots.size());
    for (size_t i = 0; i < slots.size(); ++i) numbers[i] = gathered_.scalars[slots[i]].integer;
  }

  const Exit& exit_;
  const Gathered& gathered_;
  const Value& owner_;
  absl::InlinedVector<Value, 16> objects_;
};

}  // namespace

Value class_named_like(const Class& model, Class* base) {
  const Ref<Class> type = lang::make<Class>(model.name, base);
  type->qualified_name = model.qualified_name;
  type->subclassing = model.subclassing;
  return type;
}

lang::RunOutcome Exit::take(const Gathered& gathered, std::span<runtime::Memory> outputs, const Value& owner) const {
  ExitRun run(*this, gathered, owner);
  for (const Creation& creation : creations) run.create(creation, outputs);
  for (const GeometryAssignment& geometry : geometries) run.assign(geometry);
  for (const Assignment& assignment : assignments) run.assign(assignment);
  lang::RunOutcome outcome{run.value(result), {}};
  outcome.suspended.reserve(frames.size());
  for (const FrameRecipe& frame : frames) outcome.suspended.push_back(run.frame(frame));
  return outcome;
}

}  // namespace weft::frontend
