// The Courier: one thread, and one stream on each GPU. It never touches a compute stream or takes a GPU's lock.
#include "runtime/cuda/toolkit/nccl/courier.h"

#include <fmt/core.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <map>
#include <thread>

#include "runtime/collectives/communicator.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/toolkit/driver.h"
#include "runtime/cuda/toolkit/nccl/communicators.h"
#include "runtime/cuda/toolkit/staging.h"

namespace weft::runtime::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How often it looks at shipments that are under way.
constexpr auto kWatchNap = 1ms;
// How long the end of the process waits for NCCL.
constexpr auto kTimeToClose = 20s;
constexpr auto kTimeToAbort = 2s;
// Above the compute stream's, so that a kernel that other ranks wait for does not queue behind a long one.
constexpr int kStreamPriority = -1;

class StreamEvent final : public Event {
 public:
  explicit StreamEvent(Gpu& gpu) : gpu_(gpu) { WEFT_CUDA(cuEventCreate, &event_, CU_EVENT_DISABLE_TIMING); }
  StreamEvent(const StreamEvent&) = delete;
  StreamEvent& operator=(const StreamEvent&) = delete;
  ~StreamEvent() override { driver().cuEventDestroy(event_); }

  CUevent handle() const override { return event_; }
  void record() override { WEFT_CUDA(cuEventRecord, event_, gpu_.stream()); }
  void await() override { WEFT_CUDA(cuStreamWaitEvent, gpu_.stream(), event_, 0); }

 private:
  Gpu& gpu_;
  CUevent event_ = nullptr;
};

bool is_reached(CUresult result, const char* function) {
  if (result != CUDA_ERROR_NOT_READY) check(result, function);
  return result == CUDA_SUCCESS;
}

// The script's thread gets Ctrl-C. NCCL's threads inherit this.
void hold_signals() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
}

class NcclCourier final : public Courier {
 public:
  std::unique_ptr<Event> make_event(Gpu& gpu) override { return std::make_unique<StreamEvent>(gpu); }

  void load_nccl() override { nccl(); }

  std::string make_team_id() override {
    ncclUniqueId id{};
    WEFT_NCCL(ncclGetUniqueId, &id);
    return {id.internal, sizeof id.internal};
  }

  void post(std::shared_ptr<Shipment> shipment) override {
    const std::lock_guard lock(mutex_);
    if (failure_) return;
    if (open_.empty()) first_since_ = Clock::now();
    open_.push_back(std::move(shipment));
    if (!std::exchange(is_running_, true)) std::thread([this] { run(); }).detach();
    changed_.notify_all();
  }

  bool is_idle() override {
    const std::lock_guard lock(mutex_);
    return open_.empty();
  }

  std::optional<Call> find_overdue(std::chrono::duration<double> patience) override {
    const std::lock_guard lock(mutex_);
    if (open_.empty() || Clock::now() - first_since_ < patience) return std::nullopt;
    return open_.front()->call;
  }

  void abort(const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    if (failure_) return;
    failure_ = reason;
    aborted_ = communicators_.abort();
    changed_.notify_all();
  }

  std::optional<std::string> failure() override {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

  void close() override {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, failure_ ? kTimeToAbort : kTimeToClose, [&] { return !is_running_; });
    if (!failure_) return;
    lock.unlock();
    aborted_.wait_for(kTimeToAbort);
  }

 private:
  struct Lane {
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    std::optional<Staging> staging;
  };

  void run() {
    hold_signals();
    try {
      while (wait_for_work()) {
        watch();
        if (const std::shared_ptr<Shipment> next = shipment_at(enqueued_)) enqueue(*next);
      }
      free_communicators();
    } catch (const CudaError& error) {
      const std::shared_ptr<Shipment> first = shipment_at(0);
      abort(first == nullptr ? error.what()
                             : fmt::format("rank {} failed in {}: {}", first->call.rank, to_string(first->call), error.what()));
    }
    const std::lock_guard lock(mutex_);
    is_running_ = false;
    changed_.notify_all();
  }

