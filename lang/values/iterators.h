// The iterators over the language's own containers.
#pragma once

#include "lang/values/class.h"
#include "lang/values/protocols.h"

namespace weft::lang {

template <class Derived, uint32_t kFieldCount>
using FixedIterator = FixedRecord<Derived, Kind::Iterator, kFieldCount, Iterator>;

// A new record, with its first fields given.
template <class T, class... Fields>
Value make_record(Class* type, Fields&&... fields) {
  const Ref<T> record = make<T>(type);
  Value* field = record->raw_fields().data();
  ((*field++ = Value(std::forward<Fields>(fields))), ...);
  return record;
}

// Gives a class of native iterators its `__iter__` and `__next__`.
void define_iterator_methods(Class& type);
Class* define_iterator_class(std::string name);
void create_iterator_classes();

enum class DictPart : uint8_t { Keys, Values, Items };

Value iterate_dict(Dict& dict, DictPart part, bool backwards);
// Raises TypeError unless the value is a builtin container. Ignores what a subclass overrides.
Value plain_iterate(const Value& container);
// For a range, or anything with a length and items at the positions below it.
Value iterate_backwards(const Value& sequence);

}  // namespace weft::lang
