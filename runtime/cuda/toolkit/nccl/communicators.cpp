#include "runtime/cuda/toolkit/nccl/communicators.h"

#include <algorithm>
#include <thread>

#include "runtime/cuda/gpu.h"
#include "runtime/cuda/toolkit/nccl/operations.h"

namespace weft::runtime::cuda {
namespace {

// A call outlasts this only where NCCL_COMM_BLOCKING overrides our setting, and then nothing but an abort ends it.
constexpr std::chrono::seconds kLongestCall{2};

}  // namespace

std::unique_lock<std::timed_mutex> Communicators::use() {
  std::unique_lock lock(calling_);
  if (is_aborted_) throw CudaError("NCCL was aborted");
  return lock;
}

void Communicators::open(const Shipment& shipment) {
  const auto lock = use();
  if (std::ranges::find(entries_, shipment.team, &Entry::team) != entries_.end()) return;
  ncclUniqueId id{};
  shipment.team_id.copy(id.internal, sizeof id.internal);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t handle = nullptr;
  WEFT_NCCL(ncclCommInitRankConfig, &handle, static_cast<int>(shipment.team.size()), id, shipment.place, &config);
  const std::lock_guard changing(listing_);
  entries_.push_back({shipment.team, handle});
}

void Communicators::issue(const Shipment& shipment, cudaStream_t stream) {
  const auto lock = use();
  cuda::issue(shipment, std::ranges::find(entries_, shipment.team, &Entry::team)->handle, stream);
}

bool Communicators::is_in_progress() {
  const auto lock = use();
  bool is_any = false;
  for (const Entry& entry : entries_) {
    ncclResult_t state = ncclSuccess;
    WEFT_NCCL(ncclCommGetAsyncError, entry.handle, &state);
    check(state, "a communicator");
    is_any |= state == ncclInProgress;
  }
  return is_any;
}

bool Communicators::is_empty() {
  const auto lock = use();
  return entries_.empty();
}

void Communicators::finalize_first() {
  const auto lock = use();
  WEFT_NCCL(ncclCommFinalize, entries_.front().handle);
}

void Communicators::destroy_first() {
  const auto lock = use();
  std::unique_lock changing(listing_);
  ncclComm_t handle = entries_.front().handle;
  entries_.erase(entries_.begin());
  changing.unlock();
  WEFT_NCCL(ncclCommDestroy, handle);
}

std::future<void> Communicators::abort() {
  is_aborted_ = true;
  std::packaged_task<void()> task([this] { abort_all(); });
  std::future<void> gone = task.get_future();
  std::thread(std::move(task)).detach();
  return gone;
}

// All at once: each abort waits for its own kernels, which may lie behind another's that is stuck.
void Communicators::abort_all() {
  const std::unique_lock lock(calling_, kLongestCall);
  std::vector<std::jthread> threads;
  const std::lock_guard reading(listing_);
  for (const Entry& entry : entries_) threads.emplace_back(nccl().ncclCommAbort, entry.handle);
}

}  // namespace weft::runtime::cuda
