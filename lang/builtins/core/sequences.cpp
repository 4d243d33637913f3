// The constructors and methods of `tuple`, `list`, `range` and `slice`.
#include <algorithm>

#include "lang/builtins/core/parts.h"
#include "lang/vm/prelude.h"

namespace weft::lang::core {
namespace {

// As a slice's bound is understood.
int64_t clamped_position(const Value& index, int64_t length) {
  const int64_t given = to_int(index, Use::Index);
  return std::clamp<int64_t>(given < 0 ? given + length : given, 0, length);
}

// The first position from `start` and before `stop` that holds `item`, or -1. A comparison may shorten the sequence.
int64_t find_item(const Value& sequence, const Value& item, int64_t start, int64_t stop) {
  for (int64_t position = start; position < stop && position < plain_length(sequence); ++position) {
    if (equal(begin_plain_get_item(sequence, position), item)) return position;
  }
  return -1;
}

Value index_of(const Arguments& a) {
  const int64_t length = plain_length(a[0]);
  const int64_t position =
      find_item(a[0], a[1], clamped_position(a[2], length), a[3].is_unbound() ? length : clamped_position(a[3], length));
  if (position >= 0) return position;
  if (a[0].is<Tuple>()) raise(Error::ValueError, "tuple.index(x): x not in tuple");
  raise(Error::ValueError, "{} is not in {}", repr(a[1]), type_name(a[0]));
}

Value count_of(const Arguments& a) {
  const int64_t length = plain_length(a[0]);
  int64_t count = 0;
  for (int64_t at = find_item(a[0], a[1], 0, length); at >= 0; at = find_item(a[0], a[1], at + 1, length)) ++count;
  return count;
}

Value new_tuple(const Arguments& a) {
  Class* type = class_to_make(a[0], classes.tuple);
  if (type == classes.tuple && has_exact_type(a[1], type)) return a[1];
  if (type == classes.tuple && draining_needs_frames(a[1])) return tail_call_prelude("call_on_list", {type, a[1]});
  return Tuple::of(collect(a[1]), type);
}

Value pop_item(const Arguments& a) {
  auto& list = a[0].as<List>();
  const int64_t index = to_int(a[1], Use::Index);
  if (list.size() == 0) raise(Error::IndexError, "pop from empty list");
  const size_t position = resolve_index(index, list.size(), "pop");
  Value item = list.at(position);
  std::vector<Value>& items = list.edit();
  items.erase(items.begin() + static_cast<ptrdiff_t>(position));
  return item;
}

Value insert_item(const Arguments& a) {
  const int64_t index = to_int(a[1], Use::Index);
  const int64_t position = clamped_position(index, plain_length(a[0]));
  std::vector<Value>& items = a[0].as<List>().edit();
  items.insert(items.begin() + position, a[2]);
  return {};
}

Value remove_item(const Arguments& a) {
  const int64_t position = find_item(a[0], a[1], 0, plain_length(a[0]));
  if (position < 0) raise(Error::ValueError, "list.remove(x): x not in list");
  plain_delete_item(a[0], position);
  return {};
}

// Sorts a copy, so that a key or a comparison that changes the list harms nothing.
Value sort_list(const Arguments& a) {
  auto& list = a[0].as<List>();
  std::vector<Value> sorted = sort_values(collect(a[0]), a[1], truth(a[2]));
  const bool resized = list.size() != sorted.size();
  list.edit().swap(sorted);
  if (resized) raise(Error::ValueError, "list modified during sort");
  return {};
}

void install_list() {
  Class* type = classes.list;
  add_constructor(type, "list(cls, iterable=(), /)", [](const Arguments& a) {
    return draining_needs_frames(a[1]) ? tail_call_prelude("to_list", {a[1]}) : make_list(collect(a[1]));
  });
  add_method(type, "append(self, item, /)", [](const Arguments& a) {
    a[0].as<List>().append(a[1]);
    return Value();
  });
  add_method(type, "extend(self, iterable, /)", [](const Arguments& a) {
    if (draining_needs_frames(a[1])) return tail_call_prelude("extend_list", {a[0], a[1]});
    extend_list(a[0].as<List>(), a[1]);
    return Value();
  });
  add_method(type, "clear(self, /)", [](const Arguments& a) {
    std::vector<Value>().swap(a[0].as<List>().edit());
    return Value();
  });
  add_method(type, "reverse(self, /)", [](const Arguments& a) {
    std::vector<Value>& items = a[0].as<List>().edit();
    std::reverse(items.begin(), items.end());
    return Value();
  });
  add_method(type, "copy(self, /)", [](const Arguments& a) { return make_list(collect(a[0])); });
  add_method(type, "insert(self, index, item, /)", insert_item);
  add_method(type, "pop(self, index=-1, /)", pop_item);
  add_method(type, "remove(self, item, /)", remove_item);
  add_method(type, "sort(self, /, *, key=None, reverse=False)", sort_list);
  add_method(type, "__reversed__(self, /)", [](const Arguments& a) { return iterate_backwards(a[0]); });
}

Value new_range(const Arguments& a) {
  const int64_t first = to_int(a[1], Use::Range);
  if (a[2].is_unbound()) return make_range(0, first, 1);
  const int64_t stop = to_int(a[2], Use::Range);
  const int64_t step = to_int(a[3], Use::Range);
  if (step == 0) raise(Error::ValueError, "range() arg 3 must not be zero");
  return make_range(first, stop, step);
}

// A range's own iterator keeps its counter symbolic, so it serves wherever the reversed bounds fit in an int.
Value reverse_range(const Arguments& a) {
  const Progression range(a[0].as<Range>());
  int64_t stop = 0;
  int64_t step = 0;
  if (range.count == 0 || __builtin_sub_overflow(range.start, range.step, &stop) ||
      __builtin_sub_overflow(0, range.step, &step)) {
    return iterate_backwards(a[0]);
  }
  return iterate(make_range(range.at(range.count - 1), stop, step));
}

Value slice_indices(const Arguments& a) {
  const int64_t length = to_int(a[1], Use::Index);
  if (length < 0) raise(Error::ValueError, "length should not be negative");
  const SliceRange range = resolve_slice(a[0].as<Slice>(), length);
  return tuple_of({range.start, range.stop, range.step});
}

template <class Bounded>
void add_bounds(Class* type) {
  add_field(type, "start", Bounded::kStart);
  add_field(type, "stop", Bounded::kStop);
  add_field(type, "step", Bounded::kStep);
}

}  // namespace

void install_sequences() {
  for (Class* type : {classes.tuple, classes.list, classes.range}) {
    add_method(type, "index(self, item, start=0, stop=?, /)", index_of);
    add_method(type, "count(self, item, /)", count_of);
  }
  add_constructor(classes.tuple, "tuple(cls, iterable=(), /)", new_tuple);
  install_list();

  add_constructor(classes.range, "range(cls, start, stop=?, step=1, /)", new_range);
  add_method(classes.range, "__reversed__(self, /)", reverse_range);
  add_bounds<Range>(classes.range);

  add_constructor(classes.slice, "slice(cls, start, stop=?, step=None, /)",
                  [](const Arguments& a) { return a[2].is_unbound() ? make_slice({}, a[1], {}) : make_slice(a[1], a[2], a[3]); });
  add_method(classes.slice, "indices(self, length, /)", slice_indices);
  add_bounds<Slice>(classes.slice);
}

}  // namespace weft::lang::core
