// `dict` and `set`: one hash table that keeps insertion order.
#pragma once

#include <span>
#include <vector>

#include "lang/values/recorder.h"
#include "lang/values/text.h"

namespace weft::lang {

// Each access function guards only what it reveals. A symbolic number used as a key is specialized first.
class Dict : public Object {
 public:
  static constexpr Kind kKind = Kind::Dict;

  struct Entry {
    Value key;  // Unbound where the entry was erased
    Value value;
    uint64_t hash;
  };

  // `type` is `dict` by default, or one of the standard library's subclasses, whose instances have `attributes`.
  explicit Dict(Class* type = nullptr);

  size_t size();
  // Null where the key is absent. The pointer is valid until the next change.
  const Value* find(const Value& key);
  const Value* find_name(Str* name);
  void set(const Value& key, Value value);
  bool erase(const Value& key);
  void clear();
  // In order, with no erased entries. Invalid once user code has run.
  std::span<const Entry> entries();

  Dict* attributes() const { return attributes_.get(); }

  // Not reported to the recorder.
  size_t raw_size() const { return live_count_; }
  Value* raw_find(const Value& key);
  // Looks first at the entry that `position` names, and leaves there the place where it found the key.
  Value* raw_find_near(Str* name, uint32_t& position) {
    const bool is_there =
        position < entries_.size() && entries_[position].key.object() == name && entries_[position].key.is_object();
    return is_there ? &entries_[position].value : find_and_note(*name, position);
  }
  // While this stays the same, no key comes or goes, and no value moves.
  uint32_t layout_version() const { return layout_version_; }
  void raw_set(const Value& key, Value value);
  bool raw_erase(const Value& key);
  // In order, with no erased entries. Values may be replaced; keys may not.
  std::span<Entry> raw_entries();
  // Replaces the contents by entries with distinct keys and right hashes. Runs no user code.
  void raw_assign(std::vector<Entry> entries);

  void visit_references(ReferenceVisitor& visitor) override;
  void drop_references() override;

 protected:
  Dict(Kind kind, Class* type);

 private:
  friend class Class;

  template <class Matches>
  Entry* probe(uint64_t hash, Matches matches);
  Entry* locate(const Value& key, uint64_t hash);
  Entry* locate_text(const Str& text);
  Value* find_and_note(const Str& name, uint32_t& position);
  size_t home_slot(uint64_t hash) const;
  void occupy_slot(size_t index);
  void vacate_slot(size_t index);
  void rebuild(size_t room);
  void note_new_layout();

  bool holds_class_members_ = false;
  uint32_t layout_version_ = 0;
  std::vector<Entry> entries_;
  // Positions in `entries_`, by open addressing. Empty while the table is small enough to scan.
  std::vector<int32_t> slots_;
  uint32_t live_count_ = 0;
  uint32_t first_live_ = 0;
  Ref<Dict> attributes_;
};

// A table whose values are all None.
class Set final : public Dict {
 public:
  static constexpr Kind kKind = Kind::Set;

  explicit Set(Class* type = nullptr);
  void add(const Value& item) { set(item, Value()); }
};

}  // namespace weft::lang
