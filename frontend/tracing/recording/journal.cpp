#include "frontend/tracing/recording/journal.h"

#include "ir/symbolic/expression.h"
#include "lang/values/plain.h"

namespace weft::frontend {
namespace {

using lang::Dict;
using lang::List;
using Way = Access::Way;

// Parts of a PathName that no item has.
constexpr uint64_t kLength = UINT64_MAX / 5;
constexpr uint64_t kAnywhere = UINT64_MAX / 7;

void keep_original(ListNotes& notes) {
  const auto first = notes.items().begin();
  if (!notes.original) notes.original.emplace(first, first + static_cast<ptrdiff_t>(notes.original_size));
}

void restore(const RecordNotes& notes) {
  const std::span<Value> fields = notes.record().raw_fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (notes.fields[i].touched) fields[i] = notes.fields[i].original;
  }
  if (notes.original_geometry) static_cast<TensorObject&>(notes.record()).raw_geometry = *notes.original_geometry;
}

}  // namespace

bool is_simple_key(const Value& key) {
  if (is_frozen(key)) return true;
  if (!key.object()->is_record() || lang::is_plain(key)) return false;
  static lang::Str* const hash_name = lang::intern("__hash__");
  const Value* method = key.object()->type()->lookup(hash_name);
  return method == nullptr || (method->is<lang::Native>() && lang::hash(key) == lang::identity_hash(key));
}

RecordNotes::RecordNotes(const Origin& origin) : origin(origin), fields(record().field_count()) {}

bool RecordNotes::has_changed(uint32_t index) const {
  const Field& field = fields[index];
  return field.touched && !(field.seen && field.seen->same_bits(record().raw_fields()[index]));
}

ListNotes::ListNotes(const Origin& origin) : origin(origin), original_size(items().size()), read(original_size) {}

DictNotes::DictNotes(const Origin& origin) : origin(origin) {
  const std::span<Dict::Entry> entries = dict().raw_entries();
  original.assign(entries.begin(), entries.end());
}

Journal::~Journal() {
  for (const RecordNotes& notes : records) restore(notes);
  for (const ListNotes& notes : lists) {
    if (notes.original) notes.items() = *notes.original;
    notes.items().resize(notes.original_size);
  }
  for (const DictNotes& notes : dicts) {
    if (notes.differs) notes.dict().raw_assign(notes.original);
  }
  inputs_.release();
}

void Journal::read_field(lang::Record& record, uint32_t index) {
  RecordNotes& notes = notes_on(record);
  if (notes.fields[index].touched) return;
  Value& field = record.raw_fields()[index];
  const Variation variation = record.is_counter(index) ? Variation::Always : Variation::OnChange;
  const Value seen = inputs_.adopt(field, notes.origin.access(Way::Field, index), notes.origin.name / index, variation);
  notes.fields[index] = {true, std::exchange(field, seen), seen};
}

void Journal::write_field(lang::Record& record, uint32_t index) {
  RecordNotes::Field& field = notes_on(record).fields[index];
  if (!field.touched) field = {true, record.raw_fields()[index], std::nullopt};
  field.written_at = lang::current_user_place();
}

void Journal::read_size(List& list) {
  ListNotes& notes = lists.on(list, inputs_);
  if (!std::exchange(notes.size_read, true)) inputs_.require(notes.origin.access(Way::ListSize), notes.original_size);
}

void Journal::read_item(List& list, size_t index) {
  ListNotes& notes = lists.on(list, inputs_);
  if (index >= notes.original_size) read_size(list);
  if (index >= notes.original_size || notes.read[index]) return;
  Value seen = inputs_.adopt(notes.items()[index], notes.origin.access(Way::ListItem, index), notes.origin.name / index);
  notes.read[index] = true;
  if (seen.same_bits(notes.items()[index])) return;
  keep_original(notes);
  notes.items()[index] = std::move(seen);
}

void Journal::read_all(List& list) {
  ListNotes& notes = lists.on(list, inputs_);
  if (notes.all_read) return;
  read_size(list);
  for (size_t i = 0; i < notes.original_size; ++i) read_item(list, i);
  notes.all_read = true;
}

// The list's size plays no part, so a log that grows at each call keeps its graph.
void Journal::append_item(List& list) { lists.on(list, inputs_).written_at = lang::current_user_place(); }

void Journal::write_all(List& list) {
  read_all(list);
  ListNotes& notes = lists.on(list, inputs_);
  keep_original(notes);
  notes.rewritten = true;
  notes.written_at = lang::current_user_place();
}

void Journal::read_size(Dict& dict) {
  DictNotes& notes = dicts.on(dict, inputs_);
  // Whether that write added a key is not known yet.
  if (std::exchange(notes.wrote_unread_key, false)) read_all(dict);
  if (!std::exchange(notes.size_read, true)) inputs_.require(notes.origin.access(Way::DictSize), notes.original.size());
}

Access Journal::key_access(const DictNotes& notes, const Value& key, PathName& name) {
  if (is_frozen(key)) {
    name = notes.origin.name / lang::hash(key);
    return notes.origin.access(Way::DictItem, inputs_.add_constant(key));
  }
  const Origin& key_origin = inputs_.origin_of(*key.object());
  name = notes.origin.name / key_origin.name.hash();
  return notes.origin.access(Way::DictItemOfRegister, key_origin.register_number);
}

