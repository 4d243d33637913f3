#include "runtime/collectives/guest.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "runtime/collectives/mpi_communicator.h"
#include "runtime/core/signals.h"

namespace weft::runtime {
namespace {

std::mutex turns;

bool has_started() {
  int flag = 0;
  if (is_mpi_loaded()) mpi().initialized(&flag);
  return flag != 0;
}

bool has_ended() {
  int flag = 0;
  if (is_mpi_loaded()) mpi().finalized(&flag);
  return flag != 0;
}

void require_not_ended() {
  if (has_ended()) throw DistError("MPI_Finalize has been called, so no rank can be reached");
}

// Open MPI and its transports install handlers as they start, which is the host's business.
class HandlersKept {
 public:
  HandlersKept() {
    for (int signal = 1; signal <= SIGSYS; ++signal) sigaction(signal, nullptr, &actions_[signal]);
  }
  HandlersKept(const HandlersKept&) = delete;
  HandlersKept& operator=(const HandlersKept&) = delete;
  ~HandlersKept() {
    for (int signal = 1; signal <= SIGSYS; ++signal) sigaction(signal, &actions_[signal], nullptr);
  }

 private:
  std::array<struct sigaction, SIGSYS + 1> actions_{};
};

// A host that has failed must not wait for the other ranks: the launcher ends them.
void end_mpi(int status, void* /*unused*/) {
  if (status == 0 && !has_ended()) mpi().finalize();
}

// MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF.
int leave_job(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*unused*/) {
  try {
    current_job()->finish();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft: %s\n", error.what());
  }
  return MPI_SUCCESS;
}

}  // namespace

int host_world_size() {
  require_not_ended();
  int size = launched_size().value_or(1);
  if (has_started()) mpi().comm_size(mpi().world, &size);
  return size;
}

Placement join_as_guest(JobSettings settings) {
  const int size = host_world_size();
  const SignalsHeld held;
  if (!has_started()) {
    const HandlersKept kept;
    // Another library may be in a call on another thread.
    start_mpi(MPI_THREAD_MULTIPLE);
    on_exit(end_mpi, nullptr);
  }
  use_private_world();
  const Placement placement = join_started_job(size, std::move(settings));
  current_job()->set_resting(true);
  int key = 0;
  mpi().comm_create_keyval([](MPI_Comm, int, void*, void*, void*, int* copies) { return *copies = 0; }, leave_job, &key, nullptr);
  mpi().comm_set_attr(mpi().self, key, nullptr);
  return placement;
}

GuestTurn::GuestTurn(bool communicates) {
  if (!communicates || current_job() == nullptr) return;
  require_not_ended();
  lock_ = std::unique_lock(turns);
  current_job()->set_resting(false);
}

GuestTurn::~GuestTurn() {
  if (lock_) current_job()->set_resting(true);
}

void GuestTurn::finish() const {
  if (lock_) current_job()->drain();
}

HostPause::HostPause() {
  if (current_job() == nullptr) return;
  current_job()->drain();
  current_job()->set_resting(true);
}

HostPause::~HostPause() {
  if (current_job() != nullptr) current_job()->set_resting(false);
}

}  // namespace weft::runtime
