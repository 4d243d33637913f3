// Keeps one rank's times and its timeline, in memory that does not grow with the length of the run.
#pragma once

#include <chrono>
#include <deque>

#include "frontend/explain/measuring/sampler.h"
#include "frontend/explain/measuring/sites.h"

namespace weft::explain {

using Clock = std::chrono::steady_clock;

inline double seconds_in(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

// What is known of one stretch of work besides its time.
struct Work {
  int64_t bytes = 0;
  int64_t flops = 0;
  int32_t step = -1;
  // What it held that runtime::allocated_bytes no longer counts, or never did.
  int64_t other_memory = 0;
};

class Ledger {
 public:
  // The timeline keeps the first and the last `span_limit / 2` spans.
  Ledger(int rank, size_t span_limit, bool samples_lines);

  // Once there are too many, a new one joins the "others" of its kind.
  ActivityId identify(const Activity& activity);

  // These nest.
  void begin(ActivityId activity, const Work& work = {});
  void end();
  // For work that has ended, with nothing inside it.
  void record(ActivityId activity, Clock::time_point start, Clock::time_point end, const Work& work);
  // For a collective whose wait has just ended. It only goes on the timeline.
  void record_flight(ActivityId activity, Clock::time_point start);

  // Ends whatever is under way, and completes the profile. Nothing is measured from here on.
  const Profile& close();

  Profile profile;
  Sites sites;
  // The compiled functions whose calls are under way, the innermost last.
  std::vector<ActivityId> calls;

 private:
  struct Scope {
    ActivityId activity;
    Work work;
    Clock::time_point start;
    Clock::duration inner;
  };

  void account(const Scope& scope, Clock::time_point end);
  void keep(const Span& span);
  void tell_sampler();
  void divide_time(Clock::duration whole);
  void charge_interpreter(double seconds);
  Rank& rank() { return profile.ranks[0]; }

  ActivityIndex index_;
  std::vector<Scope> scopes_;
  size_t span_limit_;
  std::deque<Span> latest_spans_;
  Clock::time_point start_ = Clock::now();
  bool is_closed_ = false;
  std::atomic<bool> is_interpreting_ = true;
  std::optional<Sampler> sampler_;
};

// An activity, for as long as this lives.
class Timed {
 public:
  Timed(Ledger& ledger, ActivityId activity, const Work& work = {}) : ledger_(ledger) { ledger.begin(activity, work); }
  ~Timed() { ledger_.end(); }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;

 private:
  Ledger& ledger_;
};

}  // namespace weft::explain
