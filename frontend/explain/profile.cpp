#include "frontend/explain/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace weft::explain {
namespace {

struct KindTraits {
  const char* name;
  Part part;
};

// A call's own time is the interpreter's, which is sampled by line.
constexpr std::array<KindTraits, 12> kKinds{{{"call", Part::None},
                                             {"guards", Part::Guards},
                                             {"tracing", Part::Tracing},
                                             {"compiling", Part::Compiling},
                                             {"graph", Part::Graphs},
                                             {"kernel", Part::Graphs},
                                             {"library", Part::Graphs},
                                             {"eager", Part::Eager},
                                             {"collective", Part::Communication},
                                             {"wait", Part::Communication},
                                             {"interpreter", Part::Interpreter},
                                             {"explaining", Part::None}}};

std::string identity_of(const Activity& activity) {
  std::string key = fmt::format("{}\n{}\n{}", name_of(activity.kind), activity.name, activity.shape);
  for (const Site& site : activity.sites) key += fmt::format("\n{} {}", describe_line(site), site.is_backward);
  return key;
}

bool same_line(const Site& a, const Site& b) { return a.line == b.line && a.file == b.file && a.is_backward == b.is_backward; }

void merge_finding(Finding finding, std::vector<Finding>& findings) {
  const auto equal = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.type == finding.type && other.function == finding.function && other.reason == finding.reason &&
           same_line(other.site, finding.site) && other.site.column == finding.site.column;
  });
  if (equal == findings.end()) return findings.push_back(std::move(finding));
  equal->count += finding.count;
  equal->ranks.push_back(finding.ranks[0]);
}

void merge_graph(Graph graph, std::vector<Graph>& graphs) {
  const auto equal = std::ranges::find_if(graphs, [&](const Graph& other) {
    return other.activity == graph.activity &&
           std::ranges::equal(other.steps, graph.steps, {}, &GraphStep::activity, &GraphStep::activity);
  });
  if (equal == graphs.end()) return graphs.push_back(std::move(graph));
  equal->runs += graph.runs;
  equal->seconds += graph.seconds;
  for (size_t i = 0; i < graph.steps.size(); ++i) equal->steps[i].seconds += graph.steps[i].seconds;
  equal->ranks.push_back(graph.ranks[0]);
}

void merge_rank(Profile part, ActivityIndex& index, Profile& whole) {
  std::vector<ActivityId> renamed;
  for (const Activity& activity : part.activities) renamed.push_back(index.add(activity, whole.activities));
  const auto rename = [&](ActivityId& id) { id = renamed[id]; };
  for (Finding& finding : part.findings) {
    rename(finding.function);
    merge_finding(std::move(finding), whole.findings);
  }
  for (Graph& graph : part.graphs) {
    rename(graph.function);
    rename(graph.activity);
    for (GraphStep& step : graph.steps) rename(step.activity);
    merge_graph(std::move(graph), whole.graphs);
  }
  for (Span& span : whole.ranks.emplace_back(std::move(part.ranks[0])).spans) rename(span.activity);
  whole.findings_left_out += part.findings_left_out;
  whole.graphs_left_out += part.graphs_left_out;
  whole.sources.merge(part.sources);
}

}  // namespace

std::string describe_line(const Site& site) { return site.line == 0 ? "" : fmt::format("{}:{}", site.file, site.line); }

std::string describe_column(const Site& site) {
  return site.line == 0 ? "the standard library" : fmt::format("{}:{}", describe_line(site), site.column);
}

const char* name_of(Kind kind) { return kKinds.at(static_cast<size_t>(kind)).name; }

Part part_of(Kind kind) { return kKinds.at(static_cast<size_t>(kind)).part; }

ActivityId ActivityIndex::add(const Activity& activity, std::vector<Activity>& activities) {
  const auto [entry, is_new] = ids_.try_emplace(identity_of(activity), activities.size());
  if (is_new) {
    activities.push_back(activity);
    return entry->second;
  }
  Activity& total = activities[entry->second];
  total.calls += activity.calls;
  total.seconds += activity.seconds;
  total.own_seconds += activity.own_seconds;
  total.bytes += activity.bytes;
  total.flops += activity.flops;
  if (activity.longest > total.longest) {
    total.longest = activity.longest;
    total.longest_rank = activity.longest_rank;
  }
  return entry->second;
}

bool ActivityIndex::contains(const Activity& activity) const { return ids_.contains(identity_of(activity)); }

double Rank::seconds() const { return std::accumulate(parts.begin(), parts.end(), 0.0); }

PartTimes Profile::parts() const {
  PartTimes sums{};
  for (const Rank& rank : ranks) std::ranges::transform(sums, rank.parts, sums.begin(), std::plus());
  return sums;
}

double Profile::seconds() const {
  const PartTimes sums = parts();
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

const Activity& Profile::relative(const Activity& activity, Kind kind) const {
  static const Activity kNone;
  const auto found = std::ranges::find_if(activities, [&](const Activity& other) {
    return other.kind == kind && other.name == activity.name && other.shape == activity.shape &&
           std::ranges::equal(other.sites, activity.sites, same_line);
  });
  return found != activities.end() ? *found : kNone;
}

Profile merge(std::vector<Profile> profiles) {
  Profile whole;
  ActivityIndex index;
  for (Profile& part : profiles) merge_rank(std::move(part), index, whole);
  const int64_t first = std::ranges::min_element(whole.ranks, {}, &Rank::start)->start;
  for (Rank& rank : whole.ranks) rank.start -= first;
  return whole;
}

}  // namespace weft::explain
