// Joins the files of frontend/explain/page and a profile into one page. Users' text enters only as JSON, and the page's
// scripts put it into text nodes.
#include <algorithm>

#include "frontend/explain/output/reports.h"

namespace weft::explain {
namespace {

// For all ranks together. More would make the page slow to open.
constexpr size_t kSpanLimit = 40'000;

void cut_timeline(Rank& rank, size_t limit) {
  if (rank.spans.size() <= limit) return;
  const auto first = rank.spans.begin() + static_cast<ptrdiff_t>(limit / 2);
  const auto last = rank.spans.end() - static_cast<ptrdiff_t>(limit / 2);
  rank.gap_start = first[-1].start + first[-1].duration;
  rank.gap_end = std::max(rank.gap_end, last[-1].start + last[-1].duration);
  rank.spans_left_out += last - first;
  rank.spans.erase(first, last);
}

// Without a '<', nothing can end the script element or open a comment in it.
std::string embedded_json(const Profile& profile) {
  std::string text;
  for (const char letter : to_json_text(profile)) letter == '<' ? text += "\\u003c" : text += letter;
  return text;
}

std::string_view page_file(std::string_view path) { return std::ranges::find(page_files(), path, &PageFile::path)->text; }

}  // namespace

// In page.html, {{NAME}} stands for the file of that name, and {{profile}} for the data.
std::string html_page(Profile profile) {
  for (Rank& rank : profile.ranks) cut_timeline(rank, std::max<size_t>(kSpanLimit / profile.ranks.size(), 2));
  std::string page;
  std::string_view rest = page_file("page.html");
  for (size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    page.append(rest.substr(0, open)).append(name == "profile" ? embedded_json(profile) : std::string(page_file(name)));
    rest.remove_prefix(close + 2);
  }
  return page.append(rest);
}

}  // namespace weft::explain
