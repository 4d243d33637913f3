// The storage of tuples and lists, and the arithmetic of indices and slices.
#include "lang/values/sequences.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/values/special_names.h"

namespace weft::lang {
namespace {

size_t tuple_bytes(size_t size) { return sizeof(Tuple) + size * sizeof(Value); }

void visit_values(std::span<const Value> values, ReferenceVisitor& visitor) {
  for (const Value& value : values) {
    if (value.is_object()) visitor.visit(value.object());
  }
}

int64_t slice_bound(const Value& bound) {
  if (bound.is_int()) return bound.as_int();
  if (type_of(bound)->lookup(special.index) == nullptr) {
    raise(Error::TypeError, "slice indices must be integers or None or have an __index__ method");
  }
  return to_int(bound, Use::Index);
}

}  // namespace

Tuple::Tuple(Class* type, size_t size) : Object(kKind, type != nullptr ? type : classes.tuple), size_(size) {
  std::uninitialized_default_construct_n(raw_items().data(), size);
}

Tuple::~Tuple() { std::destroy_n(raw_items().data(), size_); }

void Tuple::operator delete(Tuple* tuple, std::destroying_delete_t /*tag*/) {
  const size_t bytes = tuple_bytes(tuple->size_);
  tuple->~Tuple();
  Object::operator delete(tuple, bytes);
}

Ref<Tuple> Tuple::with_size(size_t size, Class* type) {
  const auto allocate = [&] { return Ref<Tuple>(::new (Object::operator new(tuple_bytes(size))) Tuple(type, size)); };
  if (size == 0 && (type == nullptr || type == classes.tuple)) {
    [[clang::no_destroy]] static const Ref<Tuple> empty = allocate();
    return empty;
  }
  if (size > std::numeric_limits<size_t>::max() / (2 * sizeof(Value))) throw std::bad_alloc();
  return allocate();
}

Ref<Tuple> Tuple::of(std::span<const Value> items, Class* type) {
  Ref<Tuple> tuple = with_size(items.size(), type);
  std::copy(items.begin(), items.end(), tuple->raw_items().begin());
  return tuple;
}

void Tuple::visit_references(ReferenceVisitor& visitor) { visit_values(items(), visitor); }

void Tuple::drop_references() {
  for (Value& item : raw_items()) item = Value();
}

List::List(std::vector<Value> items) : Object(kKind, classes.list), items_(std::move(items)) {}

void List::visit_references(ReferenceVisitor& visitor) { visit_values(items_, visitor); }

void List::drop_references() { std::vector<Value>().swap(items_); }

SliceRange resolve_slice(Slice& slice, int64_t length) {
  const Value& given_step = slice.get(Slice::kStep);
  // The smallest integer cannot be negated, and picks the same positions as its neighbour.
  const int64_t step = given_step.is_none() ? 1 : std::max(slice_bound(given_step), -std::numeric_limits<int64_t>::max());
  if (step == 0) raise(Error::ValueError, "slice step cannot be zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = step > 0 ? length : length - 1;
  const auto position = [&](Slice::Field field, int64_t absent) {
    const Value& bound = slice.get(field);
    if (bound.is_none()) return absent;
    const int64_t index = slice_bound(bound);
    return std::clamp(index < 0 ? index + length : index, lowest, highest);
  };
  const int64_t start = position(Slice::kStart, step > 0 ? lowest : highest);
  const int64_t stop = position(Slice::kStop, step > 0 ? highest : lowest);
  const int64_t distance = step > 0 ? stop - start : start - stop;
  return {start, stop, step, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0};
}

size_t resolve_index(const Value& index, size_t length, const char* what) {
  const int64_t given = index.is_int() ? index.as_int() : to_int(index, Use::Index);
  const size_t position = static_cast<size_t>(given) + (given < 0 ? length : 0);
  if (position >= length) raise(Error::IndexError, "{} index out of range", what);
  return position;
}

Value tuple_of(std::initializer_list<Value> items) { return Tuple::of({items.begin(), items.size()}); }

Value make_list(std::vector<Value> items) { return make<List>(std::move(items)); }

Value make_slice(Value start, Value stop, Value step) {
  const Ref<Slice> slice = make<Slice>(classes.slice);
  slice->raw_fields()[Slice::kStart] = std::move(start);
  slice->raw_fields()[Slice::kStop] = std::move(stop);
  slice->raw_fields()[Slice::kStep] = std::move(step);
  return slice;
}

}  // namespace weft::lang