  bool wait_for_work() {
    std::unique_lock lock(mutex_);
    const auto is_wanted = [&] { return open_.size() > enqueued_ || is_closing_ || failure_; };
    enqueued_ > 0 ? void(changed_.wait_for(lock, kWatchNap, is_wanted)) : changed_.wait(lock, is_wanted);
    return !is_closing_ && !failure_;
  }

  std::shared_ptr<Shipment> shipment_at(size_t index) {
    const std::lock_guard lock(mutex_);
    return index < open_.size() ? open_[index] : nullptr;
  }

  // Makes the GPU's context current, which is also how NCCL learns its device.
  CUstream enter(int gpu_index) {
    Lane& lane = lanes_[gpu_index];
    if (lane.context == nullptr) {
      CUdevice device = 0;
      WEFT_CUDA(cuDeviceGet, &device, gpu_index);
      WEFT_CUDA(cuDevicePrimaryCtxRetain, &lane.context, device);
    }
    WEFT_CUDA(cuCtxSetCurrent, lane.context);
    if (lane.stream == nullptr) WEFT_CUDA(cuStreamCreateWithPriority, &lane.stream, CU_STREAM_NON_BLOCKING, kStreamPriority);
    return lane.stream;
  }

  void enqueue(Shipment& shipment) {
    CUstream stream = enter(shipment.gpu_index);
    if (shipment.host_copy != nullptr) return download(shipment, stream);
    communicators_.open(shipment);
    watch_until([] { return true; });
    WEFT_CUDA(cuStreamWaitEvent, stream, shipment.ready, 0);
    communicators_.issue(shipment, stream);
    watch_until([] { return true; });
    WEFT_CUDA(cuEventRecord, shipment.done, stream);
    ++enqueued_;
    shipment.stage = Shipment::Stage::Enqueued;
  }

  // The copy blocks, so it starts only when nothing lies before it that would need watching.
  void download(Shipment& shipment, CUstream stream) {
    WEFT_CUDA(cuStreamWaitEvent, stream, shipment.ready, 0);
    watch_until([&] { return enqueued_ == 0 && is_reached(driver().cuStreamQuery(stream), "cuStreamQuery"); });
    std::optional<Staging>& staging = lanes_[shipment.gpu_index].staging;
    if (!staging) staging.emplace(stream);
    staging->download(shipment.host_copy, shipment.input.data(), shipment.input.size());
    finish_first();
  }

  // Notes what has finished, throws NCCL's errors, and says whether NCCL is ready for the next call.
  bool watch() {
    const bool is_ready = !communicators_.is_in_progress();
    for (; enqueued_ > 0 && is_reached(driver().cuEventQuery(shipment_at(0)->done), "cuEventQuery"); --enqueued_) finish_first();
    return is_ready;
  }

  // And until NCCL is ready. A launch takes microseconds, and making a communicator takes seconds.
  template <class Condition>
  void watch_until(Condition condition) {
    const Clock::time_point since = Clock::now();
    while (!watch() || !condition()) {
      const Clock::duration waited = Clock::now() - since;
      waited < 1ms ? std::this_thread::yield() : std::this_thread::sleep_for(std::min<Clock::duration>(waited / 64, kWatchNap));
    }
  }

  void finish_first() {
    const std::lock_guard lock(mutex_);
    open_.front()->stage = Shipment::Stage::Finished;
    open_.pop_front();
    first_since_ = Clock::now();
  }

  void free_communicators() {
    while (!communicators_.is_empty()) {
      communicators_.finalize_first();
      watch_until([] { return true; });
      communicators_.destroy_first();
    }
  }

  // Never held during a call to the driver or to NCCL.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Shipment>> open_;
  Clock::time_point first_since_;
  std::optional<std::string> failure_;
  std::future<void> aborted_;
  bool is_running_ = false;
  bool is_closing_ = false;

  // The thread's own.
  size_t enqueued_ = 0;  // of `open_`
  std::map<int, Lane> lanes_;
  Communicators communicators_;
};

}  // namespace

void confirm_transfers() {
  if (const std::optional<std::string> reason = courier().failure()) throw DistError(*reason);
}

}  // namespace weft::runtime::cuda

weft::runtime::Courier& weft::runtime::courier() {
  static Courier* const made = new cuda::NcclCourier();
  return *made;
}
