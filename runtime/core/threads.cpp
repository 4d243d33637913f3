// The pool of threads: workers spin for a while after each job, then sleep.
#include "runtime/core/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/core/signals.h"

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Task = absl::FunctionRef<void(int64_t)>;

constexpr int kMostThreads = 1024;
// More ranges than threads, so that the others can relieve one that is late.
constexpr int64_t kRangesPerThread = 4;
// Longer than the serial gaps inside a training step, since waking a sleeper takes tens of microseconds.
constexpr auto kTimeBeforeSleeping = 500us;
// Yielding lets whoever we wait for have this very core. But on a busy machine it gives away a whole time slice, so it starts
// only after the usual wait is over.
constexpr auto kTimeBeforeYielding = 50us;
constexpr int kPausesBetweenClocks = 64;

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

// Returns whether `ready` came true within about `limit`.
template <typename Condition>
bool spin_until(Condition ready, Clock::duration limit) {
  for (Clock::time_point start;;) {
    for (int i = 0; i < kPausesBetweenClocks; ++i) {
      if (ready()) return true;
      __builtin_ia32_pause();
    }
    const Clock::time_point now = Clock::now();
    if (start == Clock::time_point()) start = now;
    if (now - start > limit) return false;
    if (now - start > kTimeBeforeYielding) sched_yield();
  }
}

// One thread's run of a job's tasks, so that from kernel to kernel it meets data that its cache holds. Its owner takes them from
// the front, and idle threads from the back. The caller waits only for tasks that were taken, so a worker that is asleep or has
// lost its core delays nobody. Everything lies in one cache line, because passing a line between cores is what a job costs.
class alignas(64) Share {
 public:
  void fill(Task task, uint32_t begin, uint32_t end) {
    task_.emplace(task);
    unfinished_.store(end - begin, std::memory_order_relaxed);
    untaken_.store({begin, end}, std::memory_order_release);
  }

  bool has_tasks() const {
    const Range range = untaken_;
    return range.begin < range.end;
  }

  std::optional<uint32_t> take(bool from_front) {
    Range range = untaken_.load(std::memory_order_relaxed);
    while (range.begin < range.end) {
      const Range rest = from_front ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
      if (untaken_.compare_exchange_weak(range, rest)) return from_front ? range.begin : rest.end;
    }
    return std::nullopt;
  }

  // Only between `take` and `finish`, when the job cannot end and the share cannot be filled again.
  void run(uint32_t index) const { (*task_)(index); }
  void finish() { unfinished_.fetch_sub(1, std::memory_order_release); }
  bool is_finished() const { return unfinished_.load(std::memory_order_acquire) == 0; }

 private:
  struct alignas(8) Range {
    uint32_t begin;
    uint32_t end;
  };

  std::atomic<Range> untaken_{Range{0, 0}};
  std::atomic<uint32_t> unfinished_{0};
  std::optional<Task> task_;
};

class Pool {
 public:
  explicit Pool(int size) : size_(size) {}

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
  bool try_run(uint32_t count, Task task) {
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
  void start_workers() {
    shares_ = std::vector<Share>(size());
    const SignalsHeld held;
    try {
      for (size_t index = 1; index < shares_.size(); ++index) workers_.emplace_back([this, index] { serve(index); });
    } catch (const std::system_error&) {
      return;  // The threads that did start take over the other shares.
    }
  }

  // A job with fewer tasks than threads gives one to each of the first.
  void open_job(uint64_t count, Task task) {
    const uint64_t shares = std::min<uint64_t>(shares_.size(), count);
    const auto start_of = [&](uint64_t share) { return static_cast<uint32_t>((count * share + shares - 1) / shares); };
    for (uint64_t share = shares; share-- > 0;) shares_[share].fill(task, start_of(share), start_of(share + 1));
    // Either a worker on its way to sleep sees its tasks, or this sees the worker.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (sleepers_ > 0) wake_sleepers();
  }

  void close_job() {
    for (const Share& share : shares_) spin_until([&] { return share.is_finished(); }, Clock::duration::max());
    if (!failed_) return;
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void work(size_t own_share) {
    for (size_t step = 0; step < shares_.size(); ++step) {
      Share& share = shares_[(own_share + step) % shares_.size()];
      while (const std::optional<uint32_t> index = share.take(step == 0)) {
        try {
          if (!failed_.load(std::memory_order_relaxed)) share.run(*index);
        } catch (...) {
          if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
        share.finish();
      }
    }
  }

  void serve(size_t own_share) {
    inside_task = true;
    const Share& share = shares_[own_share];
    const auto ready = [&] { return share.has_tasks() || stopping_; };
    while (!stopping_) {
      if (!spin_until(ready, kTimeBeforeSleeping)) sleep_unless(ready);
      work(own_share);
    }
  }

  // Any alarm ends it: though the caller may have taken this worker's tasks by then, another job is likely to follow.
  void sleep_unless(absl::FunctionRef<bool()> ready) {
    std::unique_lock lock(bed_);
    ++sleepers_;
    if (!ready()) alarm_.wait(lock);
  }

  void wake_sleepers() {
    {
      const std::lock_guard lock(bed_);
      sleepers_ = 0;
    }
    alarm_.notify_all();
  }

  std::mutex owner_;
  std::vector<std::thread> workers_;
  std::exception_ptr failure_;
  std::mutex bed_;
  std::condition_variable alarm_;

  // Read by every thread in every job, and seldom written.
  alignas(64) std::vector<Share> shares_;
  std::atomic<int> size_;
  std::atomic<int> sleepers_{0};  // that no alarm has rung for
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};
};

// Never destroyed, so that leaving the process waits for no worker.
Pool& pool() {
  static Pool* const instance = [] {
    // The child of a fork has no workers, and they may have held the locks. It starts its own.
    pthread_atfork(nullptr, nullptr, [] { new (&pool()) Pool(pool().size()); });
    return new Pool(usable_cores());
  }();
  return *instance;
}

}  // namespace

int thread_count() { return pool().size(); }

void set_thread_count(int count) { pool().resize(std::clamp(count, 1, kMostThreads)); }

void parallel_tasks(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  const bool is_shared = count > 1 && count <= UINT32_MAX && !inside_task && thread_count() > 1;
  if (is_shared && pool().try_run(static_cast<uint32_t>(count), task)) return;
  for (int64_t index = 0; index < count; ++index) task(index);
}

void parallel_for(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t begin, int64_t end)> body) {
  if (count <= 0) return;
  if (count / 2 < grain || inside_task || thread_count() == 1) return body(0, count);
  const int64_t threads = thread_count();
  int64_t ranges = std::min(count / std::max<int64_t>(grain, 1), threads * kRangesPerThread);
  if (ranges > threads) ranges -= ranges % threads;
  // Captured by value: each reference that a worker follows is another cache line to wait for.
  parallel_tasks(ranges, [body, length = count / ranges, longer = count % ranges](int64_t range) {
    const int64_t begin = length * range + std::min(range, longer);
    body(begin, begin + length + (range < longer ? 1 : 0));
  });
}

}  // namespace weft::runtime
