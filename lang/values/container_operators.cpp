// The operators of strings, sequences, dicts and sets: joining, repeating, merging and comparing.
#include <algorithm>

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"

namespace weft::lang {
namespace {

bool same_kind(const Value& left, const Value& right) {
  return left.is_object() && right.is_object() && left.object()->kind() == right.object()->kind();
}

bool is_set_operator(BinaryOperator op) { return op == BinaryOperator::Subtract || op >= BinaryOperator::And; }

// `Result` is a string or a vector, and each part is a view of the same elements.
template <class Result, class Part>
Result joined(const Part& left, const Part& right) {
  Result result;
  result.reserve(left.size() + right.size());
  result.insert(result.end(), left.begin(), left.end());
  result.insert(result.end(), right.begin(), right.end());
  return result;
}

template <class Result, class Part>
Result repeated(const Part& part, int64_t count) {
  Result result;
  if (count <= 0 || part.empty()) return result;
  size_t total = 0;
  if (__builtin_mul_overflow(part.size(), static_cast<size_t>(count), &total)) throw std::bad_alloc();
  if (part.size() == 1) return Result(total, part[0]);
  result.reserve(total);
  for (int64_t i = 0; i < count; ++i) result.insert(result.end(), part.begin(), part.end());
  return result;
}

Value join_texts(const Value& left, const Value& right) { return make<Str>(left.as<Str>().text() + right.as<Str>().text()); }
Value join_operands(std::span<const Value> operands) { return join_texts(operands[0], operands[1]); }

Value concatenate(const Value& left, const Value& right) {
  using Items = std::vector<Value>;
  switch (left.object()->kind()) {
    case Kind::Str:
      return active_recorder == nullptr ? join_texts(left, right) : make_text(join_operands, std::array{left, right});
    case Kind::Bytes:
      return make_bytes(left.as<Bytes>().data() + right.as<Bytes>().data());
    case Kind::Tuple:
      return Tuple::of(joined<Items>(left.as<Tuple>().items(), right.as<Tuple>().items()));
    case Kind::List:
      return make_list(joined<Items>(left.as<List>().items(), right.as<List>().items()));
    default:
      return Value::not_implemented();
  }
}

Value repeat(const Value& sequence, const Value& times) {
  using Items = std::vector<Value>;
  if (!sequence.is_object() || sequence.object()->kind() > Kind::List) return Value::not_implemented();
  const int64_t count = to_int(times, Use::Range);
  if (sequence.is<Str>()) return make<Str>(repeated<std::string>(sequence.as<Str>().text(), count));
  if (sequence.is<Bytes>()) return make_bytes(repeated<std::string>(sequence.as<Bytes>().data(), count));
  if (sequence.is<Tuple>()) return Tuple::of(repeated<Items>(sequence.as<Tuple>().items(), count));
  return make_list(repeated<Items>(sequence.as<List>().items(), count));
}

Value compare_tuples(Comparison op, const Tuple& left, const Tuple& right) {
  const RecursionGuard guard;
  const size_t shared = std::min(left.size(), right.size());
  for (size_t i = 0; i < shared; ++i) {
    if (equal(left[i], right[i])) continue;
    return op <= Comparison::NotEqual ? Value(op == Comparison::NotEqual) : compare(op, left[i], right[i]);
  }
  return compare_ordered(op, left.size(), right.size());
}

// Comparing items may run code that changes either list, so each is copied out and the sizes are read anew.
Value compare_lists(Comparison op, List& left, List& right) {
  if (op <= Comparison::NotEqual && left.size() != right.size()) return op == Comparison::NotEqual;
  const RecursionGuard guard;
  for (size_t i = 0; i < left.size() && i < right.size(); ++i) {
    const Value first = left.at(i);
    const Value second = right.at(i);
    if (equal(first, second)) continue;
    return op <= Comparison::NotEqual ? Value(op == Comparison::NotEqual) : compare(op, first, second);
  }
  return compare_ordered(op, left.size(), right.size());
}

bool equal_dicts(Dict& left, Dict& right) {
  if (left.size() != right.size()) return false;
  const RecursionGuard guard;
  for (size_t i = 0; i < left.entries().size(); ++i) {
    const Dict::Entry entry = left.entries()[i];
    const Value* other = right.find(entry.key);
    if (other == nullptr || !equal(entry.value, Value(*other))) return false;
  }
  return true;
}

bool compare_sets(Comparison op, Set& left, Set& right) {
  if (op == Comparison::NotEqual) return !compare_sets(Comparison::Equal, left, right);
  if (!compare_ordered(op, left.size(), right.size())) return false;
  return op >= Comparison::Greater ? is_subset(right, left) : is_subset(left, right);
}

bool equal_ranges(const Progression& left, const Progression& right) {
  return left.count == right.count &&
         (left.count == 0 || (left.start == right.start && (left.count == 1 || left.step == right.step)));
}

Value bounds_of(Slice& slice) { return tuple_of({slice.get(Slice::kStart), slice.get(Slice::kStop), slice.get(Slice::kStep)}); }

void update_from_mapping(Dict& dict, const Value& source, const Value& keys_method) {
  for (const Value& key : collect(call(keys_method, {}))) dict.set(key, get_item(source, key));
}

void update_from_pairs(Dict& dict, const Value& source) {
  const Value iterator = iterate(source);
  size_t position = 0;
  for (Value item = next(iterator); !item.is_unbound(); item = next(iterator), ++position) {
    const Ref<Tuple> pair = has_exact_type(item, classes.tuple) ? &item.as<Tuple>() : Tuple::of(collect(item));
    if (pair->size() != 2) {
      raise(Error::ValueError, "dictionary update sequence element #{} has length {}; 2 is required", position, pair->size());
    }
    dict.set((*pair)[0], (*pair)[1]);
  }
}

}  // namespace

Value plain_binary(BinaryOperator op, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return number_binary(op, left, right);
  if (op == BinaryOperator::Multiply && is_integral(right)) return repeat(left, right);
  if (op == BinaryOperator::Multiply && is_integral(left)) return repeat(right, left);
  if (!same_kind(left, right)) return Value::not_implemented();
  if (op == BinaryOperator::Add) return concatenate(left, right);
  if (left.is<Set>() && is_set_operator(op)) {
    const Ref<Set> result = make_set(left, left.object()->type());
    update_set(op, *result, right);
    return result;
  }
  if (!left.is<Dict>() || op != BinaryOperator::Or) return Value::not_implemented();
  const Ref<Dict> merged = make<Dict>();
  copy_entries(*merged, left.as<Dict>());
  update_dict(*merged, right);
  return merged;
}

Value plain_binary_in_place(BinaryOperator op, const Value& left, const Value& right) {
  if (left.is<List>() && op == BinaryOperator::Add) {
    extend_list(left.as<List>(), right);
  } else if (left.is<List>() && op == BinaryOperator::Multiply && is_index(right)) {
    const int64_t count = to_int(right, Use::Range);
    auto items = repeated<std::vector<Value>>(left.as<List>().items(), count);
    left.as<List>().edit().swap(items);
  } else if (left.is<Dict>() && op == BinaryOperator::Or) {
    update_dict(left.as<Dict>(), right);
  } else if (has_exact_type(left, classes.set) && right.is<Set>() && is_set_operator(op)) {
    update_set(op, left.as<Set>(), right);
  } else {
    return Value::not_implemented();
  }
  return left;
}

Value plain_compare(Comparison op, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return number_compare(op, left, right);
  if (!same_kind(left, right)) return Value::not_implemented();
  const bool ordering = op > Comparison::NotEqual;
  switch (left.object()->kind()) {
    case Kind::Str:  // UTF-8 sorts as its code points do.
      return compare_ordered(op, left.as<Str>().text().compare(right.as<Str>().text()), 0);
    case Kind::Bytes:
      return compare_ordered(op, left.as<Bytes>().data().compare(right.as<Bytes>().data()), 0);
    case Kind::Tuple:
      return compare_tuples(op, left.as<Tuple>(), right.as<Tuple>());
    case Kind::List:
      return compare_lists(op, left.as<List>(), right.as<List>());
    case Kind::Set:
      return compare_sets(op, left.as<Set>(), right.as<Set>());
    case Kind::Slice:
      return plain_compare(op, bounds_of(left.as<Slice>()), bounds_of(right.as<Slice>()));
    case Kind::Dict:
      if (ordering) break;
      return equal_dicts(left.as<Dict>(), right.as<Dict>()) == (op == Comparison::Equal);
    case Kind::Range:
      if (ordering) break;
      return equal_ranges(Progression(left.as<Range>()), Progression(right.as<Range>())) == (op == Comparison::Equal);
    default:
      break;
  }
  return Value::not_implemented();
}

void extend_list(List& list, const Value& iterable) {
  if (is_plain(iterable)) {
    for (Value& item : collect(iterable)) list.append(std::move(item));
    return;
  }
  const Value iterator = iterate(iterable);
  for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) list.append(std::move(item));
}

