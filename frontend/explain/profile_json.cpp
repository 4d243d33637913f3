// The form in which a profile travels between ranks and into the page. It is never read back from a file.
#include <nlohmann/json.hpp>

#include "frontend/explain/profile.h"

namespace weft::explain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, file, line, column, is_backward, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, kind, name, shape, sites, calls, seconds, own_seconds, longest, longest_rank, bytes,
                                   flops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, type, function, reason, hint, site, count, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphStep, activity, sources, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Graph, function, activity, op_count, runs, seconds, steps, ranks)

// Spans are many, so each is a bare list.
static void to_json(nlohmann::json& json, const Span& span) {
  json = {span.activity, span.step, span.depth, span.start, span.duration, span.memory};
}

static void from_json(const nlohmann::json& json, Span& span) { span = {json[0], json[1], json[2], json[3], json[4], json[5]}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rank, number, start, parts, peak_bytes, peak_site, resident_bytes, spans, spans_left_out,
                                   gap_start, gap_end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, script, status, rank_count, ranks, activities, findings, graphs, findings_left_out,
                                   graphs_left_out, sources)

std::string to_json_text(const Profile& profile) {
  nlohmann::json json = profile;
  // The page has no tables of its own.
  json["part_names"] = kPartNames;
  for (int kind = 0; kind <= static_cast<int>(Kind::Explaining); ++kind) {
    json["kinds"].push_back({{"name", name_of(static_cast<Kind>(kind))}, {"part", part_of(static_cast<Kind>(kind))}});
  }
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Profile from_json_text(const std::string& text) { return nlohmann::json::parse(text).get<Profile>(); }

}  // namespace weft::explain
