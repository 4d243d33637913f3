// Vector clocks: what is known to have happened before something else.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weft::doubles {

// One piece of work: the `tick`th, counted from 1, of the queue with that number.
struct Stamp {
  size_t queue = 0;
  uint64_t tick = 0;
};

class Clock {
 public:
  bool covers(Stamp stamp) const { return stamp.tick <= (stamp.queue < ticks_.size() ? ticks_[stamp.queue] : 0); }

  bool covers(const Clock& other) const {
    for (size_t queue = 0; queue < other.ticks_.size(); ++queue) {
      if (!covers(Stamp{queue, other.ticks_[queue]})) return false;
    }
    return true;
  }

  void join(Stamp stamp) { at(stamp.queue) = std::max(at(stamp.queue), stamp.tick); }

  void join(const Clock& other) {
    for (size_t queue = 0; queue < other.ticks_.size(); ++queue) join(Stamp{queue, other.ticks_[queue]});
  }

  Stamp advance(size_t queue) { return {queue, ++at(queue)}; }

 private:
  uint64_t& at(size_t queue) {
    if (queue >= ticks_.size()) ticks_.resize(queue + 1);
    return ticks_[queue];
  }

  std::vector<uint64_t> ticks_;
};

}  // namespace weft::doubles
