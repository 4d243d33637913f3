// Takes the data of exchanges off this process's GPUs: to other ranks by NCCL, or to host memory.
//
// It has a thread of its own, because any call to the driver may block until a running NCCL kernel ends, and that kernel may
// need a rank that is waiting for one of this rank's notices. So the thread that drives MPI never calls the driver.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "runtime/collectives/call.h"

struct CUevent_st;

namespace weft::runtime {

namespace cuda {
class Gpu;
}

struct Member {
  int rank = 0;      // in the world
  uint64_t gpu = 0;  // as in Call

  auto operator<=>(const Member&) const = default;
};

// Those who share one of NCCL's communicators, in its order.
using Team = std::vector<Member>;

// One rank's side of an exchange between GPUs.
struct Shipment {
  enum class Stage : uint8_t {
    Waiting,
    Enqueued,  // `done` is recorded
    Finished,  // the courier needs its memory and its events no longer
  };

  int gpu_index = 0;
  std::span<const std::byte> input;
  std::span<std::byte> output;  // where `is_combined_later`, with room for each rank's part
  CUevent_st* ready = nullptr;  // the input is written, and the output is free
  CUevent_st* done = nullptr;
  std::atomic<Stage> stage = Stage::Waiting;

  // The rest is set once the ranks agree.
  Call call;
  // Where this is not null, all that the courier does is to copy the input there.
  std::byte* host_copy = nullptr;
  Team team;
  int place = 0;  // this rank's, in the team
  std::string team_id;
};

// NCCL's max and min drop NaN. So for floats it only brings the ranks' parts together, and a kernel of ours combines them.
inline bool is_combined_later(const Exchange& exchange, DType dtype) {
  return is_floating(dtype) && (exchange.combination == Combination::Max || exchange.combination == Combination::Min);
}

// Orders a GPU's compute stream with the courier's. Only for a thread that holds that GPU's lock.
class Event {
 public:
  virtual ~Event() = default;

  virtual CUevent_st* handle() const = 0;
  // Both act on the compute stream, and return at once.
  virtual void record() = 0;
  virtual void await() = 0;
};

// Only `make_event` calls the driver.
class Courier {
 public:
  virtual ~Courier() = default;

  virtual std::unique_ptr<Event> make_event(cuda::Gpu& gpu) = 0;

  // Both throw CudaError, as where NCCL is missing. A team's first member makes its id.
  virtual void load_nccl() = 0;
  virtual std::string make_team_id() = 0;

  // Shipments run in this order. Those for NCCL must be posted in one order on all ranks: see LaunchOrder.
  virtual void post(std::shared_ptr<Shipment> shipment) = 0;
  virtual bool is_idle() = 0;
  // The call that has been the next to finish for longer than this, if any.
  virtual std::optional<Call> find_overdue(std::chrono::duration<double> patience) = 0;

  // Ends NCCL's kernels, so that nothing waits for them for ever. Their results are garbage, so from then on every read from a
  // GPU throws a DistError with the first reason. The courier does this by itself when NCCL reports an error.
  virtual void abort(const std::string& reason) = 0;
  virtual std::optional<std::string> failure() = 0;
  // Frees NCCL's communicators, once all ranks are idle or after `abort`. Returns within seconds, done or not.
  virtual void close() = 0;
};

// Never destroyed. Throws CudaError in a build without the toolkit.
Courier& courier();

// For `weft info`: its version, or why there is none.
std::string describe_nccl();

}  // namespace weft::runtime
