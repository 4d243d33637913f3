#include "frontend/tracing/recording/exit_builder.h"

#include <algorithm>
#include <ranges>

#include "frontend/autograd/tape.h"
#include "lang/values/class.h"

namespace weft::frontend {
namespace {

using lang::Dict;
using lang::Kind;
using lang::Object;
using Action = Assignment::Action;
using What = Creation::What;

bool is_constant(const Value& value) {
  if (const auto* text = value.as_if<lang::Str>()) return !text->is_provisional;
  const auto* tuple = value.as_if<lang::Tuple>();
  if (tuple == nullptr) return !value.is_symbolic() && is_frozen(value) && !value.is<lang::Class>();
  const lang::RecursionGuard guard;
  return !is_new_class(*tuple->type()) && std::ranges::all_of(tuple->items(), is_constant);
}

class ExitBuilder {
 public:
  ExitBuilder(Inputs& inputs, ir::Graph& graph, Piece& piece, bool breaks)
      : inputs_(inputs), graph_(graph), piece_(piece), exit_(piece.exit), breaks_(breaks) {}

  Source source_of(const Value& value) {
    if (value.is_symbolic()) return number(to_scalar(value));
    if (is_constant(value) || has_fixed_address(*value.object()) || is_unguarded_older(*value.object())) {
      exit_.constants.push_back(value);
      return {Source::From::Constant, static_cast<uint32_t>(exit_.constants.size() - 1)};
    }
    return {Source::From::Object, number_of(*value.object())};
  }

  void add_effects(const RecordNotes& notes) {
    lang::Record& record = notes.record();
    for (uint32_t i = 0; i < record.field_count(); ++i) {
      if (notes.has_changed(i)) assign(Action::SetField, record, record.raw_fields()[i], i);
    }
    if (notes.geometry_written) assign_geometry(static_cast<TensorObject&>(record));
  }

  void add_effects(const ListNotes& notes) {
    Object& list = *notes.origin.object;
    if (notes.rewritten) assign(Action::ClearList, list, {});
    for (const Value& item : notes.items() | std::views::drop(notes.rewritten ? 0 : notes.original_size)) {
      assign(Action::Append, list, item);
    }
  }

  void add_effects(const DictNotes& notes) {
    Dict& dict = notes.dict();
    if (notes.rewritten) {
      assign(Action::ClearDict, dict, {});
      fill_table(dict);
      return;
    }
    const bool erases = std::ranges::any_of(notes.changes, &DictNotes::Change::erases);
    for (const DictNotes::Change& change : notes.changes) {
      const Value* found = dict.raw_find(change.key);
      const Value value = found != nullptr ? *found : Value();
      if (!erases && value.same_bits(*notes.seen->raw_find(change.key))) continue;
      table_assignments_.push_back(
          {change.erases ? Action::EraseKey : Action::SetKey, number_of(dict), 0, source_of(change.key), source_of(value)});
    }
  }

  // Hashing a key may read other objects, so tables are filled last, and those with such keys last of all, the inner ones first.
  void finish() {
    while (!unfilled_.empty()) {
      Object* object = unfilled_.front();
      unfilled_.pop_front();
      fill(*object);
    }
    append(table_assignments_);
    for (const std::vector<Assignment>& table : late_tables_ | std::views::reverse) append(table);
  }

  bool makes(const Object& object) const { return numbers_.contains(&object); }

 private:
  // Only native code led to it, so it is the same in every call.
  bool is_unguarded_older(const Object& object) const { return object.watched() && inputs_.find_origin(object) == nullptr; }

  void append(const std::vector<Assignment>& more) {
    exit_.assignments.insert(exit_.assignments.end(), more.begin(), more.end());
  }

  uint32_t slot_of(const Scalar& scalar) {
    if (!ir::depends_on_data(scalar)) return inputs_.slot_of(scalar);
    const auto [entry, is_new] = data_slots_.try_emplace(scalar.expression(), inputs_.reserve_slot(scalar));
    if (is_new) {
      graph_.scalar_outputs.push_back(scalar);
      piece_.scalar_outputs.push_back(entry->second);
    }
    return entry->second;
  }

