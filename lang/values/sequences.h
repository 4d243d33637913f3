// `tuple`, `list`, `range` and `slice`.
#pragma once

#include <initializer_list>
#include <new>
#include <span>
#include <vector>

#include "lang/values/record.h"

namespace weft::lang {

// Needs no recorder calls: a trace takes in all of an older tuple's items when it first reads the tuple.
class Tuple final : public Object {
 public:
  static constexpr Kind kKind = Kind::Tuple;

  // Items start as None. `type` is `tuple` by default, or a native class derived from it.
  static Ref<Tuple> with_size(size_t size, Class* type = nullptr);
  static Ref<Tuple> of(std::span<const Value> items, Class* type = nullptr);
  ~Tuple() override;
  static void operator delete(Tuple* tuple, std::destroying_delete_t /*tag*/);

  size_t size() const { return size_; }
  std::span<const Value> items() const { return {reinterpret_cast<const Value*>(this + 1), size_}; }
  const Value& operator[](size_t index) const { return items()[index]; }
  // For filling a tuple that no one else has seen.
  std::span<Value> raw_items() { return {reinterpret_cast<Value*>(this + 1), size_}; }

  void visit_references(ReferenceVisitor& visitor) override;
  void drop_references() override;

 private:
  Tuple(Class* type, size_t size);

  size_t size_;
};

// Each access function guards only what it reveals, so use the narrowest one that will do.
class List final : public Object {
 public:
  static constexpr Kind kKind = Kind::List;

  explicit List(std::vector<Value> items = {});

  size_t size() {
    if (watched()) [[unlikely]] {
      active_recorder->read_size(*this);
    }
    return items_.size();
  }
  // Unchecked.
  const Value& at(size_t index) {
    if (watched()) [[unlikely]] {
      active_recorder->read_item(*this, index);
    }
    return items_[index];
  }
  // Invalid once user code has run, since that may change the list.
  std::span<const Value> items() {
    if (watched()) [[unlikely]] {
      active_recorder->read_all(*this);
    }
    return items_;
  }
  void append(Value item) {
    if (watched()) [[unlikely]] {
      active_recorder->append_item(*this);
    }
    items_.push_back(std::move(item));
  }
  std::vector<Value>& edit() {
    if (watched()) [[unlikely]] {
      active_recorder->write_all(*this);
    }
    return items_;
  }
  // Not reported to the recorder.
  std::vector<Value>& raw_items() { return items_; }

  void visit_references(ReferenceVisitor& visitor) override;
  void drop_references() override;

 private:
  std::vector<Value> items_;
};

class Range final : public FixedRecord<Range, Kind::Range, 3> {
 public:
  enum Field : uint32_t { kStart, kStop, kStep };
  using FixedRecord::FixedRecord;
};

// Its bounds are any values, symbolic numbers included.
class Slice final : public FixedRecord<Slice, Kind::Slice, 3> {
 public:
  enum Field : uint32_t { kStart, kStop, kStep };
  using FixedRecord::FixedRecord;
};

// The positions that a slice picks from a sequence.
struct SliceRange {
  int64_t start;
  int64_t stop;
  int64_t step;
  int64_t count;
};

SliceRange resolve_slice(Slice& slice, int64_t length);
// A possibly negative index as a position, or an IndexError that says "`what` index out of range".
size_t resolve_index(const Value& index, size_t length, const char* what);

Value tuple_of(std::initializer_list<Value> items);
Value make_list(std::vector<Value> items = {});
Value make_slice(Value start, Value stop, Value step);

}  // namespace weft::lang
