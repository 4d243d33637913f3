#include "frontend/explain/measuring/sites.h"

#include <algorithm>

#include "frontend/explain/measuring/costs.h"
#include "frontend/explain/wording.h"

namespace weft::explain {

using lang::SourceFile;

lang::SourcePlace backward_place(lang::SourcePlace forward) {
  const uint32_t begin = SourceFile::span_of(forward).begin;
  return SourceFile::of(forward).place({begin, begin});
}

Site Sites::at(lang::SourcePlace place) {
  if (place == 0) return {};
  const SourceFile& file = SourceFile::of(place);
  const auto [begin, end] = SourceFile::span_of(place);
  Site site{printable(file.name()), file.line_at(begin), file.column_at(begin), begin == end};
  files_.try_emplace(site.file, &file);
  return site;
}

std::vector<Site> Sites::of(const jit::Step& step) {
  std::map<lang::SourcePlace, int> counts;
  for (const ir::Node* node : nodes_of(step)) ++counts[node->source];
  counts.erase(0);
  std::vector<Site> sites;
  for (const auto& [place, count] : counts) {
    Site site = at(place);
    site.weight = count;
    const auto known = std::ranges::find_if(sites, [&](const Site& other) {
      return other.line == site.line && other.is_backward == site.is_backward && other.file == site.file;
    });
    known != sites.end() ? void(known->weight += count) : sites.push_back(std::move(site));
  }
  std::ranges::sort(sites, {}, [](const Site& site) { return std::tuple(-site.weight, site.is_backward, site.line, site.file); });
  return sites;
}

std::map<std::string, std::string> Sites::sources() const {
  std::map<std::string, std::string> texts;
  for (const auto& [name, file] : files_) texts[name] = file->text();
  return texts;
}

std::string line_at(lang::SourcePlace place) {
  const SourceFile& file = SourceFile::of(place);
  return source_line(file.text(file.line_around(SourceFile::span_of(place).begin)), 1);
}

}  // namespace weft::explain
