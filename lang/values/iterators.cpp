// Iteration: the protocol, and the iterators of the builtin containers.
#include "lang/values/iterators.h"

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/vm/safe_points.h"

namespace weft::lang {
namespace {

struct IteratorClasses {
  Class *list, *tuple, *str, *bytes, *range, *set, *by_index, *backwards;
  std::array<Class*, 3> dict, reversed_dict;  // by DictPart
};

constinit IteratorClasses iterator_classes{};

size_t to_position(const Value& field) {
  return static_cast<size_t>(field.is_int() ? field.as_int() : to_int(field, Use::Index));
}

// Walks a source by position. It lets go of the source at the end, so that it stays ended if the source grows.
// `Derived::take` gives the item at a position, or Unbound, and may move the position further.
template <class Derived, uint32_t kFieldCount = 2>
class PositionIterator : public FixedIterator<Derived, kFieldCount> {
 public:
  enum Field : uint32_t { kSource, kPosition };
  explicit PositionIterator(Class* type) : FixedIterator<Derived, kFieldCount>(type) {}

  Value next() final {
    const Value& source = this->get(kSource);
    if (source.is_none()) return Value::unbound();
    if (this->get(kPosition).is_symbolic() && source.object()->watched()) [[unlikely]] {
      if (Value item = next_anywhere(source); !item.is_unbound()) return item;
    }
    size_t position = to_position(this->get(kPosition));
    Value item = static_cast<Derived*>(this)->take(source, position);
    if (item.is_unbound()) {
      this->set(kSource, Value());
    } else {
      this->set(kPosition, position + 1);
    }
    return item;
  }

  // The item at a symbolic position, without making the trace depend on it. Unbound at the end, and where that cannot be done.
  static Value take_anywhere(const Value& /*source*/, const Value& /*position*/) { return Value::unbound(); }

 private:
  // So a loop that breaks in every turn reuses its graphs.
  [[gnu::noinline]] Value next_anywhere(const Value& source) {
    const Value position = this->get(kPosition);
    Value item = static_cast<Derived*>(this)->take_anywhere(source, position);
    if (!item.is_unbound()) this->set(kPosition, binary(BinaryOperator::Add, position, 1));
    return item;
  }
};

Value read_at(const Value& source, size_t size, const Value& position, bool wants_key) {
  const bool is_inside = truth(compare(Comparison::Less, position, size));
  return is_inside ? active_recorder->read_at(*source.object(), position, wants_key) : Value::unbound();
}

class ListIterator final : public PositionIterator<ListIterator> {
 public:
  using PositionIterator::PositionIterator;

  static Value take(const Value& source, size_t position) {
    auto& list = source.as<List>();
    return position < list.size() ? list.at(position) : Value::unbound();
  }

  static Value take_anywhere(const Value& source, const Value& position) {
    return read_at(source, source.as<List>().size(), position, false);
  }
};

class TupleIterator final : public PositionIterator<TupleIterator> {
 public:
  using PositionIterator::PositionIterator;

  static Value take(const Value& source, size_t position) {
    const auto& tuple = source.as<Tuple>();
    return position < tuple.size() ? tuple[position] : Value::unbound();
  }
};

// Its position counts bytes.
class StrIterator final : public PositionIterator<StrIterator> {
 public:
  using PositionIterator::PositionIterator;

  static Value take(const Value& source, size_t& position) {
    const std::string_view text = source.as<Str>().text();
    if (position >= text.size()) return Value::unbound();
    const size_t start = position;
    while (position + 1 < text.size() && (static_cast<unsigned char>(text[position + 1]) & 0xC0) == 0x80) ++position;
    return make_str(text.substr(start, position + 1 - start));
  }
};

class BytesIterator final : public PositionIterator<BytesIterator> {
 public:
  using PositionIterator::PositionIterator;

  static Value take(const Value& source, size_t position) {
    const std::string& data = source.as<Bytes>().data();
    return position < data.size() ? Value(static_cast<unsigned char>(data[position])) : Value::unbound();
  }
};

Value item_or_end(const Value& sequence, size_t position) {
  try {
    return get_item(Value(sequence), position);
  } catch (const Raised& raised) {
    if (!raised.is(Error::IndexError) && !raised.is(Error::StopIteration)) throw;
    return Value::unbound();
  }
}

// For an object that has only `__getitem__`.
class IndexIterator final : public PositionIterator<IndexIterator> {
 public:
  using PositionIterator::PositionIterator;

