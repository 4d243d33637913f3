#include "lang/syntax/typed_statement.h"

#include <algorithm>
#include <ranges>

#include "lang/syntax/tree.h"
#include "lang/values/sequences.h"

namespace weft::lang {
namespace {

// Each search for a mistake parses the whole text and keeps it, so a long statement is left to its end.
constexpr size_t kLongestSearched = 4096;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string_view word_at(std::string_view text) {
  return text.substr(0, text.starts_with('@') ? 1 : std::ranges::find_if_not(text, is_name_byte) - text.begin());
}

std::string_view without_indentation(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t\f\r"), line.size()));
}

bool has_code(std::string_view line) { return !is_blank(line) && !without_indentation(line).starts_with('#'); }

// The start of the first SyntaxError in `text + ending`, where that lies within `text`.
std::optional<uint32_t> find_error(const std::string& text, const std::string& ending) {
  try {
    Tree tree(SourceFile::add("", text + ending, false));
    parse(tree);
  } catch (const Raised& raised) {
    List* places = raised.exception->raw_fields()[Exception::kTraceback].as_if<List>();
    if (places == nullptr) return std::nullopt;
    const Span span = SourceFile::span_of(places->raw_items()[0].as<Tuple>()[0].as_int());
    const bool awaits_body = span.begin + 1 == text.size() && raised.is(Error::IndentationError);
    if (span.begin < text.size() && span.end <= text.size() && !awaits_body) return span.begin;
  }
  return std::nullopt;
}

}  // namespace

std::string_view last_word(std::string_view text) {
  return {std::find_if_not(text.rbegin(), text.rend(), is_name_byte).base(), text.end()};
}

void TypedStatement::add_line(std::string_view line) {
  const bool starts_logical_line = !is_open();
  if (starts_logical_line && !has_code(line)) {
    if (!text_.empty()) text_.append(line).push_back('\n');
    return;
  }
  text_.append(line).push_back('\n');
  if (starts_logical_line) {
    first_word_ = word_at(without_indentation(line));
    has_colon_ = false;
  }
  read_line(line);
  // A short string that the line has left open is an error, which nothing later can mend.
  if (is_in_string() && nesting_.back().closer.size() == 1 && !is_joined_) nesting_.clear();
  if (!is_open()) end_logical_line();
}

bool TypedStatement::is_text_after(std::string_view start) const {
  TypedStatement trial = *this;
  trial.read_line(start);
  return trial.is_in_string() || trial.is_in_comment_;
}

void TypedStatement::read_line(std::string_view line) {
  is_joined_ = is_in_comment_ = false;
  while (!line.empty()) line.remove_prefix(std::min(is_in_string() ? read_text(line) : read_code(line), line.size()));
}

size_t TypedStatement::read_code(std::string_view rest) {
  const char first = rest[0];
  is_in_comment_ = first == '#';
  if (is_in_comment_) return rest.size();
  if (is_blank(rest.substr(0, 1))) return 1;
  last_character_ = first;
  const std::string_view word = is_name_byte(first) ? word_at(rest) : "";
  if (const std::string_view after = rest.substr(word.size()); after.starts_with('\'') || after.starts_with('"')) {
    const std::string triple(3, after[0]);
    const bool is_format = word.size() <= 2 && word.find_first_of("fF") != std::string_view::npos && word != "if";
    nesting_.push_back(
        {is_format ? Level::Kind::FormatString : Level::Kind::String, triple.substr(after.starts_with(triple) ? 0 : 2)});
    return word.size() + nesting_.back().closer.size();
  }
  if (const size_t bracket = std::string_view("([{").find(first); bracket != std::string_view::npos) {
    nesting_.push_back({Level::Kind::Bracket, std::string(1, ")]}"[bracket])});
  } else if (first == ')' || first == ']' || first == '}') {
    !nesting_.empty() && nesting_.back().closer[0] == first ? nesting_.pop_back() : nesting_.clear();
  } else if (first == ':' && nesting_.empty()) {
    has_colon_ = true;
  } else if (first == ':' && nesting_.back().kind == Level::Kind::Field) {
    nesting_.back().kind = Level::Kind::Specification;
  }
  is_joined_ = rest == "\\";
  return std::max<size_t>(word.size(), 1);
}

size_t TypedStatement::read_text(std::string_view rest) {
  const Level level = nesting_.back();
  if (rest.starts_with(level.closer)) {
    nesting_.pop_back();
    return level.closer.size();
  }
  if (rest[0] == '\\') {
    is_joined_ = rest.size() == 1;
    return rest.starts_with("\\{") ? 1 : 2;
  }
  if (rest[0] != '{' || level.kind == Level::Kind::String) return 1;
  if (level.kind == Level::Kind::FormatString && rest.starts_with("{{")) return 2;
  nesting_.push_back({Level::Kind::Field, "}"});
  return 1;
}

void TypedStatement::end_logical_line() {
  const bool is_header = has_colon_ && is_among(first_word_, {"if", "for", "while", "try", "with", "def", "class"});
  is_block_ = is_block_ || is_header || first_word_ == "@" || last_character_ == ':';
}

std::optional<bool> TypedStatement::goes_on_in(std::string_view lines) const {
  for (const auto part : std::views::split(lines, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (!has_code(line)) continue;
    if (line[0] == ' ' || line[0] == '\t' || first_word_ == "@") return true;
    const std::string_view word = word_at(line);
    if (word.end() == lines.end()) break;
    return is_among(word, {"elif", "else", "except", "finally"});
  }
  return std::nullopt;
}

std::string TypedStatement::closers() const {
  std::string text;
  for (const Level& level : std::views::reverse(nesting_)) text += level.closer;
  // Only the colon tells the parser that a `with` has its managers in brackets.
  return first_word_ == "with" ? text + ":" : text;
}

std::optional<std::string> TypedStatement::find_mistake() const {
  if (text_.size() > kLongestSearched || is_joined_ || is_in_string()) return std::nullopt;
  const std::string ending = is_open() ? closers() : "";
  const std::optional<uint32_t> error = find_error(text_, ending);
  // Closing the brackets may itself make the error, as after the star in `def f(*,`. Another item then takes it away.
  if (!error || (is_open() && find_error(text_, "x" + ending) != error)) return std::nullopt;
  return text_ + ending;
}

}  // namespace weft::lang
