// Objects whose whole state is a row of values. The collector and the tracer handle all of them alike: a trace can guard,
// update and rebuild a closure, an iterator, a generator or a tape node without knowing what it is.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "lang/values/recorder.h"
#include "lang/values/value.h"

namespace weft::lang {

// A subclass adds behaviour only. State that is not in a field is invisible to a trace, so it is allowed only where `type()`
// determines it. During a trace, any number in a field may come back symbolic: read it with `to_int`, not `as_int`.
class Record : public Object {
 public:
  uint32_t field_count() const { return field_count_; }

  const Value& get(uint32_t index) {
    if (watched()) [[unlikely]] {
      active_recorder->read_field(*this, index);
    }
    return fields_[index];
  }

  void set(uint32_t index, Value value) {
    if (watched()) [[unlikely]] {
      active_recorder->write_field(*this, index);
    }
    fields_[index] = std::move(value);
  }

  // Not reported to the recorder. For constructors, the tracer, and fast paths that have seen `watched()` to be false.
  std::span<Value> raw_fields() { return {fields_, field_count_}; }

  // A new record of the same C++ class, type and field count, with None in every field.
  virtual Ref<Record> blank() const = 0;

  // True for a counter that changes at every call, so that a trace takes it as a run-time value from the start.
  virtual bool is_counter(uint32_t /*index*/) const { return false; }

  void visit_references(ReferenceVisitor& visitor) override;
  void drop_references() override;

 protected:
  Record(Kind kind, Class* type) : Object(kind, type) {}

  void use_fields(std::span<Value> fields) {
    fields_ = fields.data();
    field_count_ = static_cast<uint32_t>(fields.size());
  }

 private:
  uint32_t field_count_ = 0;
  Value* fields_ = nullptr;
};

// `Derived` needs a constructor from `Class*` alone, which `using FixedRecord::FixedRecord` gives.
template <class Derived, Kind kRecordKind, uint32_t kFieldCount, class Base = Record>
class FixedRecord : public Base {
 public:
  static constexpr Kind kKind = kRecordKind;

  explicit FixedRecord(Class* type) : Base(kRecordKind, type) { this->use_fields(storage_); }
  Ref<Record> blank() const override { return make<Derived>(this->type()); }

 private:
  std::array<Value, kFieldCount> storage_;
};

// A record whose field count is chosen when it is made.
template <class Derived, Kind kRecordKind>
class SizedRecord : public Record {
 public:
  static constexpr Kind kKind = kRecordKind;

  SizedRecord(Class* type, uint32_t count) : Record(kRecordKind, type), storage_(count) { use_fields(storage_); }
  Ref<Record> blank() const override { return make<Derived>(type(), field_count()); }

 private:
  std::vector<Value> storage_;
};

}  // namespace weft::lang
