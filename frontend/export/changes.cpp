// Compares what each location held with what it holds, down to numbers and tensors.
#include "frontend/export/changes.h"

#include <algorithm>

#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/recording/journal.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using lang::Object;
using lang::SourcePlace;

constexpr const char* kHistoryCause =
    "keeps the history of a gradient from one call to the next\n  hint: detach it, or write it under weft.no_grad()";

// An older object as the trace found it and as it left it.
struct Edit {
  Ref<Object> object;
  std::vector<Item> before;
  std::vector<Item> after;
  SourcePlace place = 0;
  std::optional<Geometry> geometry_before = {};
};

Edit edit_of(const RecordNotes& notes) {
  Edit edit{notes.origin.object, items_of(notes.record()), items_of(notes.record()), notes.geometry_written_at};
  for (uint32_t i = 0; i < notes.fields.size(); ++i) {
    if (notes.fields[i].touched) edit.before[i].value = notes.fields[i].original;
    if (!notes.has_changed(i)) edit.after[i].value = edit.before[i].value;
    edit.after[i].written_at = notes.fields[i].written_at;
  }
  if (notes.geometry_written) edit.geometry_before = notes.original_geometry;
  return edit;
}

Edit edit_of(const ListNotes& notes) {
  Edit edit{notes.origin.object, {}, items_of(*notes.origin.object), notes.written_at};
  for (size_t i = 0; i < notes.original_size; ++i)
    edit.before.push_back({i, (notes.original ? *notes.original : notes.items())[i]});
  return edit;
}

Edit edit_of(const DictNotes& notes) {
  Edit edit{notes.origin.object, {}, items_of(notes.dict()), notes.written_at};
  for (const lang::Dict::Entry& entry : notes.original) edit.before.push_back({entry.hash, entry.value});
  for (const DictNotes::Change& change : notes.changes) {
    const auto item = std::ranges::find(edit.after, lang::hash(change.key), &Item::key);
    if (item != edit.after.end()) item->written_at = change.written_at;
  }
  return edit;
}

std::string describe_kind(const Value& value) {
  if (value.is_none() || value.is_unbound()) return value.is_none() ? "None" : "nothing";
  return "a " + lang::type_name(value);
}

// Adds no guard.
std::string describe_form(const Geometry& geometry) {
  std::string sizes;
  for (const Size& size : geometry.layout.sizes) {
    sizes += (sizes.empty() ? "" : ", ") + (size.is_constant() ? std::to_string(size.constant()) : "any");
  }
  return fmt::format("{}[{}] on {}", name_of(geometry.dtype), sizes, to_string(geometry.storage->device));
}

bool has_same_form(const Geometry& a, const Geometry& b) {
  const auto is_equal = [](const Size& x, const Size& y) { return ir::known(equal(x, y)); };
  return a.dtype == b.dtype && a.storage->device == b.storage->device &&
         std::ranges::equal(a.layout.sizes, b.layout.sizes, is_equal);
}

bool is_same_view(const Geometry& a, const Geometry& b) {
  return a.storage == b.storage && a.dtype == b.dtype && a.layout.same(b.layout);
}

// A trace counts the offsets in an older storage from a symbol.
Geometry as_traced(Geometry geometry) {
  const Size& origin = geometry.storage->traced_origin;
  if (!origin.is_constant()) geometry.layout.offset = origin + (geometry.layout.offset - origin.expression()->hint.integer);
  return geometry;
}

bool may_hold_variable(const Location& location) {
  if (!location.holder->is_record() || location.holder->kind() == lang::Kind::Cell) return true;
  return static_cast<lang::Record&>(*location.holder).is_counter(location.index);
}

class Comparison {
 public:
  Comparison(const std::vector<Edit>& edits, const StateShape& shape, const Phase& phase) : shape_(shape) {
    changes.next_phase = phase;
    for (const Edit& edit : edits) edits_[edit.object.get()] = &edit;
  }

  void compare(const Edit& edit) {
    if (edit.object->kind() == TensorObject::kKind) return compare_edited_tensor(edit);
    const auto is_unchanged = [](const Item& a, const Item& b) { return a.key == b.key && a.value.same_bits(b.value); };
    if (std::ranges::equal(edit.before, edit.after, is_unchanged)) return;
    changes.edited.push_back(edit.object);
    compare_items(*edit.object, edit.before, edit.after, edit.place);
  }

  Changes changes;

 private:
  const Edit* edit_on(const Object& object) const {
    const auto found = edits_.find(&object);
    return found != edits_.end() ? found->second : nullptr;
  }
  std::vector<Item> items_before(Object& object) const { return edit_on(object) ? edit_on(object)->before : items_of(object); }

  void fault(const Location& location, SourcePlace place, std::string cause, bool is_certain = false) {
    changes.faults.push_back({location, place, std::move(cause), is_certain || location.holder.get() == &modes()});
  }

