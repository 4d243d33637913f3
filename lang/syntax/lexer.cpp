// Turns text into tokens: indentation, brackets, strings and f-strings, on top of the scanner.
#include <utf8proc.h>

#include "lang/syntax/token.h"

namespace weft::lang {
namespace {

bool may_be_in_name(utf8proc_int32_t code_point, bool is_first) {
  const utf8proc_category_t category = utf8proc_category(code_point);
  const bool is_letter =
      (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_NL;
  if (is_letter || code_point == '_') return true;
  return !is_first && (category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ND ||
                       category == UTF8PROC_CATEGORY_PC || code_point == 0xB7);
}

class Lexer {
 public:
  explicit Lexer(const SourceFile& file) : file_(file), text_(file.text().c_str()), cursor_(text_) {}

  std::vector<Token> run() {
    tokens_.reserve(file_.text().size() / 4);
    while (start_line()) {
      while (read_token()) {
      }
    }
    for (size_t level = 1; level < indents_.size(); ++level) add(TokenKind::Dedent, cursor_);
    add(TokenKind::End, cursor_);
    return std::move(tokens_);
  }

 private:
  // Measured with tabs of two widths. Where the two disagree on the order of lines, the meaning would depend on the editor.
  struct Indentation {
    int wide = 0;
    int narrow = 0;
  };

  struct Quote {
    const char* start;  // of the prefix
    std::string_view mark;
  };

  Span span_from(const char* start) const {
    return {static_cast<uint32_t>(start - text_), static_cast<uint32_t>(cursor_ - text_)};
  }
  void add(TokenKind kind, const char* start) { tokens_.push_back({kind, span_from(start)}); }
  void add_character(TokenKind kind) { add(kind, cursor_++); }

  // Skips blank lines, and gives the next line its Indent or Dedents. False at the end of the file.
  bool start_line() {
    for (;;) {
      Indentation indentation;
      for (; *cursor_ == ' ' || *cursor_ == '\t' || *cursor_ == '\f'; ++cursor_) {
        const int wide = *cursor_ == '\t' ? (indentation.wide / 8 + 1) * 8 : indentation.wide + 1;
        indentation = *cursor_ == '\f' ? Indentation{} : Indentation{wide, indentation.narrow + 1};
      }
      if (*cursor_ == '#') scan(cursor_);
      if (*cursor_ == '\0') return false;
      if (*cursor_ != '\n') {
        indent_to(indentation);
        return true;
      }
      ++cursor_;
    }
  }

  void indent_to(Indentation indentation) {
    const Span here = span_from(cursor_);
    bool consistent = true;
    if (indentation.wide > indents_.back().wide) {
      if (indents_.size() > kNestingLimit)
        file_.fail(here, "blocks are nested more than 200 levels deep", Error::IndentationError);
      consistent = indentation.narrow > indents_.back().narrow;
      indents_.push_back(indentation);
      add(TokenKind::Indent, cursor_);
    }
    for (; indentation.wide < indents_.back().wide; indents_.pop_back()) add(TokenKind::Dedent, cursor_);
    if (indentation.wide != indents_.back().wide) {
      file_.fail(here, "unindent does not match any outer indentation level", Error::IndentationError);
    }
    if (!consistent || indentation.narrow != indents_.back().narrow) {
      file_.fail(here, "inconsistent use of tabs and spaces in indentation", Error::TabError);
    }
  }

  // False once the logical line has ended.
  bool read_token() {
    while (*cursor_ == ' ') ++cursor_;
    const char* start = cursor_;
    const TokenKind kind = scan(cursor_);
    switch (kind) {
      case TokenKind::Blank:
        return true;
      case TokenKind::End:
        if (!brackets_.empty()) file_.fail(brackets_.back(), fmt::format("'{}' was never closed", file_.text(brackets_.back())));
        add(TokenKind::Newline, start);
        return false;
      case TokenKind::Newline:
        if (brackets_.empty()) add(kind, start);
        return !brackets_.empty();
      case TokenKind::StringStart:
        read_string(start);
        return true;
      case TokenKind::WideName:
        check_name(start);
        add(TokenKind::Name, start);
        return true;
      case TokenKind::LeftParenthesis:
      case TokenKind::LeftBracket:
      case TokenKind::LeftBrace:
        open_bracket(span_from(start));
        break;
      case TokenKind::RightParenthesis:
      case TokenKind::RightBracket:
      case TokenKind::RightBrace:
        close_bracket(span_from(start));
        break;
      case TokenKind::Imaginary:
        file_.fail(span_from(start), "complex numbers are not supported");
      case TokenKind::BadNumber:
        file_.fail(span_from(start), "invalid number literal");
      case TokenKind::Invalid:
        if (*start == '\\') file_.fail(span_from(start), "unexpected character after line continuation character");
        reject_character(span_from(start), *start);
      default:
        break;
    }
    add(kind, start);
    return true;
  }

  [[noreturn]] void reject_character(Span span, int code_point) const {
    if (code_point < ' ') file_.fail(span, fmt::format("invalid non-printable character U+{:04X}", code_point));
    file_.fail(span, fmt::format("invalid character '{}' (U+{:04X})", file_.text(span), code_point));
  }

  void check_name(const char* start) const {
    for (const char* next = start; next < cursor_;) {
      utf8proc_int32_t code_point = 0;
      const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(next), cursor_ - next, &code_point);
      const auto offset = static_cast<uint32_t>(next - text_);
      if (!may_be_in_name(code_point, next == start))
        reject_character({offset, offset + static_cast<uint32_t>(length)}, code_point);
      next += length;
    }
  }

  void open_bracket(Span span) {
    if (brackets_.size() >= kNestingLimit) file_.fail(span, "brackets are nested more than 200 levels deep");
    brackets_.push_back(span);
  }

  void close_bracket(Span span) {
    const char closing = text_[span.begin];
    if (brackets_.empty()) file_.fail(span, fmt::format("unmatched '{}'", closing));
    const char opening = text_[brackets_.back().begin];
    if (closing != (opening == '(' ? ')' : opening == '[' ? ']' : '}')) {
      file_.fail(span, fmt::format("closing parenthesis '{}' does not match opening parenthesis '{}'", closing, opening));
    }
    brackets_.pop_back();
  }

  // True at the closing quote. Raises where the string can no longer be closed.
  bool at_string_end(const Quote& quote) const {
    if (*cursor_ == '\0' || (*cursor_ == '\n' && quote.mark.size() == 1)) {
      file_.fail(span_from(quote.start),
                 fmt::format("unterminated {}string literal", quote.mark.size() == 1 ? "" : "triple-quoted "));
    }
    return *cursor_ == quote.mark[0] && (quote.mark.size() == 1 || (cursor_[1] == *cursor_ && cursor_[2] == *cursor_));
  }

  void read_string(const char* start) {
    const std::string_view opening(start, cursor_);
    const Quote quote{start, opening.substr(opening.find_first_of("'\""))};
    if (opening.find_first_of("fF") != std::string_view::npos) {
      add(TokenKind::FormatStart, start);
      read_format_parts(quote, false);
      cursor_ += quote.mark.size();
      add(TokenKind::FormatEnd, cursor_ - quote.mark.size());
      return;
    }
    while (!at_string_end(quote)) cursor_ += *cursor_ == '\\' && cursor_[1] != '\0' ? 2 : 1;
    cursor_ += quote.mark.size();
    add(TokenKind::String, start);
  }

  // Reads up to the closing quote or, in a field's format specification, up to the closing brace.
  void read_format_parts(const Quote& quote, bool in_specification) {
    for (;;) {
      const char* start = cursor_;
      while (!at_string_end(quote) && *cursor_ != '{' && *cursor_ != '}') {
        cursor_ += *cursor_ == '\\' && cursor_[1] != '\0' && cursor_[1] != '{' && cursor_[1] != '}' ? 2 : 1;
      }
      if (!in_specification && !at_string_end(quote) && cursor_[1] == *cursor_) {
        ++cursor_;
        add(TokenKind::FormatText, start);
        ++cursor_;
        continue;
      }
      if (cursor_ != start) add(TokenKind::FormatText, start);
      if (*cursor_ == '{') {
        read_format_field(quote);
      } else if (in_specification == (*cursor_ == '}')) {
        return;
      } else {
        file_.fail(span_from(cursor_), in_specification ? "f-string: expecting '}'" : "f-string: single '}' is not allowed");
      }
    }
  }

  void read_format_field(const Quote& quote) {
    add_character(TokenKind::LeftBrace);
    open_bracket(tokens_.back().span);
    for (const size_t level = brackets_.size(); brackets_.size() >= level;) {
      while (*cursor_ == ' ') ++cursor_;
      if (*cursor_ == ':' && brackets_.size() == level) {
        add_character(TokenKind::Colon);
        read_format_parts(quote, true);
      }
      read_token();
    }
  }

  const SourceFile& file_;
  const char* text_;
  const char* cursor_;
  std::vector<Token> tokens_;
  std::vector<Indentation> indents_{1};
  std::vector<Span> brackets_;
};

}  // namespace

std::vector<Token> tokenize(const SourceFile& file) { return Lexer(file).run(); }

}  // namespace weft::lang