void Journal::read_key(Dict& dict, const Value& key) {
  DictNotes& notes = dicts.on(dict, inputs_);
  if (notes.all_read) return;
  if (!is_simple_key(key)) {
    read_all(dict);
    return;
  }
  // No older table can hold an object that this trace made.
  if (notes.seen->raw_find(key) != nullptr || (!is_frozen(key) && !key.object()->watched())) return;
  PathName name;
  const Access access = key_access(notes, key, name);
  Value* slot = dict.raw_find(key);
  const Value seen = inputs_.adopt(slot != nullptr ? *slot : Value::unbound(), access, name);
  notes.seen->raw_set(key, seen);
  if (slot == nullptr || seen.same_bits(*slot)) return;
  notes.differs = true;
  *slot = seen;
}

void Journal::read_all(Dict& dict) {
  DictNotes& notes = dicts.on(dict, inputs_);
  if (std::exchange(notes.all_read, true)) return;
  read_size(dict);
  // The entries that the trace has not touched are still in their order.
  Dict::Entry* live = dict.raw_entries().data();
  for (size_t i = 0; i < notes.original.size(); ++i) {
    const Dict::Entry& entry = notes.original[i];
    inputs_.adopt(entry.key, notes.origin.access(Way::DictKeyAt, i), notes.origin.name / i / 0, Variation::Never);
    const bool is_simple = is_simple_key(entry.key);
    // A lookup passes over such a key by its hash, without reading anything that could be guarded.
    if (!is_simple) inputs_.require(notes.origin.access(Way::DictHashAt, i), entry.hash);
    if (is_simple && notes.seen->raw_find(entry.key) != nullptr) continue;
    const PathName name = is_frozen(entry.key) ? notes.origin.name / entry.hash : notes.origin.name / i / 1;
    while (!live->key.same_bits(entry.key)) ++live;
    live->value = inputs_.adopt(entry.value, notes.origin.access(Way::DictValueAt, i), name);
    notes.differs |= !live->value.same_bits(entry.value);
  }
}

void Journal::change_key(Dict& dict, const Value& key, bool erases) {
  DictNotes& notes = dicts.on(dict, inputs_);
  notes.differs = true;
  notes.written_at = lang::current_user_place();
  if (!is_simple_key(key)) {
    read_all(dict);
    notes.rewritten = true;
    return;
  }
  if (notes.seen->raw_find(key) == nullptr) {
    notes.seen->raw_set(key, Value::unbound());
    notes.wrote_unread_key = true;
  }
  if (erases || notes.assigned->raw_find(key) == nullptr) notes.changes.push_back({key, erases, notes.written_at});
  if (erases) {
    notes.assigned->raw_erase(key);
  } else {
    notes.assigned->raw_set(key, Value());
  }
}

void Journal::write_key(Dict& dict, const Value& key) { change_key(dict, key, false); }

void Journal::erase_key(Dict& dict, const Value& key) { change_key(dict, key, true); }

// It is being cleared, so what it held no longer matters.
void Journal::write_all(Dict& dict) {
  DictNotes& notes = dicts.on(dict, inputs_);
  notes.differs = notes.size_read = notes.all_read = notes.rewritten = true;
  notes.written_at = lang::current_user_place();
}

Size Journal::original_size(ListNotes& notes) {
  if (notes.size_read) return notes.original_size;
  if (!notes.seen_size) {
    const Value seen = inputs_.adopt(notes.original_size, notes.origin.access(Way::ListSize), notes.origin.name / kLength);
    notes.seen_size = to_scalar(seen).as_size();
  }
  return *notes.seen_size;
}

Value Journal::length_of(List& list) {
  ListNotes& notes = lists.on(list, inputs_);
  return to_value(original_size(notes) - notes.original_size + notes.items().size());
}

// A guard can compute a position that is a constant plus or minus one symbol.
Value Journal::adopt_at(const Value& item, const Origin& origin, Way way, const Size& position) {
  Size symbol;
  ir::for_each_symbol(position, [&](const ir::Expression* found) { symbol = Size(found); });
  const int32_t direction = (position - symbol).is_constant() ? 1 : -1;
  const Size offset = position - symbol * direction;
  if (!offset.is_constant() || !std::in_range<int32_t>(offset.constant())) return Value::unbound();
  const Access access{way, origin.register_number, inputs_.slot_of(symbol), static_cast<int32_t>(offset.constant()), direction};
  return inputs_.adopt(item, access, origin.name / kAnywhere / static_cast<uint64_t>(way) / offset.constant());
}

Value Journal::read_at(lang::Object& container, const Value& position, bool wants_key) {
  const Size wanted = to_scalar(position).as_size();
  const std::optional<Scalar> now = ir::hint(wanted);
  if (!now) return Value::unbound();
  const auto index = static_cast<size_t>(now->slot().integer);
  if (container.kind() != lang::Kind::List) {
    const DictNotes& notes = dicts.on(container, inputs_);
    if (notes.rewritten || !notes.changes.empty()) return Value::unbound();
    return wants_key ? adopt_at(notes.original[index].key, notes.origin, Way::DictKeyAnywhere, wanted)
                     : adopt_at(notes.original[index].value, notes.origin, Way::DictValueAnywhere, wanted);
  }
  ListNotes& notes = lists.on(container, inputs_);
  if (notes.rewritten) return Value::unbound();
  // The guard fails by itself beyond the original items.
  if (index < notes.original_size) {
    return adopt_at((notes.original ? *notes.original : notes.items())[index], notes.origin, Way::ListItemAnywhere, wanted);
  }
  return (wanted - original_size(notes)).is_constant() ? notes.items()[index] : Value::unbound();
}

}  // namespace weft::frontend
