// Finds out which lines the interpreter spends its time on, by looking at its stack from another thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace weft::explain {

class Sampler {
 public:
  // Takes a sample each millisecond in which `is_wanted` is true.
  explicit Sampler(const std::atomic<bool>& is_wanted);
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // By place in the user's source.
  std::map<int64_t, int64_t> counts();

 private:
  void sample(const std::atomic<bool>& is_wanted);

  std::mutex mutex_;
  std::condition_variable alarm_;
  bool is_stopping_ = false;
  std::map<int64_t, int64_t> counts_;
  std::thread thread_;
};

}  // namespace weft::explain
