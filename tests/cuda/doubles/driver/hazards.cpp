#include "tests/cuda/doubles/driver/hazards.h"

#include <deque>
#include <optional>

#include "tests/cuda/doubles/calls.h"

namespace weft::doubles {
namespace {

// The real driver stalls a host that is about a thousand launches ahead, so older work than this is surely done.
constexpr size_t kMostRemembered = 4096;

struct Record {
  const char* name;
  Stamp stamp;
  Footprint footprint;
};

// For each queue, oldest first.
std::vector<std::deque<Record>>& histories() { return lasting<std::vector<std::deque<Record>>>(); }

void sort_and_merge(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  size_t kept = 0;
  for (const Range range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

std::optional<Range> first_overlap(const std::vector<Range>& left, const std::vector<Range>& right) {
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    const Range both{std::max(a->begin, b->begin), std::min(a->end, b->end)};
    if (both.begin < both.end) return both;
    ++(a->end < b->end ? a : b);
  }
  return std::nullopt;
}

void insist_apart(const std::vector<Range>& ours, const char* our_verb, const Record& other, bool are_their_writes) {
  const std::optional<Range> both = first_overlap(ours, are_their_writes ? other.footprint.writes : other.footprint.reads);
  WEFT_INSIST(!both, "it {} {} bytes at {:#x} that {} {} on stream {}, and no event or synchronization orders the two", our_verb,
              both->end - both->begin, both->begin, other.name, are_their_writes ? "writes" : "reads", other.stamp.queue);
}

void insist_ordered(const Footprint& footprint, const char* writing_verb, const Clock& before) {
  for (const std::deque<Record>& history : histories()) {
    for (auto other = history.rbegin(); other != history.rend() && !before.covers(other->stamp); ++other) {
      insist_apart(footprint.reads, "reads", *other, true);
      insist_apart(footprint.writes, writing_verb, *other, true);
      insist_apart(footprint.writes, writing_verb, *other, false);
    }
  }
}

}  // namespace

void add_footprint(const char* name, Stamp stamp, const Clock& before, Footprint footprint) {
  if (footprint.reads.empty() && footprint.writes.empty()) return;
  sort_and_merge(footprint.reads);
  sort_and_merge(footprint.writes);
  Clock with_own_earlier_steps = before;
  with_own_earlier_steps.join(stamp);
  insist_ordered(footprint, "writes", with_own_earlier_steps);
  if (stamp.queue >= histories().size()) histories().resize(stamp.queue + 1);
  std::deque<Record>& history = histories()[stamp.queue];
  history.push_back({name, stamp, std::move(footprint)});
  if (history.size() > kMostRemembered) history.pop_front();
}

void insist_unused(Range range, const Clock& before) { insist_ordered({.writes = {range}}, "frees", before); }

void forget_footprints(const Clock& settled) {
  for (std::deque<Record>& history : histories()) {
    while (!history.empty() && settled.covers(history.front().stamp)) history.pop_front();
  }
}

}  // namespace weft::doubles
