// One rank's end of a communicator.
#pragma once

#include <map>

#include "tests/cuda/doubles/calls.h"
#include "tests/cuda/doubles/nccl/segment.h"

namespace weft::doubles::nccl {

// Messages use a pipe in the order in which they entered their streams.
struct Turns {
  uint64_t given = 0;
  uint64_t current = 0;
};

struct Communicator {
  std::shared_ptr<Segment> segment;
  int rank = 0;
  int count = 0;
  int gpu = 0;
  bool is_blocking = true;

  // The rest of a call that has returned ncclInProgress. It gives that too, until it is done.
  std::function<ncclResult_t()> unfinished = nullptr;
  int polls_to_ignore = 0;
  ncclResult_t error = ncclSuccess;
  bool is_finalized = false;
  bool is_aborted = false;
  int running = 0;                                           // operations in streams
  std::map<std::pair<const Pipe*, bool>, Turns> turns = {};  // by pipe, and whether this is its sender
};

template <typename Body>
ncclResult_t call(const char* function, Body body) {
  return run_call(function, ncclUnhandledCudaError, body);
}

// One that may be given work.
std::shared_ptr<Communicator> ready_communicator(ncclComm_t handle);

// A blocking communicator waits until `rest` is done. Another leaves that to ncclCommGetAsyncError.
ncclResult_t finish(Communicator& communicator, std::function<ncclResult_t()> rest);

// Whether WEFT_DOUBLE_NCCL_FAULT, which is KIND:NUMBER or KIND:NUMBER:RANK, asks for this.
bool is_fault_due(std::string_view kind, uint64_t number, int rank);

bool is_in_group();

}  // namespace weft::doubles::nccl
