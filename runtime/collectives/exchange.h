// What the ranks of a group do together, apart from the memory that they do it on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::runtime {

// Each takes one contiguous input and fills one contiguous output, which do not overlap. Parts lie along the first dimension.
enum class Collective : uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  // After the input come 2n int64 numbers: the rows that go to each of the n ranks, and then the rows that come from each.
  AllToAll,
  Broadcast,  // from `from`
  Permute,    // sends to `to`, and receives from `from`
  Send,       // to `to`. Its output is empty. It takes a copy of its input, so waiting for it never blocks.
  Receive,    // from `from`. Its input is empty.
  Barrier,    // both are empty
};

constexpr std::string_view name_of(Collective collective) {
  constexpr std::array<std::string_view, 9> kNames{"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast",
                                                   "permute",    "send",       "recv",           "barrier"};
  return kNames.at(static_cast<size_t>(collective));
}

enum class Combination : uint8_t { Sum, Average, Product, Max, Min };

struct Exchange {
  Collective collective = Collective::AllReduce;
  Combination combination = Combination::Sum;
  int32_t group = 0;  // the world is 0
  // Ranks within the group.
  int32_t from = 0;
  int32_t to = 0;

  bool operator==(const Exchange&) const = default;
};

}  // namespace weft::runtime
