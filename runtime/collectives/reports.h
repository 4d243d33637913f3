// Brings one text from each rank to the rank that ends the job. It goes past the collectives, since after a failure the other
// ranks may be stuck in any of those.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "runtime/collectives/mpi_library.h"

namespace weft::runtime {

// Does nothing until it has a `write`, which then all ranks must have.
class Reports {
 public:
  using Clock = std::chrono::steady_clock;

  Reports(int rank, int world_size) : rank_(rank), incoming_(world_size) {}

  // Sends this rank's text, if it has been asked for. Does not block.
  void answer();
  // Asks every rank, and calls `drive` until all have answered or the time is up.
  void gather(const std::function<void()>& drive, Clock::time_point deadline);
  // Before MPI ends.
  void close();

  std::function<std::string()> write;
  std::vector<std::string> gathered;  // in the order of their ranks

 private:
  struct Incoming {
    uint64_t size = 0;
    std::string text;
    MPI_Request request = nullptr;
    bool has_size = false;
    bool has_text = false;
  };

  bool receive(int rank);
  void send(const void* bytes, size_t count, int rank, int tag);

  int rank_;
  int asker_ = 0;
  MPI_Request listening_ = nullptr;
  std::string text_;
  uint64_t size_ = 0;
  std::vector<MPI_Request> sends_;
  std::vector<Incoming> incoming_;
};

}  // namespace weft::runtime
