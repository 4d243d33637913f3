#include "tests/cuda/doubles/driver/queues.h"

#include <bit>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "tests/cuda/doubles/driver/memory.h"
#include "tests/cuda/doubles/driver/pinned.h"
#include "tests/cuda/doubles/driver/reports.h"

namespace weft::doubles {
namespace {

using std::chrono::microseconds;

constexpr microseconds kShortestPause{20};
constexpr microseconds kLongestPause{2000};

struct Timeline {
  std::deque<Queue> queues;
  Clock done;
  Clock host;
  bool has_worker = false;
  bool is_stalled = false;
  uint64_t queries = 0;
};

Timeline& timeline() { return lasting<Timeline>(); }

bool is_idle() {
  return std::ranges::all_of(timeline().queues, [](const Queue& queue) { return queue.waiting.empty(); });
}

bool try_to_finish(Queue& queue) {
  if (queue.waiting.empty() || !timeline().done.covers(queue.waiting.front().before)) return false;
  Work& work = queue.waiting.front();
  const char* outer = std::exchange(current_activity, work.name);
  TrackedMemory memory(*queue.context);
  const bool is_finished = services::is_dry() || work.step(memory);
  add_footprint(work.name, work.stamp, work.before, std::move(memory.footprint));
  current_activity = outer;
  if (!is_finished) return false;
  timeline().done.join(work.stamp);
  queue.waiting.pop_front();
  return true;
}

void run_ready_work() {
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (Queue& queue : timeline().queues) {
      while (try_to_finish(queue)) has_moved = true;
    }
  }
}

// Deferred work has to go on while the host waits for something else, such as a message from the peer that needs that work.
void start_worker() {
  if (std::exchange(timeline().has_worker, true)) return;
  std::thread([] {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const auto lock = services::begin_call("deferred work");
    services::wait_until(is_idle);
    timeline().has_worker = false;
  }).detach();
}

void let_host_see(const Clock& clock) {
  timeline().host.join(clock);
  settle_transfers(timeline().host);
  if (is_idle()) forget_footprints(timeline().host);
}

}  // namespace

void services::wait_until(const std::function<bool()>& is_over) {
  for (microseconds pause = kShortestPause;; pause = std::min(pause + (pause / 4), kLongestPause)) {
    run_ready_work();
    if (is_over()) return;
    big_lock().unlock();
    std::this_thread::sleep_for(pause);
    big_lock().lock();
  }
}

Queue& make_queue(const Context& context) {
  return timeline().queues.emplace_back(Queue{.number = timeline().queues.size(), .context = &context});
}

void submit(Queue& queue, const char* name, const StampedIssue& issue) {
  queue.clock.join(timeline().host);
  Clock before = queue.clock;
  const Stamp stamp = queue.clock.advance(queue.number);
  queue.waiting.push_back({name, stamp, std::move(before), issue(stamp)});
  if (queue.waiting.size() == 1 && !try_to_finish(queue)) start_worker();
}

const Clock& host_clock() { return timeline().host; }

Clock clock_of(const Context& context) {
  Clock clock;
  for (const Queue& queue : timeline().queues) {
    if (queue.context == &context) clock.join(queue.clock);
  }
  return clock;
}

void wait_for(const Clock& clock) {
  services::wait_until([clock] { return timeline().done.covers(clock); });
}

bool services::is_stalled() { return timeline().is_stalled; }

void stall_if_asked(const Context& context) {
  if (setting("WEFT_DOUBLE_STALLS") != "1") return;
  timeline().is_stalled = true;
  wait_for(clock_of(context));
  timeline().is_stalled = false;
}

void synchronize(const Clock& clock) {
  services::count("synchronizations");
  services::log(current_activity);
  // Other threads may change the original while this one waits.
  const Clock wanted = clock;
  wait_for(wanted);
  let_host_see(wanted);
}

bool query(const Clock& clock) {
  services::count("queries");
  if (timeline().host.covers(clock)) return true;
  run_ready_work();
  // A fixed period could keep in step with a caller that polls several events in turn, and starve one of them.
  const bool pretends = std::popcount(timeline().queries++) % 2 == 0;
  if (pretends || !timeline().done.covers(clock)) return false;
  let_host_see(clock);
  return true;
}

}  // namespace weft::doubles
