// A built library as one rank of a job. Its host may use MPI too, so the library has a communicator of its own, and touches MPI
// only during the host's calls to it.
#pragma once

#include <mutex>

#include "runtime/collectives/job.h"

namespace weft::runtime {

// Starts nothing.
int host_world_size();

// All ranks call it, once. It starts MPI unless the host has, and then also ends it when the process exits. The library leaves
// the job when MPI ends.
Placement join_as_guest(JobSettings settings);

// Lasts for one call of an entry. Those that communicate take turns.
class GuestTurn {
 public:
  explicit GuestTurn(bool communicates);
  GuestTurn(const GuestTurn&) = delete;
  GuestTurn& operator=(const GuestTurn&) = delete;
  ~GuestTurn();

  // Completes what the entry has sent, since nothing will drive it afterwards. Throws DistError.
  void finish() const;

 private:
  std::unique_lock<std::mutex> lock_;
};

// The other side: while one lives, this program's own thread leaves MPI to a library that it has loaded. It first
// completes the program's own transfers, which another rank may need before it can come to the library.
class HostPause {
 public:
  HostPause();
  HostPause(const HostPause&) = delete;
  HostPause& operator=(const HostPause&) = delete;
  ~HostPause();
};

}  // namespace weft::runtime
