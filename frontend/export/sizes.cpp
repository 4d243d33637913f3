#include "frontend/export/sizes.h"

#include <algorithm>

namespace weft::frontend {
namespace {

using runtime::library::DynamicSize;

// With more than this, the families change one at a time.
constexpr size_t kMostCombined = 3;

// Sizes that are equal in the example, and in the same dimension, most likely stand for one thing.
std::vector<std::vector<DynamicSize>> list_families(const TracedEntry& traced) {
  std::map<std::pair<size_t, int64_t>, std::vector<DynamicSize>> by_value;
  for (const DynamicSize& size : traced.dynamic_sizes)
    by_value[{size.dim, traced.gathered.scalars[size.slot].integer}].push_back(size);
  std::vector<std::vector<DynamicSize>> families;
  for (const auto& [value, family] : by_value) families.push_back(family);
  return families;
}

}  // namespace

ArgumentSizes example_sizes(const Export& entry) {
  ArgumentSizes sizes;
  for (const Tensor& example : entry.examples) sizes.push_back(example.sizes());
  return sizes;
}

std::vector<ArgumentSizes> list_other_sizes(const TracedEntry& traced) {
  const std::vector<std::vector<DynamicSize>> families = list_families(traced);
  std::vector<ArgumentSizes> list{example_sizes(*traced.entry)};
  for (const std::vector<DynamicSize>& family : families) {
    const size_t starts = families.size() <= kMostCombined ? list.size() : 1;
    // A size of 3 stands for all larger ones, since a slice such as `ids[:, 1:]` makes 1 of 2.
    for (const int64_t value : {1, 3, 2, 0}) {
      if (value == traced.gathered.scalars[family[0].slot].integer) continue;
      for (size_t start = 0; start < (value == 0 ? 1 : starts); ++start) {
        ArgumentSizes sizes = list[start];
        for (const DynamicSize& size : family) sizes[size.argument][size.dim] = value;
        list.push_back(std::move(sizes));
      }
    }
  }
  return list;
}

bool serves(const TracedEntry& traced, const ArgumentSizes& sizes) {
  std::vector<runtime::ScalarSlot> slots = traced.gathered.scalars;
  for (const DynamicSize& size : traced.dynamic_sizes) slots[size.slot].integer = sizes[size.argument][size.dim].constant();
  return runtime::run_scalar_code(traced.guards.scalar_code, slots.data()) &&
         std::ranges::all_of(traced.guards.conditions, [&](uint32_t slot) { return slots[slot].integer != 0; });
}

}  // namespace weft::frontend
