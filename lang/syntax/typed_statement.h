// A statement that arrives line by line, as at the prompt, and whether more of it is to come.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::lang {

class TypedStatement {
 public:
  // `line` has no line end. Blank lines and comments before the statement are dropped.
  void add_line(std::string_view line);

  const std::string& text() const { return text_; }
  // In brackets, in a string, or after a backslash.
  bool is_open() const { return !nesting_.empty() || is_joined_; }
  bool is_in_string() const { return !nesting_.empty() && nesting_.back().is_text(); }
  // Whether a line that starts like this has come into a string or a comment.
  bool is_text_after(std::string_view start) const;
  // A compound statement, which only a later line can end.
  bool is_block() const { return is_block_; }
  // Whether the block goes on in `lines`. Nothing where they end before they tell.
  std::optional<bool> goes_on_in(std::string_view lines) const;

  // Where no further line can mend the statement, a text that has the same first SyntaxError.
  std::optional<std::string> find_mistake() const;

 private:
  struct Level {
    enum class Kind : uint8_t { Bracket, Field, String, FormatString, Specification };

    Kind kind;
    std::string closer;

    bool is_text() const { return kind >= Kind::String; }
  };

  void read_line(std::string_view line);
  // Each takes the rest of the line, and returns how many bytes it has read.
  size_t read_code(std::string_view rest);
  size_t read_text(std::string_view rest);
  void end_logical_line();
  std::string closers() const;

  std::string text_;
  std::vector<Level> nesting_;
  bool is_joined_ = false;
  bool is_in_comment_ = false;
  bool is_block_ = false;
  // Of the latest logical line: its first word, its last character of code, and whether it has a colon outside brackets.
  std::string first_word_;
  char last_character_ = 0;
  bool has_colon_ = false;
};

// Letters, digits, the underscore, and all beyond ASCII.
inline bool is_name_byte(char byte) { return (byte & 0x80) != 0 || byte == '_' || std::isalnum(byte) != 0; }
// The name that `text` ends in, which may be empty.
std::string_view last_word(std::string_view text);
inline bool is_blank(std::string_view line) { return line.find_first_not_of(" \t\f\r") == std::string_view::npos; }

}  // namespace weft::lang
