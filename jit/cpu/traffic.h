// How a kernel treats the caches. Most kernels wait for memory and not for arithmetic.
#pragma once

#include "jit/loops/schedule.h"

namespace weft::jit {

// An array that a kernel walks from end to end.
struct Stream {
  const ir::Buffer* memory = nullptr;
  const Index* index = nullptr;
};

// A result may take the memory of an operand that nothing reads afterwards. Its lines are then in the cache already.
struct Reuse {
  const ir::Buffer* operand = nullptr;
  const ir::Buffer* result = nullptr;
};

struct TrafficPlan {
  std::vector<Reuse> reuses;
  std::vector<const Store*> bypassing;       // too large to stay in a cache, so their lines are never fetched
  bool realigns = false;                     // the last pass starts each row with as much of a vector as aligns those stores
  std::vector<std::vector<Stream>> fetches;  // for each pass, what it fetches ahead
};

TrafficPlan plan_traffic(const Kernel& kernel, const Schedule& schedule, int lanes);

}  // namespace weft::jit
