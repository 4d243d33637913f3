// One rank's side of an exchange. The ranks compare these before any data moves, because MPI or NCCL would hang or mix up the
// bytes.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/collectives/exchange.h"
#include "runtime/core/view.h"

namespace weft::runtime {

// Equal for the calls that belong together.
struct CallKey {
  uint64_t channel = 0;  // a group, or one direction between two of its ranks
  uint64_t sequence = 0;

  auto operator<=>(const CallKey&) const = default;
};

struct Call {
  CallKey key;
  Exchange exchange;
  DType dtype = DType::Float32;
  int32_t rank = 0;  // in the world
  int32_t tag = 0;   // of the data that this rank sends
  uint64_t gpu = 0;  // a digest of its UUID, or zero for the CPU
  bool avoids_nccl = false;
  std::vector<int64_t> sizes;
  std::vector<int64_t> rows;  // of an all-to-all: those sent to each rank, then those expected from each
  std::string place;          // file:line:column
};

bool is_between_two(const Call& call);
int64_t element_count(const Call& call);

// All of a call but its key, tag, GPU and place.
Call describe_call(const Exchange& exchange, std::span<const View> inputs, const View& output);

// "all_reduce (sum) of float32[2, 3] at train.dsl:7:5"
std::string to_string(const Call& call);
// "rank 1", or "ranks 0, 2 and 3"
std::string name_ranks(std::span<const int> ranks);

// The error message, unless the calls fit together. They are in the order of the group.
std::optional<std::string> find_disagreement(std::span<const Call> calls);

}  // namespace weft::runtime
