// Chrome's trace event format: each rank is a process, and times are microseconds since the first rank started.
#include <fmt/core.h>

#include <algorithm>

#include "frontend/explain/output/reports.h"

namespace weft::explain {
namespace {

// A profile's names are printable, so only these two need an escape.
std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) result.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return result + "\"";
}

std::string microseconds(int64_t nanoseconds) { return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000); }

// The fields that all the events of an activity share.
std::string fields_of(const Activity& activity) {
  const bool says_kind = activity.kind == Kind::Tracing || activity.kind == Kind::Compiling || activity.kind == Kind::Wait;
  std::string source;
  for (const Site& site : activity.sites) {
    source += (source.empty() ? "" : ", ") + describe_line(site) + (site.is_backward ? " backward" : "");
  }
  std::string arguments = "\"source\":" + quote(source);
  if (!activity.shape.empty()) arguments += ",\"shape\":" + quote(activity.shape);
  return fmt::format(R"("name":{},"cat":"{}","args":{{{}}})",
                     quote(says_kind ? fmt::format("{} {}", name_of(activity.kind), activity.name) : activity.name),
                     name_of(activity.kind), arguments);
}

class EventWriter {
 public:
  explicit EventWriter(const Profile& profile) {
    for (const Activity& activity : profile.activities) fields_.push_back(fields_of(activity));
  }

  void add_rank(const Rank& rank) {
    rank_ = &rank;
    add('M', 0, fmt::format(R"("name":"process_name","args":{{"name":"rank {}"}})", rank.number));
    add('M', 0, R"("name":"thread_name","args":{"name":"script"})");
    add_memory();
    if (rank.spans_left_out > 0) {
      add('i', rank.gap_start, fmt::format(R"("name":"{} events are left out from here on","s":"p")", rank.spans_left_out));
    }
    // Viewers want a span before those inside it.
    std::vector<Span> spans = rank.spans;
    std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.start, span.depth); });
    for (const Span& span : spans) add_span(span);
  }

  std::string text() const { return "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[" + events_ + "\n]}\n"; }

 private:
  // Viewers take process 0 for the idle task.
  void add(char phase, int64_t time, std::string_view fields) {
    events_ += fmt::format("{0}\n{{\"ph\":\"{1}\",\"pid\":{2},\"tid\":{2},\"ts\":{3},{4}}}", events_.empty() ? "" : ",", phase,
                           rank_->number + 1, microseconds(rank_->start + time), fields);
  }

  void add_span(const Span& span) {
    const std::string& fields = fields_[span.activity];
    if (span.depth != Span::kInFlight)
      return add('X', span.start, fmt::format("\"dur\":{},{}", microseconds(span.duration), fields));
    const std::string flight = fmt::format(R"("id2":{{"local":"{:#x}"}},{})", ++flight_count_, fields);
    add('b', span.start, flight);
    add('e', span.start + span.duration, flight);
  }

  void add_memory() {
    int64_t shown = 0;
    for (const Span& span : rank_->spans) {
      if (std::abs(span.memory - shown) * 100 <= rank_->peak_bytes) continue;
      shown = span.memory;
      add('C', span.start + span.duration, fmt::format(R"("name":"tensors","args":{{"bytes":{}}})", shown));
    }
  }

  std::vector<std::string> fields_;  // for each activity
  const Rank* rank_ = nullptr;
  int64_t flight_count_ = 0;
  std::string events_;
};

}  // namespace

std::string trace_events(const Profile& profile) {
  EventWriter writer(profile);
  for (const Rank& rank : profile.ranks) writer.add_rank(rank);
  return writer.text();
}

}  // namespace weft::explain
