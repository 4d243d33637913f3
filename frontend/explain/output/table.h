// Text in columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::explain {

class Table {
 public:
  // Each title starts with '<' or '>', for its column's alignment. A column with no entry is left out.
  explicit Table(std::vector<std::string> titles) { rows_.push_back(std::move(titles)); }

  // The cells are printable text.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weft::explain
