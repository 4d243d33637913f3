// NCCL's communicators, one for each team. They never block, since only then may another thread abort them safely.
#pragma once

#include <future>
#include <mutex>

#include "runtime/collectives/courier.h"
#include "runtime/cuda/toolkit/nccl/library.h"

namespace weft::runtime::cuda {

// One thread calls all but `abort`. They throw CudaError, as they all do after `abort`.
class Communicators {
 public:
  // Starts to make the team's communicator, on the current context, unless it is there.
  void open(const Shipment& shipment);
  void issue(const Shipment& shipment, cudaStream_t stream);
  // Whether one is still at work on the last of those calls. Throws where any has met an error, in a kernel too.
  bool is_in_progress();

  bool is_empty();
  // They go in the order of their making, which is the same on all ranks. Between the two, wait while it is in progress.
  void finalize_first();
  void destroy_first();

  // For any thread, once. The future is ready when all are gone.
  std::future<void> abort();

 private:
  struct Entry {
    Team team;
    ncclComm_t handle = nullptr;
  };

  std::unique_lock<std::timed_mutex> use();
  void abort_all();

  // Held during each call to NCCL.
  std::timed_mutex calling_;
  std::atomic<bool> is_aborted_ = false;
  // Guards changes to the list, which `abort` may have to read during such a call.
  std::mutex listing_;
  std::vector<Entry> entries_;
};

}  // namespace weft::runtime::cuda