  static Value take(const Value& source, size_t position) { return item_or_end(source, position); }
};

class BackwardIterator final : public PositionIterator<BackwardIterator, 3> {
 public:
  static constexpr uint32_t kLength = 2;
  using PositionIterator::PositionIterator;

  Value take(const Value& source, size_t position) {
    const size_t length = to_position(get(kLength));
    return position < length ? item_or_end(source, length - 1 - position) : Value::unbound();
  }

  Value take_anywhere(const Value& source, const Value& position) {
    const size_t length = to_position(get(kLength));
    if (!source.is<List>() || !truth(compare(Comparison::Less, position, length))) return Value::unbound();
    return read_at(source, source.as<List>().size(), binary(BinaryOperator::Subtract, length - 1, position), false);
  }
};

// Its position counts live entries. Its class says which part it gives, and in which direction.
class DictIterator final : public PositionIterator<DictIterator, 3> {
 public:
  static constexpr uint32_t kLength = 2;
  using PositionIterator::PositionIterator;

  Value take(const Value& source, size_t position) {
    const std::span<const Dict::Entry> entries = source.as<Dict>().entries();
    if (entries.size() != to_position(get(kLength))) {
      raise(Error::RuntimeError, "{} changed size during iteration", source.is<Set>() ? "Set" : "dictionary");
    }
    if (position >= entries.size()) return Value::unbound();
    const Dict::Entry& entry = entries[goes_backwards() ? entries.size() - 1 - position : position];
    if (gives(DictPart::Items)) return tuple_of({entry.key, entry.value});
    return gives(DictPart::Values) ? entry.value : entry.key;
  }

  Value take_anywhere(const Value& source, const Value& position) {
    const size_t size = source.as<Dict>().size();
    if (goes_backwards() || size != to_position(get(kLength))) return Value::unbound();
    Value first = read_at(source, size, position, !gives(DictPart::Values));
    return gives(DictPart::Items) && !first.is_unbound() ? tuple_of({first, read_at(source, size, position, false)}) : first;
  }

 private:
  bool goes_backwards() const {
    const std::array<Class*, 3>& reversed = iterator_classes.reversed_dict;
    return type() == reversed[0] || type() == reversed[1] || type() == reversed[2];
  }

  bool gives(DictPart part) const {
    const auto index = static_cast<size_t>(part);
    return type() == iterator_classes.dict[index] || type() == iterator_classes.reversed_dict[index];
  }
};

class RangeIterator final : public FixedIterator<RangeIterator, 3> {
 public:
  enum Field : uint32_t { kCurrent, kStop, kStep };
  using FixedRecord::FixedRecord;

  Value next() override {
    const Value& current = get(kCurrent);
    const Value& stop = get(kStop);
    const Value& step = get(kStep);
    if (!current.is_int() || !stop.is_int() || !step.is_int()) [[unlikely]] {
      return next_symbolic();
    }
    const int64_t number = current.as_int();
    if (step.as_int() > 0 ? number >= stop.as_int() : number <= stop.as_int()) return Value::unbound();
    int64_t following = 0;
    set(kCurrent, __builtin_add_overflow(number, step.as_int(), &following) ? stop.as_int() : following);
    return number;
  }

