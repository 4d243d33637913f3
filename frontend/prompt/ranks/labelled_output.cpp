#include "frontend/prompt/ranks/labelled_output.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/prompt/line_editor.h"
#include "frontend/prompt/ranks/channel.h"

namespace weft::prompt {
namespace {

constexpr std::chrono::seconds kLongestHold{2};

}  // namespace

void LabelledOutput::add(int rank, int descriptor, std::string_view bytes) {
  std::vector<Piece>& pieces = held_[rank];
  if (pieces.empty() || pieces.back().descriptor != descriptor) pieces.push_back({rank, descriptor, ""});
  pieces.back().bytes += bytes;
  if (rank == 0 && bytes.ends_with('\n')) {
    for (const Piece& piece : std::exchange(pieces, {})) show(piece);
  } else if (!held_since_) {
    held_since_ = Clock::now();
  }
}

void LabelledOutput::show_overdue() {
  if (held_since_ && Clock::now() > *held_since_ + kLongestHold) show_held();
}

void LabelledOutput::show_all() {
  show_held();
  end_line();
}

void LabelledOutput::show_held() {
  for (std::vector<Piece>& pieces : held_) {
    for (const Piece& piece : std::exchange(pieces, {})) show(piece);
  }
  held_since_.reset();
}

void LabelledOutput::show(const Piece& piece) {
  const std::pair source(piece.rank, piece.descriptor);
  if (open_line_ != source) end_line();
  std::string label = fmt::format("[rank {}] ", piece.rank);
  if (takes_color(piece.descriptor)) label = "\x1b[36m" + label + "\x1b[0m";
  std::string text;
  for (const char byte : piece.bytes) {
    if (!open_line_) text += label;
    text += byte;
    open_line_ = byte == '\n' ? std::nullopt : std::optional(source);
  }
  if (!write_all(piece.descriptor, text)) has_reader_left_ = true;
}

void LabelledOutput::end_line() {
  if (open_line_) write_all(open_line_->second, "\n");
  open_line_.reset();
}

}  // namespace weft::prompt
