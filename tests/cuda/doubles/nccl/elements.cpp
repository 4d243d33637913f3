#include "tests/cuda/doubles/nccl/elements.h"

#include <array>
#include <cmath>
#include <cstring>

#include "runtime/core/element.h"
#include "tests/cuda/doubles/calls.h"

namespace weft::doubles::nccl {
namespace {

using runtime::convert_element;

template <typename Integer>
Integer combine_integers(ncclRedOp_t combination, Integer a, Integer b) {
  if (combination == ncclMax) return std::max(a, b);
  if (combination == ncclMin) return std::min(a, b);
  const auto wide = static_cast<uint64_t>(a);
  return static_cast<Integer>(combination == ncclProd ? wide * b : wide + b);
}

// The extremes drop NaN.
template <typename Float>
Float combine_floats(ncclRedOp_t combination, Float a, Float b) {
  if (combination == ncclMax) return std::fmax(a, b);
  if (combination == ncclMin) return std::fmin(a, b);
  return combination == ncclProd ? a * b : a + b;
}

// An average of integers divides their sum. One of floats scales each term first, by a factor that is rounded to the type.
template <typename Element>
Element reduce_one(ncclRedOp_t combination, std::span<const Bytes> parts, size_t index) {
  const auto term = [&](size_t rank) { return reinterpret_cast<const Element*>(parts[rank].data())[index]; };
  if constexpr (std::is_integral_v<Element>) {
    Element total = term(0);
    for (size_t rank = 1; rank < parts.size(); ++rank) total = combine_integers(combination, total, term(rank));
    return combination == ncclAvg ? total / static_cast<Element>(parts.size()) : total;
  } else {
    using Wide = std::conditional_t<std::is_same_v<Element, double>, double, float>;
    const auto rounded = [](Wide value) { return convert_element<Wide>(convert_element<Element>(value)); };
    const Wide factor = combination == ncclAvg ? rounded(Wide{1} / static_cast<Wide>(parts.size())) : 1;
    const auto scaled = [&](size_t rank) { return rounded(factor * convert_element<Wide>(term(rank))); };
    Wide total = scaled(0);
    for (size_t rank = 1; rank < parts.size(); ++rank) total = rounded(combine_floats(combination, total, scaled(rank)));
    return convert_element<Element>(total);
  }
}

template <typename Element>
void reduce_all(ncclRedOp_t combination, std::span<const Bytes> parts, std::byte* result) {
  for (size_t i = 0; i < parts[0].size() / sizeof(Element); ++i) {
    reinterpret_cast<Element*>(result)[i] = reduce_one<Element>(combination, parts, i);
  }
}

struct Type {
  const char* name;
  size_t bytes;
  decltype(&reduce_all<float>) reduce;
};

template <typename Element>
constexpr Type describe(const char* name) {
  return {name, sizeof(Element), reduce_all<Element>};
}

// In the order of ncclDataType_t.
constexpr std::array kTypes{describe<int8_t>("int8"),
                            describe<uint8_t>("uint8"),
                            describe<int32_t>("int32"),
                            describe<uint32_t>("uint32"),
                            describe<int64_t>("int64"),
                            describe<uint64_t>("uint64"),
                            describe<runtime::Float16>("float16"),
                            describe<float>("float32"),
                            describe<double>("float64"),
                            describe<runtime::BFloat16>("bfloat16")};
static_assert(kTypes.size() == ncclBfloat16 + 1);

const Type& type_of(ncclDataType_t type) {
  WEFT_REQUIRE(type < kTypes.size(), ncclInvalidArgument, "the double does not know data type {}", static_cast<int>(type));
  return kTypes[type];
}

}  // namespace

size_t size_of(ncclDataType_t type) { return type_of(type).bytes; }

const char* name_of(ncclDataType_t type) { return type_of(type).name; }

void reduce(ncclDataType_t type, ncclRedOp_t combination, std::span<const Bytes> parts, std::byte* result) {
  type_of(type).reduce(combination, parts, result);
}

}  // namespace weft::doubles::nccl
