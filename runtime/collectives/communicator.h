// Moves tensors between ranks. Eager ops and plans both come through here, so ranks agree whichever of the two each one runs.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>

#include "runtime/collectives/exchange.h"
#include "runtime/core/view.h"

namespace weft::runtime {

// Ranks disagreed, or one did not arrive. The message names the ranks and their source lines.
class DistError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An exchange under way. It goes forward whether or not anyone waits for it.
class Transfer {
 public:
  // Returns only once the transfer's memory may be reused: on a GPU, by later work of the compute stream.
  virtual ~Transfer() = default;

  // Throws DistError. On a GPU the host waits only for the other ranks to make their calls, and the compute stream for the data.
  virtual void wait() = 0;
};

// In a group of one, every collective is a copy.
class FinishedTransfer final : public Transfer {
 public:
  void wait() override {}
};

// One for each device.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // Returns at once. Every rank of a group starts its collectives in the same order. Until the wait, the inputs must not change
  // and the output must not be touched. `source` is the place in the script, as the front end packs it.
  virtual std::unique_ptr<Transfer> start(const Exchange& exchange, std::span<const View> inputs, const View& output,
                                          int64_t source) = 0;
};

Communicator& communicator(Device device);

}  // namespace weft::runtime