  Source number(const Scalar& scalar) {
    constexpr std::array kSlots{Source::From::BoolSlot, Source::From::IntSlot, Source::From::FloatSlot};
    return {kSlots.at(static_cast<size_t>(scalar.type())), slot_of(scalar)};
  }

  uint32_t add(const Object& object, Creation creation) {
    exit_.creations.push_back(std::move(creation));
    return numbers_[&object] = exit_.creations.size() - 1;
  }

  uint32_t number_of(Object& object) {
    if (const auto found = numbers_.find(&object); found != numbers_.end()) return found->second;
    if (object.watched() || inputs_.find_origin(object) != nullptr) {
      return add(object, {What::Older, inputs_.origin_of(object).register_number});
    }
    if (object.kind() == Kind::Str) return add_text(static_cast<lang::Str&>(object));
    if (object.kind() == Kind::Class) return add_class(static_cast<lang::Class&>(object));
    unfilled_.push_back(&object);
    const uint32_t number = add(object, creation_of(object));
    if (Dict* attributes = object.kind() == Kind::Dict ? static_cast<Dict&>(object).attributes() : nullptr) {
      unfilled_.push_back(attributes);
      add(*attributes, {What::Attributes, number});
    }
    return number;
  }

  // Each call makes a class of its own, as the class statement would.
  uint32_t add_class(lang::Class& type) {
    const uint32_t number = add(type, {What::Class, 0, class_named_like(type, nullptr), source_of(type.base())});
    unfilled_.push_back(&type.members());
    add(type.members(), {What::Members, number});
    return number;
  }

  uint32_t add_text(const lang::Str& text) {
    const lang::RecursionGuard guard;
    const DeferredText& deferred = *inputs_.recipe_of(text);
    TextRecipe recipe{deferred.maker, {}};
    for (const Value& operand : deferred.operands) recipe.operands.push_back(source_of(operand));
    exit_.texts.push_back(std::move(recipe));
    return add(text, {What::Text, static_cast<uint32_t>(exit_.texts.size() - 1)});
  }

  Creation creation_of(Object& object) {
    // clang-format off
    switch (object.kind()) {
      case Kind::Tuple: return {What::Tuple, static_cast<uint32_t>(static_cast<lang::Tuple&>(object).size()), {}, source_of(object.type())};
      case Kind::List: return {What::List, 0};
      case Kind::Dict: return {What::Dict, 0, {}, source_of(object.type())};
      case Kind::Set: return {What::Set, 0, {}, source_of(object.type())};
      case Kind::Instance: return {What::Instance, 0, {}, source_of(object.type())};
      case lang::Exception::kKind: return {What::Exception, 0, {}, source_of(object.type())};
      case Storage::kKind: return creation_of(static_cast<Storage&>(object));
      default: return creation_of(static_cast<lang::Record&>(object));
    }
    // clang-format on
  }

  static Creation creation_of(lang::Record& record) {
    // A blank keeps the class of its model.
    if (is_new_class(*record.type())) throw Break(BreakKind::LocalClass, record.type()->name, lang::call_depth());
    return {What::Record, 0, record.blank()};
  }

  Creation creation_of(Storage& storage) {
    const Value model = Storage::create(storage.device, {});
    if (storage.traced == nullptr) return {What::MetaStorage, 0, model};
    graph_.outputs.push_back(storage.traced);
    return {What::Output, static_cast<uint32_t>(piece_.output_count++), model};
  }

  void assign(Action action, Object& target, const Value& value, size_t index = 0) {
    const Assignment assignment{action, number_of(target), static_cast<uint32_t>(index), {}, source_of(value)};
    exit_.assignments.push_back(assignment);
  }

  // New fields and items start as None.
  void fill_slots(Action action, Object& target, std::span<const Value> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (!values[i].is_none() || action == Action::Append) assign(action, target, values[i], i);
    }
  }

