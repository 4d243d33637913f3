// The ordered hash table behind `dict` and `set`.
#include "lang/values/dict.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// Up to this many entries, comparing each hash is faster than keeping slots.
constexpr size_t kLongestScan = 8;
constexpr size_t kFirstCapacity = 4;
constexpr int32_t kEmptySlot = -1;

// A quick yes for the usual compound key: two tuples of the same numbers and strings.
bool is_same_row(const Value& left, const Value& right) {
  if (!left.is<Tuple>() || !right.is<Tuple>() || left.object()->type() != classes.tuple ||
      right.object()->type() != classes.tuple) {
    return false;
  }
  return std::ranges::equal(left.as<Tuple>().items(), right.as<Tuple>().items(), [](const Value& a, const Value& b) {
    return a.same_bits(b) || (a.is<Str>() && b.is<Str>() && a.as<Str>().text() == b.as<Str>().text());
  });
}

bool holds_symbol(const Value& key) {
  const Tuple* tuple = key.as_if<Tuple>();
  if (tuple == nullptr) return key.is_symbolic();
  const RecursionGuard guard;
  return std::any_of(tuple->items().begin(), tuple->items().end(), holds_symbol);
}

// A stored key outlives the trace, so it cannot hold a symbolic number, even inside a tuple.
Value concrete_key(const Value& key) {
  if (!key.is<Tuple>() || !holds_symbol(key)) return concrete(key, Use::Index);
  const Ref<Tuple> copy = Tuple::of(key.as<Tuple>().items(), key.object()->type());
  for (Value& item : copy->raw_items()) item = concrete_key(item);
  return copy;
}

}  // namespace

Dict::Dict(Kind kind, Class* type) : Object(kind, type) {}

Dict::Dict(Class* type) : Dict(kKind, type != nullptr ? type : classes.dict) {
  if (type != nullptr && type != classes.dict) attributes_ = make<Dict>();
}

Set::Set(Class* type) : Dict(kKind, type != nullptr ? type : classes.set) {}

size_t Dict::size() {
  if (watched()) active_recorder->read_size(*this);
  return live_count_;
}

const Value* Dict::find(const Value& key) {
  if (active_recorder == nullptr) [[likely]] {
    return raw_find(key);
  }
  const Value plain_key = concrete_key(key);
  if (watched()) active_recorder->read_key(*this, plain_key);
  return raw_find(plain_key);
}

const Value* Dict::find_name(Str* name) {
  if (watched()) [[unlikely]] {
    active_recorder->read_key(*this, name);
  }
  const Entry* entry = locate_text(*name);
  return entry != nullptr ? &entry->value : nullptr;
}

void Dict::set(const Value& key, Value value) {
  if (active_recorder == nullptr) [[likely]] {
    raw_set(key, std::move(value));
    return;
  }
  const Value plain_key = concrete_key(key);
  if (watched()) active_recorder->write_key(*this, plain_key);
  raw_set(plain_key, std::move(value));
}

bool Dict::erase(const Value& key) {
  if (active_recorder == nullptr) return raw_erase(key);
  const Value plain_key = concrete_key(key);
  if (find(plain_key) == nullptr) return false;
  if (watched()) active_recorder->erase_key(*this, plain_key);
  return raw_erase(plain_key);
}

void Dict::clear() {
  if (watched()) active_recorder->write_all(*this);
  raw_assign({});
}

std::span<const Dict::Entry> Dict::entries() {
  if (watched()) [[unlikely]] {
    active_recorder->read_all(*this);
  }
  return raw_entries();
}

Value* Dict::raw_find(const Value& key) {
  Entry* entry = key.is<Str>() ? locate_text(key.as<Str>()) : locate(key, hash(key));
  return entry != nullptr ? &entry->value : nullptr;
}

void Dict::raw_set(const Value& key, Value value) {
  const uint64_t key_hash = key.is<Str>() ? key.as<Str>().hash() : hash(key);
  if (Entry* entry = key.is<Str>() ? locate_text(key.as<Str>()) : locate(key, key_hash)) {
    entry->value = std::move(value);
    return;
  }
  Entry added{key, std::move(value), key_hash};  // `key` may live in this table, which is about to move.
  const size_t limit = slots_.empty() ? kLongestScan : slots_.size() / 2;
  if (entries_.size() >= limit) rebuild(live_count_ / 2 + 1);
  if (entries_.capacity() == 0) entries_.reserve(kFirstCapacity);
  entries_.push_back(std::move(added));
  ++live_count_;
  if (!slots_.empty()) occupy_slot(entries_.size() - 1);
  note_new_layout();
}

bool Dict::raw_erase(const Value& key) {
  Entry* entry = locate(key, hash(key));
  if (entry == nullptr) return false;
  if (!slots_.empty()) vacate_slot(static_cast<size_t>(entry - entries_.data()));
  const Entry erased = std::exchange(*entry, {Value::unbound(), Value(), 0});  // Released once the table is whole again.
  --live_count_;
  // Gaps at either end cost nothing to skip, so a table that serves as a stack or a queue is not compacted at each step.
  while (!entries_.empty() && entries_.back().key.is_unbound()) entries_.pop_back();
  if (entries_.empty()) first_live_ = 0;
  while (first_live_ < entries_.size() && entries_[first_live_].key.is_unbound()) ++first_live_;
  note_new_layout();
  return true;
}

