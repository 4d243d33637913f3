// An exchange, from this rank's call to its end.
#pragma once

#include "runtime/collectives/courier.h"
#include "runtime/collectives/payload.h"

namespace weft::runtime {

struct Ticket {
  std::vector<int> ranks;  // of those who take part. A sender comes before its receiver.
  size_t place = 0;        // this rank's position among them
  uint64_t serial = 0;     // counts this rank's calls
  Call call;
  std::span<const std::byte> input;
  std::span<std::byte> output;
  std::shared_ptr<Shipment> shipment;  // for tensors on a GPU

  std::vector<Call> calls;         // everyone's, once all are there
  std::optional<Payload> payload;  // while the data moves by MPI
  bool is_over = false;            // by NCCL, as soon as it is enqueued
  std::optional<std::string> error;
  bool is_dropped = false;      // nobody will wait for it
  bool has_own_memory = false;  // it serves the other ranks without the caller's
  Memory own_input;
  Memory own_output;

  bool is_matched() const { return is_over || !calls.empty(); }
  // For tensors on the CPU, and only before the data moves.
  void take_own_memory();
  // For tensors on a GPU: has the input copied to host memory, after which MPI carries it. The result is in `own_output`.
  void go_through_host();
  bool goes_through_host() const { return shipment != nullptr && shipment->host_copy != nullptr; }
  // Once the calls agree. Never blocks. True if it got further.
  bool advance();
};

}  // namespace weft::runtime