  void fill(Object& object) {
    if (object.kind() == Kind::Tuple) {
      fill_slots(Action::SetTupleItem, object, static_cast<lang::Tuple&>(object).items());
    } else if (object.kind() == Kind::List) {
      fill_slots(Action::Append, object, static_cast<lang::List&>(object).raw_items());
    } else if (object.is_record()) {
      fill_slots(Action::SetField, object, static_cast<lang::Record&>(object).raw_fields());
    } else {
      fill_table(static_cast<Dict&>(object));
    }
    if (object.kind() == TensorObject::kKind) assign_geometry(static_cast<TensorObject&>(object));
    if (object.kind() == TapeNode::kKind) {
      exit_.assignments.push_back({Action::SetField, number_of(object), TapeNode::kOwner, {}, {Source::From::Owner}});
      exit_.leaves_tape = true;
    }
  }

  void fill_table(Dict& dict) {
    std::vector<Assignment> assignments;
    bool has_simple_keys = true;
    for (const Dict::Entry& entry : dict.raw_entries()) {
      has_simple_keys = has_simple_keys && is_simple_key(entry.key);
      assignments.push_back({Action::SetKey, number_of(dict), 0, source_of(entry.key), source_of(entry.value)});
    }
    if (has_simple_keys) {
      table_assignments_.insert(table_assignments_.end(), assignments.begin(), assignments.end());
    } else {
      late_tables_.push_back(std::move(assignments));
    }
  }

  void assign_geometry(TensorObject& tensor) {
    const auto& [storage, layout, dtype] = tensor.raw_geometry;
    GeometryAssignment assignment{
        .tensor = number_of(tensor), .storage = number_of(*storage), .dtype = dtype, .offset = slot_of(layout.offset)};
    for (int dim = 0; dim < layout.rank(); ++dim) {
      assignment.sizes.push_back(slot_of(layout.sizes[dim]));
      assignment.strides.push_back(slot_of(layout.strides[dim]));
      // What is dynamic before a break stays so after it.
      if (breaks_ && !graph_.pool->resolve(layout.sizes[dim]).is_constant()) assignment.dynamic_dims |= 1 << dim;
    }
    exit_.geometries.push_back(std::move(assignment));
    piece_.has_tensor_ops = true;
  }

  Inputs& inputs_;
  ir::Graph& graph_;
  Piece& piece_;
  Exit& exit_;
  bool breaks_;
  std::unordered_map<const Object*, uint32_t> numbers_;
  std::unordered_map<const ir::Expression*, uint32_t> data_slots_;
  std::deque<Object*> unfilled_;
  std::vector<Assignment> table_assignments_;
  std::vector<std::vector<Assignment>> late_tables_;
};

}  // namespace

void build_exit(const lang::RunOutcome& outcome, Trace& trace, Inputs& inputs, Piece& piece) {
  ExitBuilder builder(inputs, trace.graph(), piece, !outcome.suspended.empty());
  piece.exit.result = builder.source_of(outcome.result);
  for (const lang::FrameImage& frame : outcome.suspended) {
    FrameRecipe recipe{frame.position, frame.state, {}};
    for (const Value& slot : frame.slots) recipe.slots.push_back(builder.source_of(slot));
    piece.exit.frames.push_back(std::move(recipe));
  }
  for (const RecordNotes& notes : trace.records) builder.add_effects(notes);
  for (const ListNotes& notes : trace.lists) builder.add_effects(notes);
  // Classifying a key may read a class, which adds notes but no effects.
  std::vector<const DictNotes*> tables;
  for (const DictNotes& notes : trace.dicts) tables.push_back(&notes);
  for (const DictNotes* notes : tables) builder.add_effects(*notes);
  builder.finish();
  trace.confirm_copies([&](const Storage& copy) { return builder.makes(copy); });
  piece.late_errors = trace.late_errors;
  trace.require_unidentified([&](const Object& object) { return builder.makes(object); });
}

}  // namespace weft::frontend
