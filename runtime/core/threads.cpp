// The pool of threads: workers spin for a while after each job, then sleep.
#include "runtime/core/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace weft::runtime {
namespace {

using Task = absl::FunctionRef<void(int64_t)>;

constexpr int kMostThreads = 1024;
// More ranges than threads, so that the others can relieve one that is late.
constexpr int64_t kRangesPerThread = 4;
// Longer than the serial gaps inside a training step, since waking a sleeper takes tens of microseconds.
constexpr auto kSpinTime = std::chrono::microseconds(500);
constexpr int kPausesBetweenYields = 128;

thread_local bool inside_task = false;

// A container may see every core of its host and still be allowed only a few cores' worth of time.
int cores_in_quota() {
  std::FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "re");
  if (file == nullptr) return kMostThreads;
  double quota = 0;
  double period = 0;
  const bool limited = std::fscanf(file, "%lf %lf", &quota, &period) == 2 && period > 0;
  std::fclose(file);
  return limited ? static_cast<int>(std::clamp<double>(quota / period + 0.5, 1, kMostThreads)) : kMostThreads;
}

int usable_cores() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  const int count = known ? CPU_COUNT(&cores) : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(count, 1, cores_in_quota());
}

// Yields if `ready` is slow to come true, because the thread that we wait for may need this very core.
template <typename Condition>
bool spin_briefly(Condition ready) {
  for (int i = 0; i < kPausesBetweenYields; ++i) {
    if (ready()) return true;
    __builtin_ia32_pause();
  }
  sched_yield();
  return ready();
}

class Pool {
 public:
  int size() const { return size_.load(std::memory_order_relaxed); }

  void resize(int size) {
    const std::lock_guard lock(owner_);
    if (size == this->size()) return;
    stopping_ = true;
    wake_sleepers();
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
    shares_.clear();
    stopping_ = false;
    size_ = size;
  }

  // False if another thread is using the pool.
  bool try_run(int64_t count, Task task) {
    const std::unique_lock lock(owner_, std::try_to_lock);
    if (!lock.owns_lock()) return false;
    if (shares_.empty()) start_workers();
    open_job(count, task);
    inside_task = true;
    work(0);
    inside_task = false;
    close_job();
    return true;
  }

 private:
  // Each thread starts on its own run of tasks, so that from kernel to kernel it meets data that its cache holds.
  struct alignas(64) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  // The gate holds the job's number, whether workers may still join it, and how many are inside. The caller waits only for
  // those inside, so a worker that is asleep or has lost its core delays nobody.
  static constexpr uint64_t kOpen = uint64_t{1} << 16;
  static constexpr uint64_t kVisitors = kOpen - 1;
  static constexpr uint64_t kNextJob = kOpen << 1;

  void start_workers() {
    shares_ = std::vector<Share>(size());
    try {
      for (size_t index = 1; index < shares_.size(); ++index) workers_.emplace_back([this, index] { serve(index); });
    } catch (const std::system_error&) {
      return;  // The threads that did start take over the other shares.
    }
  }

  void open_job(int64_t count, const Task& task) {
    const auto shares = static_cast<int64_t>(shares_.size());
    const auto start_of = [&](int64_t share) { return (count * share + shares - 1) / shares; };
    for (int64_t share = 0; share < shares; ++share) {
      shares_[share].next.store(start_of(share), std::memory_order_relaxed);
      shares_[share].end = start_of(share + 1);
    }
    task_ = &task;
    gate_ += kNextJob + kOpen;
    if (sleepers_ > 0) wake_sleepers();
  }

  void close_job() {
    gate_ -= kOpen;
    while (!spin_briefly([&] { return (gate_ & kVisitors) == 0; })) continue;
    if (!failed_) return;
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void work(size_t own_share) {
    try {
      for (size_t step = 0; step < shares_.size(); ++step) drain(shares_[(own_share + step) % shares_.size()]);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void drain(Share& share) {
    while (share.next.load(std::memory_order_relaxed) < share.end && !failed_.load(std::memory_order_relaxed)) {
      const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index < share.end) (*task_)(index);
    }
  }

  void serve(size_t own_share) {
    inside_task = true;
    uint64_t last_job = 0;
    while (true) {
      await_job_after(last_job);
      if (stopping_) return;
      uint64_t gate = gate_;
      while ((gate & kOpen) != 0 && !gate_.compare_exchange_weak(gate, gate + 1)) continue;
      last_job = gate / kNextJob;
      if ((gate & kOpen) == 0) continue;
      work(own_share);
      --gate_;
    }
  }

  void await_job_after(uint64_t last_job) {
    const auto ready = [&] { return gate_ / kNextJob != last_job || stopping_; };
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      if (spin_briefly(ready)) return;
    } while (std::chrono::steady_clock::now() < deadline);
    std::unique_lock lock(bed_);
    ++sleepers_;
    alarm_.wait(lock, ready);
    --sleepers_;
  }

  void wake_sleepers() {
    const std::lock_guard lock(bed_);
    alarm_.notify_all();
  }

  std::mutex owner_;
  std::atomic<int> size_{usable_cores()};
  std::vector<std::thread> workers_;
  std::exception_ptr failure_;
  std::mutex bed_;
  std::condition_variable alarm_;

  alignas(64) std::vector<Share> shares_;
  std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};

  alignas(64) std::atomic<uint64_t> gate_{0};
  const Task* task_ = nullptr;
};

// Never destroyed, so that leaving the process waits for no worker.
Pool& pool() {
  static Pool* const instance = new Pool;
  return *instance;
}

}  // namespace

int thread_count() { return pool().size(); }

void set_thread_count(int count) { pool().resize(std::clamp(count, 1, kMostThreads)); }

void parallel_tasks(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  if (count > 1 && !inside_task && thread_count() > 1 && pool().try_run(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index);
}

void parallel_for(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t begin, int64_t end)> body) {
  if (count <= 0) return;
  if (count / 2 < grain || inside_task || thread_count() == 1) return body(0, count);
  const int64_t threads = thread_count();
  int64_t ranges = std::min(count / std::max<int64_t>(grain, 1), threads * kRangesPerThread);
  if (ranges > threads) ranges -= ranges % threads;
  const auto start_of = [&](int64_t range) { return count / ranges * range + std::min(range, count % ranges); };
  parallel_tasks(ranges, [&](int64_t range) { body(start_of(range), start_of(range + 1)); });
}

}  // namespace weft::runtime