  void compare_items(Object& holder, const std::vector<Item>& before, const std::vector<Item>& after, SourcePlace place) {
    if (is_table(holder)) return compare_entries(holder, before, after, place);
    if (before.size() != after.size()) {
      return fault(
          {&holder, Location::kSize}, place,
          fmt::format("is a {} that {} from {} to {} items\n  hint: return the value, or store it in a tensor of fixed size",
                      holder.type()->name, before.size() < after.size() ? "grows" : "shrinks", before.size(), after.size()),
          true);
    }
    for (size_t i = 0; i < before.size(); ++i) {
      // It only orders the tape's nodes.
      if (&holder == &modes() && i == Modes::kSequence) continue;
      compare({&holder, i}, before[i].value, after[i].value, after[i].written_at != 0 ? after[i].written_at : place);
    }
  }

  void compare_entries(Object& table, const std::vector<Item>& before, const std::vector<Item>& after, SourcePlace place) {
    const auto find = [](const std::vector<Item>& items, uint64_t key, size_t guess) {
      return guess < items.size() && items[guess].key == key ? guess : std::ranges::find(items, key, &Item::key) - items.begin();
    };
    for (size_t i = 0; i < after.size(); ++i) {
      const size_t old = find(before, after[i].key, i);
      const SourcePlace written_at = after[i].written_at != 0 ? after[i].written_at : place;
      if (old < before.size()) compare({&table, old}, before[old].value, after[i].value, written_at);
      if (old == i && old < before.size()) continue;
      const char* cause =
          "gains or moves a key\n  hint: run one step before the script ends, to create such state as an optimizer's";
      fault({&table, Location::kSize}, written_at, cause);
      if (old == before.size()) fault(Location::of_absent_key(&table, after[i].key), written_at, cause);
    }
    for (size_t i = 0; i < before.size(); ++i) {
      if (find(after, before[i].key, i) < after.size()) continue;
      fault({&table, i}, place, "is deleted");
      fault({&table, Location::kSize}, place, "loses a key");
    }
  }

  void compare(const Location& location, const Value& before, const Value& after, SourcePlace place) {
    if (before.same_bits(after)) return;
    const lang::RecursionGuard guard;
    changes.written.push_back(location);
    if (before.is_number() && after.is_number() && may_hold_variable(location)) return compare_numbers(location, after);
    const bool is_alike = before.is_object() && after.is_object() && before.object()->type() == after.object()->type();
    if (is_alike && before.is<lang::Str>() && before.as<lang::Str>().text() == after.as<lang::Str>().text()) return;
    if (is_tensor(before) && is_tensor(after))
      return compare_tensors(location, before.as<TensorObject>(), after.as<TensorObject>(), place);
    if (is_alike && is_container(before)) return compare_containers(location, *before.object(), *after.object(), place);
    const std::string old_kind = describe_kind(before);
    const std::string new_kind = describe_kind(after);
    if (location.holder.get() == &modes()) return fault(location, place, "is left changed\n  hint: change it in a `with` block");
    fault(location, place,
          fmt::format("changes from {} to {}\n  hint: only tensors and numbers can change, and each keeps its kind", old_kind,
                      new_kind == old_kind ? "another" : new_kind));
  }

  void compare_numbers(const Location& location, const Value& after) {
    const StateShape::Number* number = shape_.find_number(location);
    if (number == nullptr || number->tensor.dtype() < dtype_of_number(after)) {
      changes.needs.numbers.push_back({location, dtype_of_number(after)});
    } else {
      changes.stores.push_back({number->tensor.geometry(), Tensor::from(after)});
    }
  }

  void compare_containers(const Location& location, Object& before, Object& after, SourcePlace place) {
    if (!shape_.is_private(before)) return changes.needs.copies.push_back({location, place});
    changes.replaced.insert(&before);
    changes.sharings.push_back({.copy = &before, .source = &after, .place = place});
    compare_items(before, items_before(before), items_of(after), place);
  }

  void compare_tensors(const Location& location, TensorObject& before, TensorObject& after, SourcePlace place) {
    const Edit* edit = edit_on(before);
    const Geometry old = edit != nullptr && edit->geometry_before ? as_traced(*edit->geometry_before) : before.geometry();
    const bool is_moved = !is_same_view(old, after.geometry());
    if (is_moved && !shape_.is_private(before)) return changes.needs.copies.push_back({location, place});
    const bool is_gradient = location.holder->kind() == TensorObject::kKind && location.index == TensorObject::kGrad;
    if (is_moved) store(location, old, after, place, is_gradient);
    if (is_moved) changes.replaced.insert(&before);
    const std::vector<Item> old_fields = items_before(before);
    const std::vector<Item> new_fields = items_of(after);
    const bool has_history = !new_fields[TensorObject::kGradFn].value.is_none();
    if (has_history && is_moved && !is_gradient) changes.needs.histories.push_back({location, place});
    if (is_moved) compare_fields(before, old_fields, new_fields, place, has_history || shape_.history_place(before) != 0);
  }