std::span<Dict::Entry> Dict::raw_entries() {
  if (first_live_ + live_count_ != entries_.size()) rebuild(0);
  return std::span(entries_).subspan(first_live_);
}

void Dict::raw_assign(std::vector<Entry> entries) {
  entries_.swap(entries);
  live_count_ = static_cast<uint32_t>(entries_.size());
  rebuild(0);
}

void Dict::visit_references(ReferenceVisitor& visitor) {
  for (const Entry& entry : entries_) {
    if (entry.key.is_object()) visitor.visit(entry.key.object());
    if (entry.value.is_object()) visitor.visit(entry.value.object());
  }
  if (attributes_) visitor.visit(attributes_.get());
}

void Dict::drop_references() { raw_assign({}); }

// The first entry with this hash that `matches` accepts.
template <class Matches>
[[gnu::always_inline]] inline Dict::Entry* Dict::probe(uint64_t hash, Matches matches) {
  if (slots_.empty()) {
    for (Entry& entry : entries_) {
      if (entry.hash == hash && matches(entry)) return &entry;
    }
    return nullptr;
  }
  const size_t mask = slots_.size() - 1;
  for (size_t slot = home_slot(hash); slots_[slot] != kEmptySlot; slot = (slot + 1) & mask) {
    Entry& entry = entries_[static_cast<size_t>(slots_[slot])];
    if (entry.hash == hash && matches(entry)) return &entry;
  }
  return nullptr;
}

Dict::Entry* Dict::locate(const Value& key, uint64_t hash) {
  for (;;) {
    // A script's `__eq__` may change the table. The probe then stops at once, and starts over.
    const uint32_t version = layout_version_;
    Entry* found = probe(hash, [&](const Entry& entry) {
      if (entry.key.same_bits(key)) return true;
      if (is_same_row(entry.key, key)) return true;
      return !entry.key.is_unbound() && (equal(Value(entry.key), key) || layout_version_ != version);
    });
    if (layout_version_ == version) return found;
  }
}

Dict::Entry* Dict::locate_text(const Str& text) {
  bool other_kind = false;
  Entry* found = probe(text.hash(), [&](const Entry& entry) {
    if (entry.key.object() == &text && entry.key.is_object()) return true;
    other_kind = !entry.key.is<Str>();
    return other_kind || entry.key.as<Str>().text() == text.text();
  });
  if (!other_kind) [[likely]] {
    return found;
  }
  // An object that hashes as a string may also claim to equal it.
  return locate(make_str(text.text()), text.hash());
}

Value* Dict::find_and_note(const Str& name, uint32_t& position) {
  Entry* entry = locate_text(name);
  if (entry == nullptr) return nullptr;
  position = static_cast<uint32_t>(entry - entries_.data());
  return &entry->value;
}

// Integers hash to themselves, so the multiplication spreads regular keys over the table.
size_t Dict::home_slot(uint64_t hash) const { return ((hash * 0x9E3779B97F4A7C15) >> 32) & (slots_.size() - 1); }

void Dict::occupy_slot(size_t index) {
  size_t slot = home_slot(entries_[index].hash);
  while (slots_[slot] != kEmptySlot) slot = (slot + 1) & (slots_.size() - 1);
  slots_[slot] = static_cast<int32_t>(index);
}

// Later slots of the same run move back into the gap, so no tombstone is needed.
void Dict::vacate_slot(size_t index) {
  const size_t mask = slots_.size() - 1;
  size_t gap = home_slot(entries_[index].hash);
  while (slots_[gap] != static_cast<int32_t>(index)) gap = (gap + 1) & mask;
  for (size_t slot = (gap + 1) & mask; slots_[slot] != kEmptySlot; slot = (slot + 1) & mask) {
    const size_t home = home_slot(entries_[static_cast<size_t>(slots_[slot])].hash);
    if (((slot - home) & mask) >= ((slot - gap) & mask)) slots_[std::exchange(gap, slot)] = slots_[slot];
  }
  slots_[gap] = kEmptySlot;
}

// Closes the gaps, and sizes the slots for `room` more entries.
void Dict::rebuild(size_t room) {
  const size_t wanted = live_count_ + room;
  if (wanted > std::numeric_limits<int32_t>::max()) throw std::bad_alloc();
  std::vector<int32_t> slots(wanted <= kLongestScan ? 0 : std::bit_ceil(2 * wanted), kEmptySlot);
  slots_.swap(slots);
  std::erase_if(entries_, [](const Entry& entry) { return entry.key.is_unbound(); });
  first_live_ = 0;
  if (!slots_.empty()) {
    for (size_t index = 0; index < entries_.size(); ++index) occupy_slot(index);
  }
  note_new_layout();
}

void Dict::note_new_layout() {
  ++layout_version_;
  if (holds_class_members_) Class::forget_cached_lookups();
}

}  // namespace weft::lang
