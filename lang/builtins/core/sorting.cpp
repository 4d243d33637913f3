// The merge sort behind `sorted` and `list.sort`. The standard library's sorts may leave their bounds when a comparison is
// inconsistent, as a script's or NaN's can be.
#include <algorithm>

#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

constexpr size_t kLongestInsertion = 16;

struct Keyed {
  const Value* key;
  size_t origin;
};

using Less = bool (*)(const Value&, const Value&);

// Keys that are all of one plain class need no dispatch.
Less comparison_for(const std::vector<Value>& keys) {
  const auto all = [&](auto test) { return std::all_of(keys.begin(), keys.end(), test); };
  if (all([](const Value& key) { return key.is_int(); }))
    return [](const Value& a, const Value& b) { return a.as_int() < b.as_int(); };
  if (all([](const Value& key) { return key.is_float(); }))
    return [](const Value& a, const Value& b) { return a.as_float() < b.as_float(); };
  if (all([](const Value& key) { return key.is<Str>(); })) {
    return [](const Value& a, const Value& b) { return a.as<Str>().text() < b.as<Str>().text(); };
  }
  return [](const Value& a, const Value& b) { return truth(compare(Comparison::Less, a, b)); };
}

void insertion_sort(std::span<Keyed> run, Less less) {
  const auto before = [less](const Keyed& a, const Keyed& b) { return less(*a.key, *b.key); };
  for (auto next = run.begin(); next != run.end(); ++next)
    std::rotate(std::upper_bound(run.begin(), next, *next, before), next, next + 1);
}

void merge_sort(std::span<Keyed> run, std::vector<Keyed>& scratch, Less less) {
  if (run.size() <= kLongestInsertion) {
    insertion_sort(run, less);
    return;
  }
  const size_t middle = run.size() / 2;
  merge_sort(run.first(middle), scratch, less);
  merge_sort(run.subspan(middle), scratch, less);
  if (!less(*run[middle].key, *run[middle - 1].key)) return;
  scratch.assign(run.begin(), run.begin() + static_cast<ptrdiff_t>(middle));
  size_t right = middle;
  for (size_t left = 0, out = 0; left < middle; ++out) {
    run[out] = right < run.size() && less(*run[right].key, *scratch[left].key) ? run[right++] : scratch[left++];
  }
}

}  // namespace

std::vector<Value> sort_values(std::vector<Value> items, const Value& key, bool reverse) {
  std::vector<Value> computed_keys;
  if (!key.is_none()) {
    computed_keys.reserve(items.size());
    for (const Value& item : items) computed_keys.push_back(call(key, {item}));
  }
  const std::vector<Value>& keys = key.is_none() ? items : computed_keys;
  std::vector<Keyed> order(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) order[i] = {&keys[i], i};

  // Reversing before and after keeps equal items in their first order.
  if (reverse) std::reverse(order.begin(), order.end());
  std::vector<Keyed> scratch;
  merge_sort(order, scratch, comparison_for(keys));
  if (reverse) std::reverse(order.begin(), order.end());

  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const Keyed& keyed : order) sorted.push_back(std::move(items[keyed.origin]));
  return sorted;
}

}  // namespace weft::lang::core
