// The report on standard output. Every list starts with what took longest, and says what it leaves out.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "frontend/explain/output/reports.h"
#include "frontend/explain/output/table.h"
#include "frontend/explain/wording.h"

namespace weft::explain {
namespace {

constexpr size_t kLongList = 12;
constexpr size_t kShortList = 8;
constexpr size_t kBriefList = 4;
constexpr double kBarLength = 40;

struct Line {
  Site site;
  double seconds = 0;
  double backward_seconds = 0;
  PartTimes parts{};
};

// A fused kernel's time is divided among its lines by their numbers of ops.
std::vector<Line> time_by_line(const Profile& profile) {
  std::map<std::pair<std::string, int>, Line> lines;
  for (const Activity& activity : profile.activities) {
    if (part_of(activity.kind) == Part::None) continue;
    double weight = 0;
    for (const Site& site : activity.sites) weight += site.weight;
    for (const Site& site : activity.sites) {
      const double seconds = activity.own_seconds * site.weight / weight;
      if (site.line == 0 || seconds <= 0) continue;
      Line& line = lines[{site.file, site.line}];
      line.site = site;
      line.seconds += seconds;
      line.backward_seconds += site.is_backward ? seconds : 0;
      line.parts.at(static_cast<size_t>(part_of(activity.kind))) += seconds;
    }
  }
  std::vector<Line> list;
  for (const auto& [key, line] : lines) list.push_back(line);
  return list;
}

// "ranks 0-2, 5"
std::string describe_ranks(const std::vector<int>& ranks) {
  std::string text;
  for (size_t i = 0; i < ranks.size(); ++i) {
    const bool follows = i > 0 && ranks[i - 1] + 1 == ranks[i];
    if (follows && i + 1 < ranks.size() && ranks[i] + 1 == ranks[i + 1]) continue;
    text += fmt::format("{}{}", i == 0 ? "" : (follows ? "-" : ", "), ranks[i]);
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + text;
}

std::string unless_zero(double figure, const std::string& text) { return figure > 0 ? text : ""; }

std::string format_mean(double seconds, int64_t count) {
  return count > 0 ? format_seconds(seconds / static_cast<double>(count)) : "";
}

std::string format_rate(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? format_number(amount / seconds / 1e9) : "";
}

// Cuts `items` to the `limit` that took longest, and returns a line about the rest.
template <class Item>
std::string keep_longest(std::vector<Item>& items, size_t limit) {
  std::ranges::sort(items, std::greater(), &Item::seconds);
  if (items.size() <= limit) return "";
  double seconds = 0;
  const int64_t count = std::ssize(items) - static_cast<int64_t>(limit);
  for (; items.size() > limit; items.pop_back()) seconds += items.back().seconds;
  return fmt::format("  and {} more, with {} in all\n", format_count(count), format_seconds(seconds));
}

class TextReport {
 public:
  explicit TextReport(const Profile& profile) : profile_(profile), total_(profile.seconds()) {
    // Folders only lengthen the tables, unless they tell two files apart.
    std::map<std::string, int> counts;
    for (const auto& [file, text] : profile.sources) ++counts[base_name(file)];
    for (const auto& [file, text] : profile.sources) short_names_[file] = counts[base_name(file)] == 1 ? base_name(file) : file;
  }

  std::string text() const {
    return heading() + parts() + ranks() + functions() + findings(Finding::Type::Break, "Graph breaks") +
           findings(Finding::Type::Retrace, "Traced again") + findings(Finding::Type::Fallback, "Calls left to the interpreter") +
           lines() + work("Kernels and library calls in graphs", {Kind::Kernel, Kind::Library}) +
           work("Eager ops", {Kind::Eager}) + collectives() + memory();
  }

 private:
  static std::string base_name(const std::string& file) { return file.substr(file.rfind('/') + 1); }
  static std::string section(std::string_view title, const std::string& body) {
    return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
  }

  std::string line_of(const Site& site) const {
    return site.line == 0 ? "" : fmt::format("{}:{}", short_names_.at(site.file), site.line);
  }

  std::string code_at(const Site& site, size_t limit) const {
    return site.line == 0 ? "" : shortened(source_line(profile_.sources.at(site.file), site.line), limit);
  }

  // "model.dsl:12,14 (backward) +2"
  std::string lines_of(const Activity& activity) const {
    constexpr size_t kShown = 3;
    if (activity.sites.empty() || activity.sites[0].line == 0) return "";
    const Site& first = activity.sites[0];
    std::vector<int> shown;
    for (const Site& site : activity.sites) {
      if (shown.size() < kShown && site.file == first.file && site.is_backward == first.is_backward) shown.push_back(site.line);
    }
    std::ranges::sort(shown);
    std::string text = short_names_.at(first.file);
    for (const int line : shown) text += fmt::format("{}{}", line == shown[0] ? ':' : ',', line);
    const size_t others = activity.sites.size() - shown.size();
    return text + (first.is_backward ? " backward" : "") + (others > 0 ? fmt::format(" +{}", others) : "");
  }

  std::string only_on(const std::vector<int>& ranks) const {
    return ranks.size() < profile_.ranks.size() ? " on " + describe_ranks(ranks) : "";
  }

  std::vector<Activity> select(std::initializer_list<Kind> kinds) const {
    std::vector<Activity> selected;
    std::ranges::copy_if(profile_.activities, std::back_inserter(selected), [&](const Activity& activity) {
      return activity.calls > 0 && std::ranges::find(kinds, activity.kind) != kinds.end();
    });
    return selected;
  }

  std::string heading() const {
    const double longest = std::ranges::max_element(profile_.ranks, {}, &Rank::seconds)->seconds();
    std::string text = fmt::format("\nweft explain: {} ran for {}", profile_.script, format_seconds(longest));
    if (profile_.rank_count > 1) text += fmt::format(" on {} ranks", profile_.rank_count);
    if (profile_.status != 0) text += fmt::format(", and ended with status {}", profile_.status);
    if (profile_.rank_count == 1) return text + "\n";
    std::vector<int> silent(profile_.rank_count);
    std::iota(silent.begin(), silent.end(), 0);
    for (const Rank& rank : profile_.ranks) std::erase(silent, rank.number);
    return text + "\nCounts and times are sums over the ranks" +
           (silent.empty() ? "" : fmt::format(", without {}, which did not stop in time", describe_ranks(silent))) + ".\n";
  }

  std::string parts() const {
    Table table({"<", ">", ">", "<"});
    const PartTimes parts = profile_.parts();
    for (size_t part = 0; part < parts.size(); ++part) {
      if (parts[part] <= 0) continue;
      const std::string bar(static_cast<size_t>(0.5 + kBarLength * parts[part] / total_), '#');
      table.add({kPartNames.at(part), format_seconds(parts[part]), format_share(parts[part], total_), bar});
    }
    return section("Time", table.text());
  }

  // The ranks that wait least are those that hold up the others.
  std::string ranks() const {
    if (profile_.rank_count == 1) return "";
    std::vector<const Rank*> ranks;
    for (const Rank& rank : profile_.ranks) ranks.push_back(&rank);
    std::string rest;
    if (ranks.size() > kShortList) {
      std::ranges::sort(ranks, {}, [](const Rank* rank) { return rank->parts[static_cast<size_t>(Part::Communication)]; });
      rest = fmt::format("  and {} more, which spent longer in communication\n", ranks.size() - kShortList);
      ranks.resize(kShortList);
    }
    std::vector<std::string> titles{">rank"};
    for (const char* name : kPartNames) titles.push_back(fmt::format(">{}", name));
    titles.emplace_back(">peak memory");
    Table table(titles);
    for (const Rank* rank : ranks) {
      std::vector cells{std::to_string(rank->number)};
      for (const double seconds : rank->parts) cells.push_back(unless_zero(seconds, format_seconds(seconds)));
      cells.push_back(format_bytes(static_cast<double>(rank->peak_bytes)));
      table.add(cells);
    }
    return section("Time by rank", table.text() + rest);
  }

  void add_graphs(const Activity& function, Table& table) const {
    const Activity& original = profile_.relative(function, Kind::Call);
    std::vector<const Graph*> graphs;
    for (const Graph& graph : profile_.graphs) {
      if (&profile_.activities[graph.function] == &original) graphs.push_back(&graph);
    }
    const size_t count = graphs.size();
    if (count > kBriefList) {
      std::ranges::sort(graphs, std::greater(), &Graph::seconds);
      graphs.resize(kBriefList);
      std::ranges::sort(graphs);
    }
    for (const Graph* graph : graphs) {
      const std::string& name = profile_.activities[graph->activity].name;
      table.add({" " + name.substr(std::min(function.name.size(), name.size())), format_count(graph->runs),
                 format_seconds(graph->seconds), format_mean(graph->seconds, graph->runs), "", "",
                 fmt::format("{} in {}{}", format_count(graph->op_count, "op"), format_count(std::ssize(graph->steps), "step"),
                             only_on(graph->ranks))});
    }
    if (count > graphs.size()) table.add({fmt::format("  and {} more", count - graphs.size()), "", "", "", "", "", ""});
  }

  std::string functions() const {
    std::vector<Activity> functions = select({Kind::Call});
    if (functions.empty()) return "\nNo compiled function was called. weft.compile turns a function's ops into fused kernels.\n";
    std::string rest = keep_longest(functions, kShortList);
    if (profile_.graphs_left_out > 0)
      rest += fmt::format("  {} came too late to be listed\n", format_count(profile_.graphs_left_out, "graph"));
    Table table({"<", ">calls", ">time", ">each", ">traces", ">to compile", "<"});
    for (const Activity& function : functions) {
      const Activity& tracing = profile_.relative(function, Kind::Tracing);
      const double seconds = function.seconds - tracing.seconds;
      const double compiling = tracing.own_seconds + profile_.relative(function, Kind::Compiling).own_seconds;
      table.add({shortened(function.name, 40), format_count(function.calls), format_seconds(seconds),
                 format_mean(seconds, function.calls), format_count(tracing.calls),
                 unless_zero(compiling, format_seconds(compiling)), lines_of(function)});
      add_graphs(function, table);
    }
    return section("Compiled functions", table.text() + rest);
  }

  std::string findings(Finding::Type type, std::string_view title) const {
    std::vector<Finding> found;
    std::ranges::copy_if(profile_.findings, std::back_inserter(found), [&](const Finding& one) { return one.type == type; });
    std::ranges::sort(found, {},
                      [](const Finding& one) { return std::tuple(-one.count, one.site.file, one.site.line, one.reason); });
    std::string text;
    for (const Finding& finding : std::span(found).first(std::min(found.size(), kLongList))) {
      text +=
          fmt::format("  {}: {} ({}, {}{})\n", describe_column(finding.site), shortened(finding.reason, 300),
                      profile_.activities[finding.function].name, format_count(finding.count, "time"), only_on(finding.ranks));
      if (type == Finding::Type::Break && finding.site.line != 0) text += fmt::format("      {}\n", code_at(finding.site, 100));
      if (!finding.hint.empty()) text += fmt::format("    hint: {}\n", finding.hint);
    }
    if (found.size() > kLongList) {
      text += fmt::format("  and {} more{}\n", format_count(std::ssize(found) - std::ptrdiff_t{kLongList}),
                          profile_.findings_left_out > 0 ? ", at least" : "");
    }
    return section(title, text);
  }

  std::string lines() const {
    std::vector<Line> lines = time_by_line(profile_);
    if (lines.empty()) return "";
    const std::string rest = keep_longest(lines, kLongList);
    Table table({">time", ">share", ">backward", "<mostly", "<line", "<"});
    for (const Line& line : lines) {
      table.add({format_seconds(line.seconds), format_share(line.seconds, total_),
                 unless_zero(line.backward_seconds, format_seconds(line.backward_seconds)),
                 kPartNames.at(std::ranges::max_element(line.parts) - line.parts.begin()), line_of(line.site),
                 code_at(line.site, 60)});
    }
    return section("Time by line", table.text() + rest);
  }

  std::string work(std::string_view title, std::initializer_list<Kind> kinds) const {
    std::vector<Activity> activities = select(kinds);
    if (activities.empty()) return "";
    // What hardly counts gets less room.
    double seconds = 0;
    for (const Activity& activity : activities) seconds += activity.seconds;
    const std::string rest = keep_longest(activities, seconds < total_ / 10 ? kBriefList : kLongList);
    Table table({">time", ">share", ">calls", ">each", ">bytes", ">GB/s", ">GFLOP/s", "<ops", "<shape", "<lines"});
    for (const Activity& one : activities) {
      table.add({format_seconds(one.seconds), format_share(one.seconds, total_), format_count(one.calls),
                 format_mean(one.seconds, one.calls), format_bytes(one.bytes / static_cast<double>(one.calls)),
                 format_rate(one.bytes, one.seconds), format_rate(one.flops, one.seconds), shortened(one.name, 24), one.shape,
                 lines_of(one)});
    }
    return section(title, table.text() + rest);
  }

  std::string collectives() const {
    std::vector<Activity> starts = select({Kind::Collective});
    if (starts.empty()) return "";
    for (Activity& start : starts) start.seconds += profile_.relative(start, Kind::Wait).seconds;
    const std::string rest = keep_longest(starts, kLongList);
    Table table({">time", ">share", ">calls", ">bytes", ">blocked", ">each", ">longest", "<", "<collective", "<shape", "<line"});
    for (const Activity& start : starts) {
      const Activity& wait = profile_.relative(start, Kind::Wait);
      table.add({format_seconds(start.seconds), format_share(start.seconds, total_), format_count(start.calls),
                 format_bytes(start.bytes / static_cast<double>(start.calls)), format_seconds(wait.seconds),
                 format_mean(wait.seconds, wait.calls), format_seconds(wait.longest),
                 profile_.rank_count > 1 && wait.calls > 0 ? fmt::format("on rank {}", wait.longest_rank) : "", start.name,
                 start.shape, lines_of(start)});
    }
    return section("Collectives", table.text() + rest);
  }

  std::string memory() const {
    const Rank& rank = *std::ranges::max_element(profile_.ranks, {}, &Rank::peak_bytes);
    const std::string line = line_of(rank.peak_site);
    return section(
        "Peak memory",
        fmt::format("  {} in tensors{}{}; the process reached {}\n", format_bytes(static_cast<double>(rank.peak_bytes)),
                    line.empty() ? "" : ", at " + line + (rank.peak_site.is_backward ? " backward" : ""), only_on({rank.number}),
                    format_bytes(static_cast<double>(rank.resident_bytes))));
  }

  const Profile& profile_;
  double total_;
  std::map<std::string, std::string> short_names_;
};

}  // namespace

std::string text_report(const Profile& profile) { return TextReport(profile).text(); }

}  // namespace weft::explain
