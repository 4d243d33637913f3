// What a trace has read from older objects and written to them. The trace works on the objects themselves; when the journal
// ends it puts everything back, and the writes happen again as the effects of the new piece.
#pragma once

#include <deque>

#include "frontend/tracing/recording/inputs.h"
#include "lang/values/dict.h"

namespace weft::frontend {

struct RecordNotes {
  struct Field {
    bool touched = false;
    Value original;
    // What the trace saw there. Empty where it wrote without reading.
    std::optional<Value> seen;
    lang::SourcePlace written_at = 0;
  };

  explicit RecordNotes(const Origin& origin);
  lang::Record& record() const { return static_cast<lang::Record&>(*origin.object); }
  bool has_changed(uint32_t index) const;

  const Origin& origin;
  std::vector<Field> fields;
  bool may_advance = false;  // for an iterator or a generator
  std::optional<Geometry> original_geometry;
  bool geometry_written = false;
  lang::SourcePlace geometry_written_at = 0;
};

struct ListNotes {
  explicit ListNotes(const Origin& origin);
  std::vector<Value>& items() const { return static_cast<lang::List&>(*origin.object).raw_items(); }

  const Origin& origin;
  size_t original_size;
  std::vector<bool> read;
  // Empty while the list has only grown.
  std::optional<std::vector<Value>> original;
  // What `len` saw as the original size, which may be a symbol.
  std::optional<Size> seen_size;
  bool size_read = false;
  bool all_read = false;
  bool rewritten = false;
  lang::SourcePlace written_at = 0;
};

struct DictNotes {
  struct Change {
    Value key;
    bool erases = false;
    lang::SourcePlace written_at = 0;
  };

  explicit DictNotes(const Origin& origin);
  lang::Dict& dict() const { return static_cast<lang::Dict&>(*origin.object); }

  const Origin& origin;
  std::vector<lang::Dict::Entry> original;
  // For each key touched so far, the value that the trace first saw; Unbound where it saw none.
  Ref<lang::Dict> seen = lang::make<lang::Dict>();
  // In order, because the order of the keys depends on it. `assigned` has the keys whose latest change assigns.
  std::vector<Change> changes;
  Ref<lang::Dict> assigned = lang::make<lang::Dict>();
  bool differs = false;
  bool wrote_unread_key = false;
  bool size_read = false;
  bool all_read = false;
  bool rewritten = false;  // then `changes` does not tell everything
  lang::SourcePlace written_at = 0;
};

// The notes on each object of one kind, in the order of first use.
template <class Notes>
class Notebook {
 public:
  Notes& on(lang::Object& object, Inputs& inputs) {
    if (const auto found = index_.find(&object); found != index_.end()) return *found->second;
    return *(index_[&object] = &pages_.emplace_back(inputs.origin_of(object)));
  }
  auto begin() const { return pages_.begin(); }
  auto end() const { return pages_.end(); }

 private:
  std::deque<Notes> pages_;
  std::unordered_map<const lang::Object*, Notes*> index_;
};

class Journal : public lang::Recorder {
 public:
  explicit Journal(Inputs& inputs) : inputs_(inputs) {}
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  void read_field(lang::Record& record, uint32_t index) override;
  void write_field(lang::Record& record, uint32_t index) override;

  void read_size(lang::List& list) override;
  void read_item(lang::List& list, size_t index) override;
  void read_all(lang::List& list) override;
  void append_item(lang::List& list) override;
  void write_all(lang::List& list) override;

  void read_size(lang::Dict& dict) override;
  void read_key(lang::Dict& dict, const Value& key) override;
  void read_all(lang::Dict& dict) override;
  void write_key(lang::Dict& dict, const Value& key) override;
  void erase_key(lang::Dict& dict, const Value& key) override;
  void write_all(lang::Dict& dict) override;

  Value read_at(lang::Object& container, const Value& position, bool wants_key) override;
  Value defer_text(lang::TextMaker maker, std::span<const Value> operands) override {
    return inputs_.defer_text(maker, operands);
  }
  void read_text(const lang::Str& text) override { inputs_.read_text(text); }

  Notebook<RecordNotes> records;
  Notebook<ListNotes> lists;
  Notebook<DictNotes> dicts;

 protected:
  ~Journal();

  // Symbolic once it has changed between calls.
  Value length_of(lang::List& list);
  RecordNotes& notes_on(lang::Record& record) { return records.on(record, inputs_); }

 private:
  Size original_size(ListNotes& notes);
  Value adopt_at(const Value& item, const Origin& origin, Access::Way way, const Size& position);
  Access key_access(const DictNotes& notes, const Value& key, PathName& name);
  void change_key(lang::Dict& dict, const Value& key, bool erases);

  Inputs& inputs_;
};

// Whether looking it up in a table needs only its content as a constant, or its address, and so runs no user code.
bool is_simple_key(const Value& key);

}  // namespace weft::frontend
