// Any bytes as tokens: they lie in order, nest properly, and leave out nothing that has a meaning.
#include "lang/syntax/token.h"
#include "lang/syntax/typed_statement.h"
#include "tests/fuzzers/language.h"

namespace weft::fuzzers {
namespace {

using namespace lang;

bool is_blanks_and_comments(std::string_view gap) {
  for (size_t at = 0; (at = gap.find_first_not_of(" \t\f\n\\", at)) != std::string_view::npos; at = gap.find('\n', at)) {
    if (gap[at] != '#') return false;
  }
  return true;
}

std::optional<TokenKind> closer_of(TokenKind kind) {
  using enum TokenKind;
  // clang-format off
  switch (kind) {
    case Indent: return Dedent;
    case FormatStart: return FormatEnd;
    case LeftParenthesis: return RightParenthesis;
    case LeftBracket: return RightBracket;
    case LeftBrace: return RightBrace;
    default: return std::nullopt;
  }
  // clang-format on
}

void check_tokens(const SourceFile& file) {
  const std::vector<Token> tokens = tokenize(file);
  std::vector<TokenKind> awaited{TokenKind::End};
  Token previous{TokenKind::Newline, {}};
  for (const Token& token : tokens) {
    require(!awaited.empty() && token.kind < TokenKind::Blank, "the parser knows each token");
    require(previous.span.end <= token.span.begin && token.span.begin <= token.span.end, "tokens lie in order");
    require(token.span.end <= file.text().size(), "tokens lie within the source");
    const std::string_view gap = file.text({previous.span.end, token.span.begin});
    const bool is_doubled_brace = previous.kind == TokenKind::FormatText && (gap == "{" || gap == "}");
    require(is_doubled_brace || is_blanks_and_comments(gap), "only blanks and comments are skipped", gap);
    if (token.kind == awaited.back()) awaited.pop_back();
    if (const std::optional<TokenKind> closer = closer_of(token.kind)) awaited.push_back(*closer);
    previous = token;
  }
  require(awaited.empty() && previous.span.end == file.text().size(), "all is closed, and all is read");
}

// The prompt reads lines with a lexer of its own.
void type_lines(std::string_view text) {
  TypedStatement statement;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    if (statement.is_block()) statement.goes_on_in(text);
    statement.add_line(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read_as_source(as_text(data, size), check_tokens);
  type_lines(as_text(data, size));
  return 0;
}

}  // namespace weft::fuzzers
