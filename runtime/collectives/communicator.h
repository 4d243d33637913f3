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
  // Returns only once the transfer no longer touches its memory.
  virtual ~Transfer() = default;

  // Throws DistError.
  virtual void wait() = 0;
};

// One for each kind of device.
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
