// The builtins that make iterators: `iter`, `reversed`, `enumerate`, `zip`, `map` and `filter`.
#include <algorithm>

#include "lang/builtins/core/parts.h"
#include "lang/vm/prelude.h"

namespace weft::lang::core {
namespace {

// Iterators can wrap each other to any depth.
Value next_inner(const Value& iterator) {
  const RecursionGuard guard;
  return next(iterator);
}

// A StopIteration from a function that an iterator calls ends the iteration. Gives Unbound then.
Value call_or_end(const Value& function, std::span<const Value> arguments) {
  try {
    return call(function, CallArguments{arguments});
  } catch (const Raised& raised) {
    if (!raised.is(Error::StopIteration)) throw;
    return Value::unbound();
  }
}

Value iterate_each(const Value& iterables) {
  const Ref<Tuple> iterators = Tuple::of(iterables.as<Tuple>().items());
  for (Value& item : iterators->raw_items()) item = iterate(item);
  return iterators;
}

// Fills `row` from the iterators in turn, and gives the number that had an item.
size_t fill_row(const Tuple& iterators, Tuple& row) {
  for (size_t i = 0; i < iterators.size(); ++i) {
    Value item = next_inner(iterators[i]);
    if (item.is_unbound()) return i;
    row.raw_items()[i] = std::move(item);
  }
  return iterators.size();
}

bool any_advances_by_weft_code(const Value& iterators) {
  return std::ranges::any_of(iterators.as<Tuple>().items(), advances_by_weft_code);
}

bool may_be_weft_code(const Value& function) {
  return function.is_object() && !function.is<Native>() && !(function.is<Class>() && function.as<Class>().native);
}

template <class Derived>
using FixedAdapter = FixedRecord<Derived, Kind::Iterator, 2, Adapter>;

class Enumeration final : public FixedAdapter<Enumeration> {
 public:
  enum Field : uint32_t { kIterator, kCount };
  using FixedRecord::FixedRecord;

  Value next() override {
    Value item = next_inner(get(kIterator));
    return item.is_unbound() ? item : number(std::move(item));
  }

  bool runs_weft_code() override { return advances_by_weft_code(get(kIterator)); }
  Value begin_next(const Value& fallback) override {
    return tail_call_prelude("next_enumerated", {this, get(kIterator), fallback});
  }

  Value number(Value item) {
    const Ref<Tuple> pair = Tuple::with_size(2);
    pair->raw_items()[0] = get(kCount);
    pair->raw_items()[1] = std::move(item);
    set(kCount, number_binary(BinaryOperator::Add, (*pair)[0], 1));
    return pair;
  }
};

class Zip final : public FixedAdapter<Zip> {
 public:
  enum Field : uint32_t { kIterators, kStrict };
  using FixedRecord::FixedRecord;

  Value next() override {
    const Ref<Tuple> iterators = &get(kIterators).as<Tuple>();
    if (iterators->size() == 0) return Value::unbound();
    const Ref<Tuple> row = Tuple::with_size(iterators->size());
    const size_t filled = fill_row(*iterators, *row);
    if (filled == row->size()) return row;
    if (truth(get(kStrict))) check_all_ended(*iterators, filled);
    return Value::unbound();
  }

  bool runs_weft_code() override { return !truth(get(kStrict)) && any_advances_by_weft_code(get(kIterators)); }
  Value begin_next(const Value& fallback) override { return tail_call_prelude("next_zipped", {get(kIterators), fallback}); }

 private:
  static void check_all_ended(const Tuple& iterators, size_t first_ended) {
    const auto complain = [](size_t index, const char* how) {
      raise(Error::ValueError, "zip() argument {} is {} than argument{}{}", index + 1, how, index == 1 ? " " : "s 1-", index);
    };
    if (first_ended > 0) complain(first_ended, "shorter");
    for (size_t i = 1; i < iterators.size(); ++i) {
      if (!next_inner(iterators[i]).is_unbound()) complain(i, "longer");
    }
  }
};

class Mapping final : public FixedAdapter<Mapping> {
 public:
  enum Field : uint32_t { kFunction, kIterators };
  using FixedRecord::FixedRecord;

