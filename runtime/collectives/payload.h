// The data of one exchange, on its way as MPI's non-blocking messages between pairs of ranks.
//
// MPI's own collectives would need a communicator for each group, and making one blocks. They also count in `int`, lack 16-bit
// floats, and pick their order of summing by size.
#pragma once

#include <deque>

#include "runtime/collectives/call.h"
#include "runtime/collectives/mpi_library.h"
#include "runtime/core/memory.h"

namespace weft::runtime {

// A call's data travels under its tag and the next.
inline constexpr int kTagsPerCall = 2;

class Payload {
 public:
  // Starts at once. `calls` agree and outlive it, and this rank's is at `place`.
  Payload(std::span<const Call> calls, size_t place, std::span<const std::byte> input, std::span<std::byte> output);

  // Never blocks. True if any of it got further.
  bool advance();
  bool is_done() const { return messages_.empty() && unreduced_.empty(); }
  // A rank that it is waiting for.
  int awaited_rank() const;

 private:
  struct Message {
    MPI_Request request;
    int rank;
  };
  enum Stage : uint8_t { kInputs, kResults };

  const Call& own() const { return calls_[place_]; }
  void send(size_t to, std::span<const std::byte> bytes, Stage stage = kInputs);
  void receive(size_t from, std::span<std::byte> bytes, std::deque<Message>& messages, Stage stage = kInputs);
  void trade(size_t to, std::span<const std::byte> sent, size_t from, std::span<std::byte> received);
  void start_all_to_all(std::span<const std::byte> input, std::span<std::byte> output);
  void start_reduction(std::span<const std::byte> input, std::span<std::byte> output);
  void request_segment();
  void reduce_segment();
  static bool forget_complete(std::deque<Message>& messages);

  std::span<const Call> calls_;
  size_t place_;
  std::deque<Message> messages_;

  // A reduction takes in one segment from each rank at a time, so it needs little room and works in the cache.
  std::span<const std::byte> unreduced_;
  std::byte* reduced_ = nullptr;
  bool shares_results_ = false;
  Memory segments_;
  std::deque<Message> segment_messages_;
};

}  // namespace weft::runtime