void copy_entries(Dict& target, Dict& source) {
  const std::span<const Dict::Entry> entries = source.entries();
  target.raw_assign({entries.begin(), entries.end()});
}

void update_dict(Dict& dict, const Value& source) {
  if (has_exact_type(source, classes.dict)) {
    auto& other = source.as<Dict>();
    for (size_t i = 0; i < other.entries().size(); ++i) {
      Dict::Entry entry = other.entries()[i];
      dict.set(entry.key, std::move(entry.value));
    }
    return;
  }
  static Str* const keys_name = intern("keys");
  if (const Value keys_method = find_attribute(source, keys_name); !keys_method.is_unbound()) {
    update_from_mapping(dict, source, keys_method);
  } else {
    update_from_pairs(dict, source);
  }
}

Ref<Set> make_set(const Value& iterable, Class* type) {
  Ref<Set> set = make<Set>(type);
  if (iterable.is<Set>()) {
    copy_entries(*set, iterable.as<Set>());
  } else {
    update_set(BinaryOperator::Or, *set, iterable);
  }
  return set;
}

void update_set(BinaryOperator op, Set& target, const Value& iterable) {
  if (op == BinaryOperator::Or) {
    const Value iterator = iterate(iterable);
    for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) target.add(item);
    return;
  }
  const Ref<Set> other = iterable.is<Set>() ? &iterable.as<Set>() : make_set(iterable);
  if (op == BinaryOperator::And) {
    for (const Value& item : collect(&target)) {
      if (other->find(item) == nullptr) target.erase(item);
    }
    return;
  }
  for (const Value& item : collect(other)) {
    if (!target.erase(item) && op == BinaryOperator::Xor) target.add(item);
  }
}

bool is_subset(Set& small, Set& large) {
  const RecursionGuard guard;
  for (size_t i = 0; i < small.entries().size(); ++i) {
    if (large.find(Value(small.entries()[i].key)) == nullptr) return false;
  }
  return true;
}

}  // namespace weft::lang
