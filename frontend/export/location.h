// Where the script's objects keep their values. Nothing here is reported to a trace.
#pragma once

#include <vector>

#include "frontend/tensors/tensor.h"
#include "lang/vm/frames.h"

namespace weft::frontend {

// A field of a record, an item of a list or tuple, or an entry of a table by its position. The state has a fixed structure, so a
// location means the same in every call.
struct Location {
  // Besides those: how many entries a table has, and where a tensor's elements lie.
  static constexpr uint64_t kSize = UINT64_MAX;
  static constexpr uint64_t kGeometry = UINT64_MAX - 1;

  // Stands for a key that the table lacks.
  static Location of_absent_key(lang::Object* table, uint64_t hash) { return {table, (hash >> 2) | kAbsent}; }

  bool has_value() const { return index < kAbsent; }
  Value& value() const;

  bool operator==(const Location& other) const = default;
  bool operator<(const Location& other) const {
    return std::pair(holder.get(), index) < std::pair(other.holder.get(), other.index);
  }

  Ref<lang::Object> holder;
  uint64_t index = 0;

 private:
  static constexpr uint64_t kAbsent = uint64_t{1} << 63;
};

struct Item {
  uint64_t key = 0;  // its position, or in a table its key's hash
  Value value;
  lang::SourcePlace written_at = 0;
};

bool is_table(const lang::Object& object);
// Whether it has locations.
bool is_container(const Value& value);
std::vector<Item> items_of(lang::Object& container);

// Raises an error whose traceback shows this one place.
[[noreturn]] void raise_at(lang::SourcePlace place, lang::Class* type, const std::string& message);

}  // namespace weft::frontend
