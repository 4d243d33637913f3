// Shows what the ranks print, each line under its rank's label.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace weft::prompt {

// Rank 0's lines show at once, and the others' follow in order at the end of the statement. So that a long statement hides
// nothing, none is held for more than two seconds.
class LabelledOutput {
 public:
  explicit LabelledOutput(int ranks) : held_(ranks) {}

  // `descriptor` is where it goes: 1 or 2.
  void add(int rank, int descriptor, std::string_view bytes);
  void show_overdue();
  // At the end of a statement.
  void show_all();
  bool has_reader_left() const { return has_reader_left_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Piece {
    int rank;
    int descriptor;
    std::string bytes;
  };

  void show(const Piece& piece);
  void show_held();
  void end_line();

  std::vector<std::vector<Piece>> held_;
  std::optional<Clock::time_point> held_since_;
  // The rank and descriptor of a line that has been begun.
  std::optional<std::pair<int, int>> open_line_;
  bool has_reader_left_ = false;
};

}  // namespace weft::prompt
