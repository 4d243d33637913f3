#include "frontend/explain/output/table.h"

#include <algorithm>

#include "lang/builtins/text/unicode.h"

namespace weft::explain {

std::string Table::text() const {
  std::vector<std::string> lines(rows_.size());
  for (size_t column = 0; column < rows_[0].size(); ++column) {
    const auto cell = [&](size_t row) { return std::string_view(rows_[row].at(column)).substr(row == 0 ? 1 : 0); };
    size_t width = 0;
    for (size_t row = 1; row < rows_.size(); ++row) width = std::max(width, lang::unicode::count(cell(row)));
    if (width == 0) continue;
    width = std::max(width, cell(0).size());
    for (size_t row = 0; row < rows_.size(); ++row) {
      const std::string padding(width - lang::unicode::count(cell(row)), ' ');
      const bool is_left = rows_[0][column].starts_with('<');
      lines[row].append("  ").append(is_left ? "" : padding).append(cell(row)).append(is_left ? padding : "");
    }
  }
  std::string text;
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + "\n";
  }
  return text;
}

}  // namespace weft::explain