  Value next() override {
    const Ref<Tuple> iterators = &get(kIterators).as<Tuple>();
    const Ref<Tuple> row = Tuple::with_size(iterators->size());
    return fill_row(*iterators, *row) == row->size() ? call_or_end(get(kFunction), row->items()) : Value::unbound();
  }

  bool runs_weft_code() override { return may_be_weft_code(get(kFunction)) || any_advances_by_weft_code(get(kIterators)); }
  Value begin_next(const Value& fallback) override {
    return tail_call_prelude("next_mapped", {get(kFunction), get(kIterators), fallback});
  }
};

class Filter final : public FixedAdapter<Filter> {
 public:
  enum Field : uint32_t { kFunction, kIterator };
  using FixedRecord::FixedRecord;

  Value next() override {
    for (Value item = next_inner(get(kIterator)); !item.is_unbound(); item = next_inner(get(kIterator))) {
      const Value verdict = get(kFunction).is_none() ? item : call_or_end(get(kFunction), {&item, 1});
      if (verdict.is_unbound()) break;
      if (truth(verdict)) return item;
    }
    return Value::unbound();
  }

  bool runs_weft_code() override { return may_be_weft_code(get(kFunction)) || advances_by_weft_code(get(kIterator)); }
  Value begin_next(const Value& fallback) override {
    return tail_call_prelude("next_filtered", {get(kFunction), get(kIterator), fallback});
  }
};

// `iter(function, sentinel)`. It drops the function at the end.
class Polling final : public FixedIterator<Polling, 2> {
 public:
  enum Field : uint32_t { kFunction, kSentinel };
  using FixedRecord::FixedRecord;

  Value next() override {
    const Value function = get(kFunction);
    if (function.is_none()) return Value::unbound();
    Value item = call_or_end(function, {});
    if (!item.is_unbound() && !equal(get(kSentinel), item)) return item;
    set(kFunction, Value());
    return Value::unbound();
  }
};

Value reversed(const Arguments& a) {
  const Value method = find_special(a[0], special.reversed);
  if (!method.is_unbound() && !method.is_none()) return begin_call_special(method, {a[0]});
  if (method.is_none() || find_special(a[0], special.getitem).is_unbound()) {
    raise(Error::TypeError, "'{}' object is not reversible", type_name(a[0]));
  }
  return iterate_backwards(a[0]);
}

Class* add_iterator_builtin(Module& builtins, std::string_view signature, Value (*create)(Class* type, const Arguments& a)) {
  Class* type = define_iterator_class(std::string(signature.substr(0, signature.find('('))));
  add_constructor(type, std::string(signature), [type, create](const Arguments& a) { return create(type, a); });
  builtins.define(type->name, type);
  return type;
}

}  // namespace

void install_iteration(Module& builtins) {
  add_function(builtins, "iter(source, sentinel=?, /)",
               [polling = define_iterator_class("callable_iterator")](const Arguments& a) {
                 if (a[1].is_unbound()) return begin_iterate(a[0]);
                 if (!is_callable(a[0])) a.reject(0, "callable");
                 return make_record<Polling>(polling, a[0], a[1]);
               });
  add_function(builtins, "reversed(sequence, /)", reversed);
  Class* enumerate = add_iterator_builtin(builtins, "enumerate(cls, /, iterable, start=0)", [](Class* type, const Arguments& a) {
    return make_record<Enumeration>(type, iterate(a[1]), a[2].tag() == Tag::SymbolicInt ? a[2] : Value(to_int(a[2])));
  });
  add_method(enumerate, "_number(self, item, /)", [](const Arguments& a) { return a[0].as<Enumeration>().number(a[1]); });
  add_iterator_builtin(builtins, "zip(cls, /, *iterables, strict=False)",
                       [](Class* type, const Arguments& a) { return make_record<Zip>(type, iterate_each(a[1]), truth(a[2])); });
  add_iterator_builtin(builtins, "map(cls, function, /, *iterables)", [](Class* type, const Arguments& a) {
    if (a[2].as<Tuple>().size() == 0) raise(Error::TypeError, "map() must have at least two arguments.");
    return make_record<Mapping>(type, a[1], iterate_each(a[2]));
  });
  add_iterator_builtin(builtins, "filter(cls, function, iterable, /)",
                       [](Class* type, const Arguments& a) { return make_record<Filter>(type, a[1], iterate(a[2])); });
}

}  // namespace weft::lang::core