  void store(const Location& location, const Geometry& target, TensorObject& source, SourcePlace place, bool is_gradient) {
    changes.replaced.insert(target.storage.get());
    if (!has_same_form(target, source.geometry())) {
      return fault(location, place,
                   fmt::format("changes from {} to {}\n  hint: allocate it at its largest, and write into that",
                               describe_form(target), describe_form(source.geometry())));
    }
    // A step that starts by dropping the old gradients has no use for them, and need not pay for keeping them.
    if (is_gradient && !shape_.is_read(*target.storage)) return changes.needs.unstored.push_back(target.storage);
    changes.stores.push_back({target, Tensor::from(&source)});
    changes.sharings.push_back(Sharing::of(target.storage, source.geometry(), place));
  }

  void compare_edited_tensor(const Edit& edit) {
    auto& tensor = static_cast<TensorObject&>(*edit.object);
    compare_fields(tensor, edit.before, edit.after, 0, false);
    const Item& history = edit.after[TensorObject::kGradFn];
    const bool is_view = !edit.after[TensorObject::kBase].value.is_none();
    if (shape_.runs_backward && !is_view && !history.value.is_none() &&
        !history.value.same_bits(edit.before[TensorObject::kGradFn].value)) {
      fault({&tensor, Location::kGeometry}, history.written_at, kHistoryCause, true);
    }
    if (!edit.geometry_before || is_same_view(as_traced(*edit.geometry_before), tensor.geometry())) return;
    const Location location{&tensor, Location::kGeometry};
    if (!shape_.is_private(*edit.geometry_before->storage)) return changes.needs.copies.push_back({location, edit.place});
    store(location, as_traced(*edit.geometry_before), tensor, edit.place, false);
  }

  void compare_fields(TensorObject& tensor, const std::vector<Item>& before, const std::vector<Item>& after, SourcePlace place,
                      bool has_history) {
    for (const auto field : {TensorObject::kAttributes, TensorObject::kWantsGrad, TensorObject::kHooks, TensorObject::kGrad}) {
      const Value& old = before[field].value;
      const Value& now = after[field].value;
      const SourcePlace written_at = place != 0 ? place : after[field].written_at;
      if (field == TensorObject::kGrad) {
        compare_gradients({&tensor, field}, old, now, written_at);
      } else if (field != TensorObject::kWantsGrad || !has_history) {
        compare({&tensor, field}, old, now, written_at);
      }
    }
  }

  void compare_gradients(const Location& location, const Value& before, const Value& after, SourcePlace place) {
    const std::optional<size_t> number = shape_.find_gradient(*location.holder);
    if (!number && before.is_none() != after.is_none()) return changes.needs.gradients.push_back({location, place});
    if (number) changes.next_phase[*number] = !after.is_none();
    if (!after.is_none()) compare(location, number ? shape_.gradients[*number].tensor : before, after, place);
  }

  const StateShape& shape_;
  std::unordered_map<const Object*, const Edit*> edits_;
};

std::vector<Edit> list_edits(const Journal& journal, const Tensors& arguments) {
  std::vector<Edit> edits;
  for (const RecordNotes& notes : journal.records) {
    const auto is_it = [&](const Tensor& argument) { return &argument.object() == &notes.record(); };
    // A storage's fields only tell the backward pass of writes.
    if (notes.record().kind() != Storage::kKind && std::ranges::none_of(arguments, is_it)) edits.push_back(edit_of(notes));
  }
  for (const ListNotes& notes : journal.lists) edits.push_back(edit_of(notes));
  for (const DictNotes& notes : journal.dicts) {
    if (notes.differs) edits.push_back(edit_of(notes));
  }
  return edits;
}

}  // namespace

Changes find_changes(const Journal& journal, const StateShape& shape, const Phase& phase, const Tensors& arguments) {
  const std::vector<Edit> edits = list_edits(journal, arguments);
  // What was done to an object does not count once another has taken its place. A first pass finds those.
  Comparison first(edits, shape, phase);
  for (const Edit& edit : edits) first.compare(edit);
  Comparison second(edits, shape, phase);
  for (const Edit& edit : edits) {
    if (!first.changes.replaced.contains(edit.object.get())) second.compare(edit);
    if (const SourcePlace place = shape.history_place(*edit.object);
        place != 0 && !edit.after[TensorObject::kGrad].value.is_none()) {
      second.changes.faults.push_back({{edit.object, Location::kGeometry}, place, kHistoryCause, true});
    }
    if (edit.object.get() == &modes()) second.changes.needs.runs_backward = edit.after[Modes::kBackwardPass].written_at != 0;
  }
  return std::move(second.changes);
}

}  // namespace weft::frontend
