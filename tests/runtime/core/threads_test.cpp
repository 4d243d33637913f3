// The pool runs each task once, however it is used.
#include "runtime/core/threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

namespace weft::runtime {
namespace {

void expect_each_runs_once(int64_t count) {
  std::vector<int> runs(count);
  parallel_tasks(count, [&](int64_t task) { ++runs[task]; });
  ASSERT_EQ(runs, std::vector<int>(count, 1));
}

TEST(Threads, EachTaskRunsOnceAsThePoolIsResized) {
  for (const int threads : {3, 1, 5, 2}) {
    set_thread_count(threads);
    EXPECT_EQ(thread_count(), threads);
    for (int64_t round = 0; round < 2000; ++round) expect_each_runs_once(round % 23);
  }
}

TEST(Threads, SleepingWorkersWakeAndWorkTogether) {
  set_thread_count(3);
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> arrived = 0;
    parallel_tasks(3, [&](int64_t) {
      ++arrived;
      while (arrived < 3) std::this_thread::yield();
    });
    EXPECT_EQ(arrived, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(Threads, RangesCoverTheCountAndRespectTheGrain) {
  set_thread_count(3);
  for (const int64_t count : {0, 10, 19, 20, 21, 1001}) {
    std::vector<int> visits(count);
    parallel_for(count, 10, [&](int64_t begin, int64_t end) {
      EXPECT_GE(end - begin, 10);
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST(Threads, NestedCallsStayOnTheirThread) {
  set_thread_count(3);
  parallel_tasks(6, [](int64_t) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_tasks(4, [&](int64_t) { EXPECT_EQ(std::this_thread::get_id(), outer); });
  });
}

TEST(Threads, AnExceptionReachesTheCallerAndThePoolGoesOn) {
  set_thread_count(3);
  EXPECT_THROW(parallel_tasks(50, [](int64_t task) { task == 40 ? throw std::out_of_range("task") : void(); }),
               std::out_of_range);
  expect_each_runs_once(50);
}

TEST(Threads, SeveralThreadsMayCall) {
  set_thread_count(3);
  const auto call = [] {
    for (int round = 0; round < 500; ++round) expect_each_runs_once(9);
  };
  std::thread other(call);
  call();
  other.join();
}

}  // namespace
}  // namespace weft::runtime
