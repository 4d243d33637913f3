// Length, membership, and reading, writing and deleting items.
#include <algorithm>
#include <limits>

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"

namespace weft::lang {
namespace {

Kind kind_of(const Value& value) { return value.is_object() ? value.object()->kind() : Kind::Opaque; }

size_t position_in(const SliceRange& range, int64_t turn) { return static_cast<size_t>(range.start + turn * range.step); }

// `__index__` may run code that resizes a list, so a key becomes plain numbers before any length is read.
Value settled_key(const Value& container, const Value& key) {
  if (key.is_int()) return key;
  if (is_index(key)) return to_int(key, Use::Index);
  if (!key.is<Slice>())
    raise(Error::TypeError, "{} indices must be integers or slices, not {}", type_name(container), type_name(key));
  auto& slice = key.as<Slice>();
  const auto is_open = [&](uint32_t field) { return slice.get(field).is_object(); };
  if (!is_open(Slice::kStart) && !is_open(Slice::kStop) && !is_open(Slice::kStep)) return key;
  const auto settle = [&](uint32_t field) {
    return is_index(slice.get(field)) ? Value(to_int(slice.get(field), Use::Index)) : slice.get(field);
  };
  return make_slice(settle(Slice::kStart), settle(Slice::kStop), settle(Slice::kStep));
}

std::string_view code_points(const Str& text, size_t first, size_t count) {
  const size_t start = text.byte_offset(first);
  return std::string_view(text.text()).substr(start, text.byte_offset(first + count) - start);
}

Value slice_str(const Str& text, const SliceRange& range) {
  if (range.step == 1) return make_str(code_points(text, static_cast<size_t>(range.start), static_cast<size_t>(range.count)));
  std::string picked;
  for (int64_t i = 0; i < range.count; ++i) picked += code_points(text, position_in(range, i), 1);
  return make_str(picked);
}

Value slice_bytes(const std::string& data, const SliceRange& range) {
  if (range.step == 1) return make_bytes(data.substr(static_cast<size_t>(range.start), static_cast<size_t>(range.count)));
  std::string picked;
  for (int64_t i = 0; i < range.count; ++i) picked += data[position_in(range, i)];
  return make_bytes(std::move(picked));
}

Value slice_tuple(const Tuple& tuple, const SliceRange& range) {
  const Ref<Tuple> picked = Tuple::with_size(static_cast<size_t>(range.count));
  for (int64_t i = 0; i < range.count; ++i) picked->raw_items()[static_cast<size_t>(i)] = tuple[position_in(range, i)];
  return picked;
}

Value slice_list(List& list, const SliceRange& range) {
  std::vector<Value> picked;
  picked.reserve(static_cast<size_t>(range.count));
  for (int64_t i = 0; i < range.count; ++i) picked.push_back(list.at(position_in(range, i)));
  return make_list(std::move(picked));
}

Value slice_range(const Progression& whole, const SliceRange& range) {
  const auto scaled = [&](int64_t offset, int64_t position) {
    const __int128_t number = offset + static_cast<__int128_t>(position) * whole.step;
    if (number != static_cast<int64_t>(number)) raise_integer_overflow();
    return static_cast<int64_t>(number);
  };
  return make_range(scaled(whole.start, range.start), scaled(whole.start, range.stop), scaled(0, range.step));
}

Value get_slice(const Value& sequence, Slice& slice) {
  const SliceRange range = resolve_slice(slice, plain_length(sequence));
  if (sequence.is<List>()) return slice_list(sequence.as<List>(), range);
  if (sequence.is<Tuple>()) return slice_tuple(sequence.as<Tuple>(), range);
  if (sequence.is<Str>()) return slice_str(sequence.as<Str>(), range);
  if (sequence.is<Bytes>()) return slice_bytes(sequence.as<Bytes>().data(), range);
  return slice_range(Progression(sequence.as<Range>()), range);
}

Value get_element(const Value& sequence, const Value& index) {
  switch (sequence.object()->kind()) {
    case Kind::List:
      return sequence.as<List>().at(resolve_index(index, sequence.as<List>().size(), "list"));
    case Kind::Tuple:
      return sequence.as<Tuple>()[resolve_index(index, sequence.as<Tuple>().size(), "tuple")];
    case Kind::Str:
      return make_str(code_points(sequence.as<Str>(), resolve_index(index, sequence.as<Str>().length(), "string"), 1));
    case Kind::Bytes: {
      const std::string& data = sequence.as<Bytes>().data();
      return static_cast<unsigned char>(data[resolve_index(index, data.size(), "bytes")]);
    }
    default: {
      const Progression range(sequence.as<Range>());
      return range.at(resolve_index(index, range.count, "range object"));
    }
  }
}

Value begin_get_entry(const Value& dict, const Value& key) {
  if (const Value* value = dict.as<Dict>().find(key)) return *value;
  const Value missing = find_special(dict, special.missing);
  if (missing.is_unbound()) raise_key_error(key);
  return begin_call_special(missing, {dict, key});
}

// Annotations such as `list[int]` also turn up where they are evaluated. The class stands for them.
Value subscript_class(const Value& container, const Value& key) {
  auto& type = container.as<Class>();
  if (const Value* hook = type.lookup(special.class_getitem)) {
    return hook->is<Native>() || has_exact_type(*hook, classes.class_method)
               ? tail_call(complete(begin_bind(*hook, nullptr, &type)), {key})
               : tail_call(*hook, {container, key});
  }
  for (const Class* generic : {classes.list, classes.tuple, classes.dict, classes.set, classes.frozenset, classes.type}) {
    if (type.derives_from(generic)) return container;
  }
  raise(Error::TypeError, "type '{}' is not subscriptable", type.name);
}

void assign_slice(List& list, Slice& slice, const Value& source) {
  std::vector<Value> incoming = collect(source);
  const SliceRange range = resolve_slice(slice, static_cast<int64_t>(list.size()));
  if (range.step != 1 && incoming.size() != static_cast<size_t>(range.count)) {
    raise(Error::ValueError, "attempt to assign sequence of size {} to extended slice of size {}", incoming.size(), range.count);
  }
  std::vector<Value>& items = list.edit();
  const auto given = static_cast<int64_t>(incoming.size());
  // What is replaced ends up in `incoming`, and is released only when the list is whole again.
  for (int64_t i = 0; i < std::min(given, range.count); ++i)
    std::swap(items[position_in(range, i)], incoming[static_cast<size_t>(i)]);
  if (given == range.count) return;
  const auto start = items.begin() + range.start;
  if (given > range.count) {
    items.insert(start + range.count, incoming.begin() + range.count, incoming.end());
  } else {
    incoming.insert(incoming.end(), start + given, start + range.count);
    items.erase(start + given, start + range.count);
  }
}

void delete_positions(List& list, const SliceRange& range) {
  if (range.count == 0) return;
  std::vector<Value>& items = list.edit();
  std::vector<Value> removed;
  for (int64_t i = 0; i < range.count; ++i) removed.push_back(std::exchange(items[position_in(range, i)], Value::unbound()));
  const auto first = items.begin() + static_cast<ptrdiff_t>(std::min(position_in(range, 0), position_in(range, range.count - 1)));
  items.erase(std::remove_if(first, items.end(), [](const Value& item) { return item.is_unbound(); }), items.end());
}

bool bytes_contain(const std::string& data, const Value& item) {
  if (item.is<Bytes>()) return data.find(item.as<Bytes>().data()) != std::string::npos;
  if (!is_index(item)) raise(Error::TypeError, "a bytes-like object is required, not '{}'", type_name(item));
  const int64_t byte = to_int(item);
  if (byte < 0 || byte > 255) raise(Error::ValueError, "byte must be in range(0, 256)");
  return data.find(static_cast<char>(byte)) != std::string::npos;
}

bool range_contains(const Progression& range, int64_t number) {
  const __int128_t distance = static_cast<__int128_t>(number) - range.start;
  return distance % range.step == 0 && distance / range.step >= 0 && distance / range.step < range.count;
}

bool list_contains(List& list, const Value& item) {
  for (size_t i = 0; i < list.size(); ++i) {
    if (equal(Value(list.at(i)), item)) return true;
  }
  return false;
}

[[noreturn]] void raise_no_length(const Value& value) {
  raise(Error::TypeError, "object of type '{}' has no len()", type_name(value));
}

[[noreturn]] void raise_lacking(const Value& value, const char* complaint) {
  raise(Error::TypeError, "'{}' object {}", type_name(value), complaint);
}

constexpr const char* kNotSubscriptable = "is not subscriptable";
constexpr const char* kNoAssignment = "does not support item assignment";
constexpr const char* kNoDeletion = "doesn't support item deletion";

Value required_special(const Value& container, Str* name, const char* complaint) {
  Value method = find_special(container, name);
  if (method.is_unbound() || method.is_none()) raise_lacking(container, complaint);
  return method;
}

bool is_watched_list(const Value& value) { return active_recorder != nullptr && value.is<List>() && value.object()->watched(); }

// So that a trace which reads the end of a growing list need not depend on its length. Unbound where that cannot be done.
Value item_from_end(const Value& list, const Value& index) {
  const Value position = binary(BinaryOperator::Add, length_value(list), index);
  const bool is_inside = position.is_symbolic() && truth(compare(Comparison::GreaterEqual, position, 0));
  return is_inside ? active_recorder->read_at(*list.object(), position, false) : Value::unbound();
}

}  // namespace

Progression::Progression(Range& range)
    : start(to_int(range.get(Range::kStart), Use::Range)),
      stop(to_int(range.get(Range::kStop), Use::Range)),
      step(to_int(range.get(Range::kStep), Use::Range)),
      count(0) {
  if (step > 0 ? start >= stop : start <= stop) return;
  const uint64_t distance = static_cast<uint64_t>(std::max(start, stop)) - static_cast<uint64_t>(std::min(start, stop));
  count = (distance - 1) / (step > 0 ? static_cast<uint64_t>(step) : 0 - static_cast<uint64_t>(step)) + 1;
}

int64_t Progression::length() const {
  if (count > static_cast<uint64_t>(std::numeric_limits<int64_t>::max())) raise_integer_overflow();
  return static_cast<int64_t>(count);
}

int64_t Progression::at(uint64_t position) const {
  return static_cast<int64_t>(static_cast<uint64_t>(start) + position * static_cast<uint64_t>(step));
}

Value make_range(int64_t start, int64_t stop, int64_t step) {
  const Ref<Range> range = make<Range>(classes.range);
  range->raw_fields()[Range::kStart] = start;
  range->raw_fields()[Range::kStop] = stop;
  range->raw_fields()[Range::kStep] = step;
  return range;
}

int64_t plain_length(const Value& container) {
  switch (kind_of(container)) {
    case Kind::Str:
      return static_cast<int64_t>(container.as<Str>().length());
    case Kind::Bytes:
      return static_cast<int64_t>(container.as<Bytes>().data().size());
    case Kind::Tuple:
      return static_cast<int64_t>(container.as<Tuple>().size());
    case Kind::List:
      return static_cast<int64_t>(container.as<List>().size());
    case Kind::Dict:
    case Kind::Set:
      return static_cast<int64_t>(container.as<Dict>().size());
    case Kind::Range:
      return Progression(container.as<Range>()).length();
    default:
      raise_no_length(container);
  }
}

Value length_value(const Value& container) {
  if (is_watched_list(container)) return active_recorder->apply("len", {&container, 1});
  if (is_plain(container)) return plain_length(container);
  const Value method = find_special(container, special.len);
  if (method.is_unbound()) raise_no_length(container);
  Value result = call_special(method, {container});
  if (result.tag() == Tag::SymbolicInt) return result;
  const int64_t count = to_int(result);
  if (count < 0) raise(Error::ValueError, "__len__() should return >= 0");
  return count;
}

int64_t length(const Value& container) { return is_plain(container) ? plain_length(container) : to_int(length_value(container)); }

bool contains_by_iteration(const Value& iterable, const Value& item) {
  Class* type = type_of(iterable);
  if (!iterable.is<Iterator>() && type != classes.generator && type->lookup(special.iter) == nullptr &&
      type->lookup(special.getitem) == nullptr) {
    raise(Error::TypeError, "argument of type '{}' is not iterable", type->name);
  }
  const Value iterator = iterate(iterable);
  for (Value candidate = next(iterator); !candidate.is_unbound(); candidate = next(iterator)) {
    if (equal(candidate, item)) return true;
  }
  return false;
}

bool plain_contains(const Value& container, const Value& item) {
  switch (kind_of(container)) {
    case Kind::Str:
      if (!item.is<Str>()) raise(Error::TypeError, "'in <string>' requires string as left operand, not {}", type_name(item));
      return container.as<Str>().text().find(item.as<Str>().text()) != std::string::npos;
    case Kind::Bytes:
      return bytes_contain(container.as<Bytes>().data(), item);
    case Kind::Tuple: {
      const std::span<const Value> items = container.as<Tuple>().items();
      return std::any_of(items.begin(), items.end(), [&](const Value& candidate) { return equal(candidate, item); });
    }
    case Kind::List:
      return list_contains(container.as<List>(), item);
    case Kind::Set:
      if (has_exact_type(item, classes.set)) return plain_contains(container, make_set(item, classes.frozenset));
      [[fallthrough]];
    case Kind::Dict:
      return container.as<Dict>().find(item) != nullptr;
    case Kind::Range:
      if (is_integral(item)) return range_contains(Progression(container.as<Range>()), to_int(item, Use::Branch));
      [[fallthrough]];
    default:
      return contains_by_iteration(container, item);
  }
}

bool contains(const Value& container, const Value& item) {
  if (is_plain(container)) return plain_contains(container, item);
  const Value method = find_special(container, special.contains);
  return method.is_unbound() ? contains_by_iteration(container, item) : truth(call_special(method, {container, item}));
}

Value begin_plain_get_item(const Value& container, const Value& key) {
  const Kind kind = kind_of(container);
  if (kind == Kind::Dict) return begin_get_entry(container, key);
  if (kind > Kind::List && kind != Kind::Range) raise_lacking(container, kNotSubscriptable);
  if (is_watched_list(container) && key.is_int() && key.as_int() < 0) [[unlikely]] {
    if (Value item = item_from_end(container, key); !item.is_unbound()) return item;
  }
  if (key.is_int()) return get_element(container, key);
  const Value settled = settled_key(container, key);
  return settled.is_int() ? get_element(container, settled) : get_slice(container, settled.as<Slice>());
}

Value begin_get_item(const Value& container, const Value& key) {
  if (is_plain(container)) return begin_plain_get_item(container, key);
  if (container.is<Class>()) return subscript_class(container, key);
  return begin_call_special(required_special(container, special.getitem, kNotSubscriptable), {container, key});
}

Value get_item(const Value& container, const Value& key) { return complete(begin_get_item(container, key)); }

void plain_set_item(const Value& container, const Value& key, const Value& value) {
  if (container.is<Dict>()) {
    container.as<Dict>().set(key, value);
    return;
  }
  if (!container.is<List>()) raise_lacking(container, kNoAssignment);
  auto& list = container.as<List>();
  const Value settled = settled_key(container, key);
  if (settled.is_int()) {
    const size_t position = resolve_index(settled, list.size(), "list assignment");
    list.edit()[position] = value;
  } else {
    assign_slice(list, settled.as<Slice>(), value);
  }
}

Value begin_set_item(const Value& container, const Value& key, const Value& value) {
  if (!is_plain(container))
    return begin_call_special(required_special(container, special.setitem, kNoAssignment), {container, key, value});
  plain_set_item(container, key, value);
  return {};
}

void set_item(const Value& container, const Value& key, const Value& value) { complete(begin_set_item(container, key, value)); }

void plain_delete_item(const Value& container, const Value& key) {
  if (container.is<Dict>()) {
    if (!container.as<Dict>().erase(key)) raise_key_error(key);
    return;
  }
  if (!container.is<List>()) raise_lacking(container, kNoDeletion);
  auto& list = container.as<List>();
  const Value settled = settled_key(container, key);
  if (settled.is_int()) {
    const auto position = static_cast<int64_t>(resolve_index(settled, list.size(), "list assignment"));
    delete_positions(list, {position, position + 1, 1, 1});
  } else {
    delete_positions(list, resolve_slice(settled.as<Slice>(), static_cast<int64_t>(list.size())));
  }
}

void delete_item(const Value& container, const Value& key) {
  if (is_plain(container)) {
    plain_delete_item(container, key);
  } else {
    call_special(required_special(container, special.delitem, kNoDeletion), {container, key});
  }
}

}  // namespace weft::lang