 private:
  // The counter stays symbolic, so that a loop which breaks in every turn reuses its graphs.
  [[gnu::noinline]] Value next_symbolic() {
    Value current = get(kCurrent);
    const int64_t step = to_int(get(kStep), Use::Range);
    if (!truth(compare(step > 0 ? Comparison::Less : Comparison::Greater, current, get(kStop)))) return Value::unbound();
    set(kCurrent, binary(BinaryOperator::Add, current, step));
    return current;
  }
};

[[noreturn]] void raise_not_iterable(const Value& value) {
  raise(Error::TypeError, "'{}' object is not iterable", type_name(value));
}

bool is_native_iterator(const Value& value) {
  return value.is<Iterator>() || (value.is_object() && value.object()->kind() == Kind::Generator);
}

[[gnu::noinline]] Value next_by_method(const Value& iterator) {
  const Value method = find_special(iterator, special.next);
  if (method.is_unbound()) raise(Error::TypeError, "'{}' object is not an iterator", type_name(iterator));
  try {
    return call_special(method, {iterator});
  } catch (const Raised& raised) {
    if (!raised.is(Error::StopIteration)) throw;
    return Value::unbound();
  }
}

}  // namespace

void define_iterator_methods(Class& type) {
  define_method(type, "__iter__(self, /)", [](const Arguments& a) { return a[0]; });
  define_method(type, "__next__(self, /)", [](const Arguments& a) {
    Value item = a[0].as<Iterator>().next();
    if (item.is_unbound()) throw Raised{make_exception(error_class(Error::StopIteration), {})};
    return item;
  });
}

Class* define_iterator_class(std::string name) {
  Class* type = define_sealed_class(std::move(name));
  define_iterator_methods(*type);
  return type;
}

void create_iterator_classes() {
  const auto define = define_iterator_class;
  iterator_classes = {
      .list = define("list_iterator"),
      .tuple = define("tuple_iterator"),
      .str = define("str_iterator"),
      .bytes = define("bytes_iterator"),
      .range = define("range_iterator"),
      .set = define("set_iterator"),
      .by_index = define("iterator"),
      .backwards = define("reversed"),
      .dict = {define("dict_keyiterator"), define("dict_valueiterator"), define("dict_itemiterator")},
      .reversed_dict = {define("dict_reversekeyiterator"), define("dict_reversevalueiterator"),
                        define("dict_reverseitemiterator")},
  };
}

Value iterate_dict(Dict& dict, DictPart part, bool backwards) {
  Class* type = (backwards ? iterator_classes.reversed_dict : iterator_classes.dict)[static_cast<size_t>(part)];
  return make_record<DictIterator>(dict.kind() == Kind::Set ? iterator_classes.set : type, &dict, 0, dict.entries().size());
}

Value plain_iterate(const Value& container) {
  if (!container.is_object()) raise_not_iterable(container);
  switch (container.object()->kind()) {
    case Kind::List:
      return make_record<ListIterator>(iterator_classes.list, container, 0);
    case Kind::Tuple:
      // After a break, a trace would take in the whole of a tuple, but of a list only the items that it reads.
      if (active_recorder != nullptr) {
        const std::span<const Value> items = container.as<Tuple>().items();
        return plain_iterate(make_list({items.begin(), items.end()}));
      }
      return make_record<TupleIterator>(iterator_classes.tuple, container, 0);
    case Kind::Str:
      return make_record<StrIterator>(iterator_classes.str, container, 0);
    case Kind::Bytes:
      return make_record<BytesIterator>(iterator_classes.bytes, container, 0);
    case Kind::Dict:
    case Kind::Set:
      return iterate_dict(container.as<Dict>(), DictPart::Keys, false);
    case Kind::Range: {
      auto& range = container.as<Range>();
      return make_record<RangeIterator>(iterator_classes.range, range.get(Range::kStart), range.get(Range::kStop),
                                        range.get(Range::kStep));
    }
    default:
      raise_not_iterable(container);
  }
}

Value iterate_backwards(const Value& sequence) {
  return make_record<BackwardIterator>(iterator_classes.backwards, sequence, 0, length(sequence));
}

Value iterate(const Value& iterable) {
  if (is_plain(iterable)) return plain_iterate(iterable);
  if (is_native_iterator(iterable)) return iterable;
  const Value method = find_special(iterable, special.iter);
  if (method.is_unbound() && type_of(iterable)->lookup(special.getitem) != nullptr) {
    return make_record<IndexIterator>(iterator_classes.by_index, iterable, 0);
  }
  if (method.is_unbound() || method.is_none()) raise_not_iterable(iterable);
  Value iterator = call_special(method, {iterable});
  if (!is_native_iterator(iterator) && type_of(iterator)->lookup(special.next) == nullptr) {
    raise(Error::TypeError, "iter() returned non-iterator of type '{}'", type_name(iterator));
  }
  return iterator;
}

Value next(const Value& iterator) {
  // A native that drains a long iterator passes no other safe point.
  if (needs_attention.load(std::memory_order_relaxed)) check_interrupt();
  if (iterator.is<Iterator>()) return iterator.as<Iterator>().next();
  return is_native_iterator(iterator) ? resume_generator(iterator) : next_by_method(iterator);
}

std::vector<Value> collect(const Value& iterable) {
  if (iterable.is<List>() || has_exact_type(iterable, classes.tuple)) {
    const std::span<const Value> items = iterable.is<List>() ? iterable.as<List>().items() : iterable.as<Tuple>().items();
    return {items.begin(), items.end()};
  }
  const Value iterator = iterate(iterable);
  std::vector<Value> items;
  // This also makes a range that cannot fit fail at once.
  if (is_plain(iterable)) items.reserve(static_cast<size_t>(plain_length(iterable)));
  for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) items.push_back(std::move(item));
  return items;
}

}  // namespace weft::lang
