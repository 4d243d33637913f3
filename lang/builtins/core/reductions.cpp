// The builtins that drain an iterable: `sum`, `min`, `max`, `any`, `all` and `sorted`.
#include <cmath>

#include "lang/builtins/core/parts.h"
#include "lang/vm/prelude.h"

namespace weft::lang::core {
namespace {

// Adds to `total` for as long as the items are concrete numbers, with Neumaier's compensation as Python 3.12 does.
// Leaves in `item` the first one that it did not add.
double sum_floats(double total, Value& item, const Value& iterator) {
  double lost = 0;
  for (; item.is_number() && !item.is_symbolic(); item = next(iterator)) {
    const double term = to_float(item);
    const double rounded = total + term;
    if (item.is_float()) lost += std::fabs(total) >= std::fabs(term) ? (total - rounded) + term : (term - rounded) + total;
    total = rounded;
  }
  return lost != 0 && std::isfinite(lost) ? total + lost : total;
}

Value sum(const Arguments& a) {
  if (a[1].is<Str>() || a[1].is<Bytes>()) raise(Error::TypeError, "sum() can't sum {}; use join instead", type_name(a[1]));
  if (draining_needs_frames(a[0])) return tail_call_prelude("sum_items", {a[0], a[1]});
  const Value iterator = iterate(a[0]);
  Value total = a[1];
  for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) {
    if (total.is_float()) total = sum_floats(total.as_float(), item, iterator);
    if (item.is_unbound()) break;
    total = binary(BinaryOperator::Add, total, item);
  }
  return total;
}

// Holds the least or the greatest of the items that it is offered. The first of equals wins.
class Extreme {
 public:
  Extreme(Comparison better, const Value& key) : better_(better), key_(key) {}

  void offer(const Value& item) {
    if (merge_symbolically(item)) return;
    Value rank = key_.is_none() ? item : call(key_, {item});
    if (!best_.is_unbound() && !truth(compare(better_, rank, best_rank_))) return;
    best_ = item;
    best_rank_ = std::move(rank);
  }

  const Value& best() const { return best_; }
  const char* name() const { return better_ == Comparison::Less ? "min" : "max"; }

 private:
  bool merge_symbolically(const Value& item) {
    if (active_recorder == nullptr || !key_.is_none()) return false;
    const Value merged = apply_symbolically(name(), std::array{best_, item});
    if (merged.is_unbound()) return false;
    best_ = best_rank_ = merged;
    return true;
  }

  Comparison better_;
  const Value& key_;
  Value best_ = Value::unbound();
  Value best_rank_;
};

// The parameters are (first, second=?, *others, key=None, default=?), so that the usual two operands need no tuple.
Value find_extreme(Comparison better, const Arguments& a) {
  Extreme extreme(better, a[3]);
  const Value& fallback = a[4];
  if (a[1].is_unbound() && draining_needs_frames(a[0])) {
    const Value& otherwise = fallback.is_unbound() ? prelude_member("End") : fallback;
    return tail_call_prelude("extreme_of", {a[0], better == Comparison::Less, a[3], otherwise});
  }
  if (a[1].is_unbound()) {
    const Value iterator = iterate(a[0]);
    for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) extreme.offer(item);
  } else {
    if (!fallback.is_unbound())
      raise(Error::TypeError, "Cannot specify a default for {}() with multiple positional arguments", extreme.name());
    extreme.offer(a[0]);
    extreme.offer(a[1]);
    for (const Value& item : a[2].as<Tuple>().items()) extreme.offer(item);
  }
  if (!extreme.best().is_unbound()) return extreme.best();
  if (fallback.is_unbound()) raise(Error::ValueError, "{}() iterable argument is empty", extreme.name());
  return fallback;
}

// `any` looks for a true item, and `all` for a false one.
Value search_for_truth(const Value& iterable, bool wanted) {
  if (draining_needs_frames(iterable)) return tail_call_prelude(wanted ? "any_item" : "all_items", {iterable});
  const Value iterator = iterate(iterable);
  for (Value item = next(iterator); !item.is_unbound(); item = next(iterator)) {
    if (truth(item) == wanted) return wanted;
  }
  return !wanted;
}

Value sorted(const Arguments& a) {
  if (draining_needs_frames(a[0])) return tail_call_prelude("sorted_items", {a[0], a[1], a[2]});
  return make_list(sort_values(collect(a[0]), a[1], truth(a[2])));
}

}  // namespace

void install_reductions(Module& builtins) {
  add_function(builtins, "sum(iterable, /, start=0)", sum);
  add_function(builtins, "min(first, second=?, /, *others, key=None, default=?)",
               [](const Arguments& a) { return find_extreme(Comparison::Less, a); });
  add_function(builtins, "max(first, second=?, /, *others, key=None, default=?)",
               [](const Arguments& a) { return find_extreme(Comparison::Greater, a); });
  add_function(builtins, "any(iterable, /)", [](const Arguments& a) { return search_for_truth(a[0], true); });
  add_function(builtins, "all(iterable, /)", [](const Arguments& a) { return search_for_truth(a[0], false); });
  add_function(builtins, "sorted(iterable, /, *, key=None, reverse=False)", sorted);
}

}  // namespace weft::lang::core
