// Runs the work of streams. Work runs as soon as all that comes before it is done, which is at once unless it waits for
// another process. The host learns that it is done only by synchronizing.
#pragma once

#include <deque>

#include "tests/cuda/doubles/driver/clock.h"
#include "tests/cuda/doubles/driver/contexts.h"

namespace weft::doubles {

struct Work {
  const char* name;
  Stamp stamp;
  Clock before;
  services::Step step;
};

// Lives as long as the process.
struct Queue {
  size_t number = 0;
  const Context* context = nullptr;
  Clock clock;  // all that the next work will come after
  std::deque<Work> waiting;
};

Queue& make_queue(const Context& context);

// Gets the stamp of the work that it makes.
using StampedIssue = std::function<services::Step(Stamp)>;
void submit(Queue& queue, const char* name, const StampedIssue& issue);

// All that the host has synchronized with.
const Clock& host_clock();
// All that has been submitted in a context.
Clock clock_of(const Context& context);

// For a call in which the real driver may wait for all of the context's work, and keep other threads out meanwhile.
void stall_if_asked(const Context& context);
// Blocks, and yet tells the host nothing.
void wait_for(const Clock& clock);
void synchronize(const Clock& clock);
// Synchronizes if it returns true. Some of the time it returns false for work that is done, as a GPU that runs behind would.
bool query(const Clock& clock);

}  // namespace weft::doubles
