// Functions that scripts define, with their cells and bound forms.
#pragma once

#include "lang/values/record.h"

namespace weft::lang {

// Holds Unbound while its variable has no value.
class Cell final : public FixedRecord<Cell, Kind::Cell, 1> {
 public:
  enum Field : uint32_t { kContents };
  using FixedRecord::FixedRecord;
};

class Function final : public FixedRecord<Function, Kind::Function, 6> {
 public:
  enum Field : uint32_t {
    kCode,
    kModule,           // whose globals it sees
    kDefaults,         // a Tuple or None
    kKeywordDefaults,  // a Dict or None
    kClosure,          // a Tuple of Cell, or None
    kAttributes,       // a Dict or None; an entry such as `__name__` overrides the code's
  };
  using FixedRecord::FixedRecord;
};

class BoundMethod final : public FixedRecord<BoundMethod, Kind::BoundMethod, 2> {
 public:
  enum Field : uint32_t { kFunction, kSelf };
  using FixedRecord::FixedRecord;
};

Value make_bound_method(Value function, Value self);

}  // namespace weft::lang
