#include "runtime/collectives/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "runtime/collectives/gpu_communicator.h"
#include "runtime/collectives/groups.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/core/signals.h"

namespace weft::runtime {
namespace {

// Never destroyed, since tensors that are pending may outlive `main`. Null in a world of one.
MpiCommunicator* joined = nullptr;

class LoneCommunicator final : public Communicator {
 public:
  std::unique_ptr<Transfer> start(const Exchange& /*exchange*/, std::span<const View> inputs, const View& output,
                                  int64_t /*source*/) override {
    std::copy_n(static_cast<const std::byte*>(inputs[0].data), output.element_count() * size_of(output.dtype),
                static_cast<std::byte*>(output.data));
    return std::make_unique<FinishedTransfer>();
  }
};

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::optional(static_cast<int>(std::strtol(text, nullptr, 10))) : std::nullopt;
}

void find_neighbours(Placement& placement) {
  const std::optional<int> rank = number_in("OMPI_COMM_WORLD_LOCAL_RANK");
  const std::optional<int> size = number_in("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (rank && size) {
    placement.local_rank = *rank;
    placement.local_size = *size;
    placement.has_own_cores = number_in("OMPI_MCA_orte_bound_at_launch") == 1;
    return;
  }
  MPI_Comm machine = nullptr;
  mpi().comm_split_type(mpi().world, MPI_COMM_TYPE_SHARED, 0, mpi().no_info, &machine);
  mpi().comm_rank(machine, &placement.local_rank);
  mpi().comm_size(machine, &placement.local_size);
  const char* binding = std::getenv("SLURM_CPU_BIND_LIST");
  placement.has_own_cores = binding != nullptr && *binding != '\0';
}

Placement find_placement(int expected_size) {
  Placement placement;
  mpi().comm_rank(mpi().world, &placement.rank);
  mpi().comm_size(mpi().world, &placement.size);
  if (placement.size != expected_size) {
    throw std::runtime_error(
        fmt::format("the launcher started {} ranks, but Open MPI sees {}: use its mpirun, or srun --mpi=pmix", expected_size,
                    placement.size));
  }
  find_neighbours(placement);
  return placement;
}

}  // namespace

std::optional<int> launched_size() {
  // The last is that of MPICH's launcher, whose ranks must not each take themselves for the whole world.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMI_SIZE"}) {
    if (const std::optional<int> size = number_in(variable)) return size;
  }
  return std::nullopt;
}

Placement join_job(JobSettings settings) {
  const int size = launched_size().value_or(1);
  if (size <= 1) return {};
  start_mpi(MPI_THREAD_SERIALIZED);
  return join_started_job(size, std::move(settings));
}

void start_mpi(int threading) {
  const SignalsHeld held(SIGINT);
  // Waits here yield and sleep by themselves, and a poll between two kernels must not give up the core.
  setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
  int provided = 0;
  mpi().init_thread(nullptr, nullptr, threading, &provided);
  if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this Open MPI was built without support for threads");
}

Placement join_started_job(int expected_size, JobSettings settings) {
  const SignalsHeld held(SIGINT);
  const Placement placement = find_placement(expected_size);
  set_world(placement.rank, placement.size);
  joined = new MpiCommunicator(placement, std::move(settings));
  return placement;
}

MpiCommunicator* current_job() { return joined; }

std::optional<std::string> end_statement() {
  restart_group_names();
  return joined != nullptr ? joined->pause() : std::nullopt;
}

void finish_job() {
  if (joined == nullptr) return;
  joined->finish();
  mpi().finalize();
}

Verdict fail_job(int status, bool is_orderly) {
  return joined != nullptr ? joined->fail(status, is_orderly) : Verdict::Unanimous;
}

void offer_report(std::function<std::string()> write) {
  if (joined != nullptr) joined->reports.write = std::move(write);
}

std::vector<std::string> gathered_reports() { return joined != nullptr ? joined->reports.gathered : std::vector<std::string>(); }

std::string describe_mpi() {
  try {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    mpi().get_library_version(text.data(), &length);
    const std::string version = text.data();
    return version.substr(0, version.find(','));
  } catch (const std::runtime_error& error) {
    return fmt::format("none ({})", error.what());
  }
}

Communicator& communicator(Device device) {
  static LoneCommunicator lone;
  if (device.type == DeviceType::Cuda) return gpu_communicator(device.index, joined);
  return joined != nullptr ? static_cast<Communicator&>(*joined) : lone;
}

}  // namespace weft::runtime
