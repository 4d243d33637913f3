// Where the prompt's lines come from: a terminal, or a pipe or file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lang/syntax/typed_statement.h"

namespace weft::prompt {

// It reads through `sys.stdin`'s buffer, so that a statement's own `input()` gets the line that follows it.
class Input {
 public:
  virtual ~Input() = default;

  // The next line of `statement`, without its end. Nothing at the end of the input. Raises KeyboardInterrupt.
  virtual std::optional<std::string> read_line(const lang::TypedStatement& statement);
  // What has arrived, and has not been read yet.
  virtual std::string_view waiting() const;
  // Whether a person has just typed the latest line, and waits to see what comes of it.
  virtual bool is_typed() const { return false; }
  // After Ctrl-C.
  virtual void forget_typed_ahead() {}

  // Adds to `waiting` what arrives within a moment. False if nothing does.
  static bool wait_briefly();
};

// Joins lines into statements.
class StatementReader {
 public:
  explicit StatementReader(Input& input) : input_(input) {}

  // Nothing at the end of the input. Raises KeyboardInterrupt.
  std::optional<std::string> read();
  void forget_typed_ahead();

 private:
  bool is_ended_by_blank_line(const lang::TypedStatement& block) const;

  Input& input_;
  // The line that ended the latest block by not being indented.
  std::optional<std::string> held_;
};

}  // namespace weft::prompt
