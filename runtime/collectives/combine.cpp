#include "runtime/collectives/combine.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/core/element.h"

namespace weft::runtime {
namespace {

// Integers go through int64, where they wrap around to the same low bits.
template <class Element>
using Accumulator = std::conditional_t<std::is_integral_v<Element> || std::is_same_v<Element, Boolean>, int64_t,
                                       std::conditional_t<std::is_same_v<Element, double>, double, float>>;

template <class Number>
using Wrapping = std::conditional_t<std::is_integral_v<Number>, uint64_t, Number>;

template <class Element, class Number>
void accumulate(Combination combination, std::span<Number> totals, const Element* run) {
  const auto apply = [&](auto function) {
    for (size_t i = 0; i < totals.size(); ++i)
      totals[i] = static_cast<Number>(function(totals[i], convert_element<Number>(run[i])));
  };
  switch (combination) {
    case Combination::Sum:
    case Combination::Average:
      return apply(std::plus<Wrapping<Number>>());
    case Combination::Product:
      return apply(std::multiplies<Wrapping<Number>>());
    case Combination::Max:
      return apply([](Number a, Number b) { return a < b || std::isnan(b) ? b : a; });
    case Combination::Min:
      return apply([](Number a, Number b) { return b < a || std::isnan(b) ? b : a; });
  }
}

template <class Element>
void combine_as(Combination combination, std::span<const std::byte* const> runs, size_t count, Element* result) {
  using Number = Accumulator<Element>;
  constexpr size_t kBlock = 512;
  std::array<Number, kBlock> block{};
  for (size_t start = 0; start < count; start += kBlock) {
    const std::span totals(block.data(), std::min(kBlock, count - start));
    const auto part_of = [&](const std::byte* run) { return reinterpret_cast<const Element*>(run) + start; };
    std::transform(part_of(runs[0]), part_of(runs[0]) + totals.size(), totals.begin(), convert_element<Number, Element>);
    for (const std::byte* run : runs.subspan(1)) accumulate(combination, totals, part_of(run));
    if (combination == Combination::Average) {
      for (Number& total : totals) total /= static_cast<Number>(runs.size());
    }
    std::ranges::transform(totals, result + start, [](Number total) { return convert_element<Element>(total); });
  }
}

}  // namespace

void combine(Combination combination, DType dtype, std::span<const std::byte* const> runs, size_t count, std::byte* result) {
  visit_dtype(dtype, [&]<class Element>(Element) { combine_as(combination, runs, count, reinterpret_cast<Element*>(result)); });
}

}  // namespace weft::runtime
