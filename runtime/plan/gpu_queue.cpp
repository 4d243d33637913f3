#include "runtime/plan/gpu_queue.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace weft::runtime::plan {
namespace {

// Launching a graph costs about as much as launching two kernels.
constexpr size_t kShortestStretch = 3;
constexpr int64_t kPatienceGrowth = 8;

}  // namespace

void GpuQueue::add(cuda::Gpu& gpu, size_t step) {
  gpu_ = &gpu;
  waiting_.push_back(step);
}

void GpuQueue::note_arguments(size_t step, Describe describe) {
  History& history = histories_[step];
  arguments_.clear();
  describe(step, arguments_);
  if (arguments_ == history.arguments) {
    ++history.repeats;
    return;
  }
  history.arguments.swap(arguments_);
  if (history.is_steady()) history.repeats_needed *= kPatienceGrowth;
  history.repeats = 0;
  // The stretch that it was part of, if any.
  if (const auto after = stretches_.upper_bound(step); after != stretches_.begin()) {
    if (const auto holder = std::prev(after); holder->second.last >= step) stretches_.erase(holder);
  }
}

void GpuQueue::flush(Describe describe, Enqueue enqueue) {
  const absl::Cleanup forget = [this] { waiting_.clear(); };
  for (const size_t step : waiting_) note_arguments(step, describe);
  const auto is_steady = [this](size_t step) { return histories_[step].is_steady(); };
  for (auto first = waiting_.begin(); first != waiting_.end();) {
    const auto end = std::find_if_not(first, waiting_.end(), is_steady);
    unfinished = *first;
    if (static_cast<size_t>(end - first) >= kShortestStretch) {
      run_stretch({first, end}, enqueue);
      first = end;
    } else {
      enqueue(*first++);
    }
  }
}

void GpuQueue::run_stretch(std::span<const size_t> steps, Enqueue enqueue) {
  auto found = stretches_.find(steps.front());
  if (found == stretches_.end() || found->second.last != steps.back()) {
    std::erase_if(stretches_,
                  [&](const auto& other) { return other.first <= steps.back() && other.second.last >= steps.front(); });
    found = stretches_.emplace(steps.front(), Stretch{steps.back(), record(steps, enqueue)}).first;
  }
  found->second.recording->replay();
}

std::unique_ptr<cuda::Recording> GpuQueue::record(std::span<const size_t> steps, Enqueue enqueue) {
  gpu_->begin_recording();
  try {
    std::ranges::for_each(steps, enqueue);
  } catch (...) {
    gpu_->end_recording();
    throw;
  }
  return gpu_->end_recording();
}

}  // namespace weft::runtime::plan
