#include "frontend/prompt/input.h"

#include <poll.h>
#include <unistd.h>

#include "lang/builtins/files/file.h"

namespace weft::prompt {
namespace {

// The parts of a paste, or of what a program writes into a pipe, follow each other within this many milliseconds.
constexpr int kMoment = 50;

lang::File& standard_input() { return lang::original_stream(STDIN_FILENO); }

}  // namespace

std::optional<std::string> Input::read_line(const lang::TypedStatement& statement) {
  if (standard_input().is_closed()) return std::nullopt;
  lang::Stream& stream = standard_input().stream();
  std::string line;
  for (std::string_view ahead; !line.ends_with('\n') && !(ahead = stream.peek()).empty();) {
    const std::string_view part = ahead.substr(0, std::min(ahead.find('\n'), ahead.size()) + 1);
    line += part;
    stream.consume(part.size());
  }
  if (line.empty()) return std::nullopt;
  if (statement.text().empty() && line.starts_with(lang::kByteOrderMark)) line.erase(0, lang::kByteOrderMark.size());
  if (line.ends_with('\n')) line.pop_back();
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::string_view Input::waiting() const { return standard_input().is_closed() ? "" : standard_input().stream().buffered(); }

bool Input::wait_briefly() {
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  return !standard_input().is_closed() && poll(&request, 1, kMoment) > 0 && standard_input().stream().read_more();
}

std::optional<std::string> StatementReader::read() {
  lang::TypedStatement statement;
  while (std::optional<std::string> line = held_ ? std::exchange(held_, std::nullopt) : input_.read_line(statement)) {
    if (statement.is_block() && !statement.is_open() && statement.goes_on_in(*line + '\n') == false) {
      held_ = std::move(line);
      break;
    }
    statement.add_line(*line);
    if (statement.text().empty()) continue;
    if (!statement.is_open() && !statement.is_block()) break;
    if (!statement.is_open() && lang::is_blank(*line) && is_ended_by_blank_line(statement)) break;
    // A block that was not typed is read to its end, so that its remaining lines are not taken for statements.
    if (statement.is_block() && !input_.is_typed()) continue;
    if (std::optional<std::string> mistaken = statement.find_mistake()) return mistaken;
  }
  return statement.text().empty() ? std::nullopt : std::optional(statement.text());
}

// Pasted and piped blocks may hold blank lines. What follows has then arrived already, and says whether the block goes on.
bool StatementReader::is_ended_by_blank_line(const lang::TypedStatement& block) const {
  std::optional<bool> goes_on;
  while (!(goes_on = block.goes_on_in(input_.waiting())) && Input::wait_briefly()) continue;
  return goes_on != true;
}

void StatementReader::forget_typed_ahead() {
  if (isatty(STDIN_FILENO) != 0) held_.reset();
  input_.forget_typed_ahead();
}

}  // namespace weft::prompt
