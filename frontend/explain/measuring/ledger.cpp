#include "frontend/explain/measuring/ledger.h"

#include <fstream>

#include "runtime/core/memory.h"

namespace weft::explain {
namespace {

constexpr size_t kActivityLimit = 20'000;

int64_t nanoseconds_in(auto duration) { return std::chrono::nanoseconds(duration).count(); }

// getrusage would also count the process that this one was forked from.
int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace

Ledger::Ledger(int rank, size_t span_limit, bool samples_lines) : span_limit_(span_limit) {
  // The calendar is the one clock that machines share.
  profile.ranks.push_back({.number = rank, .start = nanoseconds_in(std::chrono::system_clock::now().time_since_epoch())});
  if (samples_lines) sampler_.emplace(is_interpreting_);
}

ActivityId Ledger::identify(const Activity& activity) {
  const bool has_room = profile.activities.size() < kActivityLimit || index_.contains(activity);
  return index_.add(has_room ? activity : Activity{.kind = activity.kind, .name = "others"}, profile.activities);
}

void Ledger::begin(ActivityId activity, const Work& work) {
  if (is_closed_) return;
  if (profile.activities[activity].kind == Kind::Call) calls.push_back(activity);
  scopes_.push_back({activity, work, {}, {}});
  tell_sampler();
  scopes_.back().start = Clock::now();
}

void Ledger::end() {
  if (is_closed_) return;
  const Clock::time_point now = Clock::now();
  const Scope scope = scopes_.back();
  scopes_.pop_back();
  if (profile.activities[scope.activity].kind == Kind::Call) calls.pop_back();
  account(scope, now);
  tell_sampler();
}

void Ledger::record(ActivityId activity, Clock::time_point start, Clock::time_point end, const Work& work) {
  if (!is_closed_) account({activity, work, start, {}}, end);
}

void Ledger::record_flight(ActivityId activity, Clock::time_point start) {
  if (is_closed_) return;
  keep({activity, -1, Span::kInFlight, nanoseconds_in(start - start_), nanoseconds_in(Clock::now() - start),
        static_cast<int64_t>(runtime::allocated_bytes())});
}

void Ledger::tell_sampler() {
  is_interpreting_.store(scopes_.empty() || profile.activities[scopes_.back().activity].kind == Kind::Call,
                         std::memory_order_relaxed);
}

void Ledger::account(const Scope& scope, Clock::time_point end) {
  const Clock::duration duration = end - scope.start;
  if (!scopes_.empty()) scopes_.back().inner += duration;
  Activity& activity = profile.activities[scope.activity];
  ++activity.calls;
  activity.seconds += seconds_in(duration);
  activity.own_seconds += seconds_in(duration - scope.inner);
  activity.longest = std::max(activity.longest, seconds_in(duration));
  activity.bytes += static_cast<double>(scope.work.bytes);
  activity.flops += static_cast<double>(scope.work.flops);

  const int64_t memory = static_cast<int64_t>(runtime::allocated_bytes()) + scope.work.other_memory;
  if (memory > rank().peak_bytes) {
    rank().peak_bytes = memory;
    rank().peak_site = activity.sites.empty() ? Site() : activity.sites[0];
  }
  // Guards are what a call's span has around its graph's.
  if (span_limit_ == 0 || activity.kind == Kind::Guards || activity.kind == Kind::Explaining) return;
  const auto depth = std::ranges::count_if(
      scopes_, [this](const Scope& outer) { return profile.activities[outer.activity].kind != Kind::Guards; });
  keep({scope.activity, scope.work.step, static_cast<int16_t>(depth), nanoseconds_in(scope.start - start_),
        nanoseconds_in(duration), memory});
}

void Ledger::keep(const Span& span) {
  if (rank().spans.size() < span_limit_ / 2) return rank().spans.push_back(span);
  if (span_limit_ == 0) return;
  latest_spans_.push_back(span);
  if (latest_spans_.size() <= span_limit_ / 2) return;
  const Span& oldest = latest_spans_.front();
  if (rank().spans_left_out++ == 0) rank().gap_start = rank().spans.back().start + rank().spans.back().duration;
  rank().gap_end = oldest.start + oldest.duration;
  latest_spans_.pop_front();
}

const Profile& Ledger::close() {
  if (is_closed_) return profile;
  while (!scopes_.empty()) end();
  is_closed_ = true;
  divide_time(Clock::now() - start_);
  sampler_.reset();
  for (Activity& activity : profile.activities) activity.longest_rank = rank().number;
  rank().spans.insert(rank().spans.end(), latest_spans_.begin(), latest_spans_.end());
  rank().peak_bytes = std::max(rank().peak_bytes, static_cast<int64_t>(runtime::allocated_bytes()));
  rank().resident_bytes = peak_resident_bytes();
  profile.sources = sites.sources();
  return profile;
}

// The interpreter has whatever time nothing else accounts for.
void Ledger::divide_time(Clock::duration whole) {
  double rest = seconds_in(whole);
  for (const Activity& activity : profile.activities) {
    if (activity.kind != Kind::Call) rest -= activity.own_seconds;
    if (const Part part = part_of(activity.kind); part != Part::None)
      rank().parts.at(static_cast<size_t>(part)) += activity.own_seconds;
  }
  rank().parts[static_cast<size_t>(Part::Interpreter)] = rest;
  if (sampler_) charge_interpreter(rest);
}

void Ledger::charge_interpreter(double seconds) {
  const std::map<int64_t, int64_t> counts = sampler_->counts();
  double total = 0;
  for (const auto& [place, count] : counts) total += static_cast<double>(count);
  for (const auto& [place, count] : counts) {
    if (place == 0) continue;
    const double share = seconds * static_cast<double>(count) / total;
    Site site = sites.at(place);
    site.is_backward = false;
    identify({.kind = Kind::Interpreter, .name = "interpreter", .sites = {site}, .seconds = share, .own_seconds = share});
  }
}

}  // namespace weft::explain
