// Reads the signatures of native functions.
#include "lang/values/signature.h"

#include <charconv>
#include <stdexcept>

#include "lang/values/sequences.h"

namespace weft::lang {
namespace {

using Passing = NativeParameter::Passing;

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Splits at each `separator` that is outside quotes.
std::vector<std::string_view> split_unquoted(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote != 0) {
      if (text[i] == quote) quote = 0;
    } else if (text[i] == '"' || text[i] == '\'') {
      quote = text[i];
    } else if (text[i] == separator) {
      parts.push_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty()) parts.push_back(last);
  return parts;
}

template <class Number>
bool read_whole(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

Value parse_quoted(std::string_view literal) {
  std::string text(literal.substr(1, literal.size() - 2));
  for (size_t at = text.find("\\n"); at != std::string::npos; at = text.find("\\n")) text.replace(at, 2, "\n");
  return intern(text);
}

Value parse_default(std::string_view text) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return text == "True";
  if (text == "?") return Value::unbound();
  if (text == "()") return Tuple::with_size(0);
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'')) return parse_quoted(text);
  if (int64_t integer = 0; read_whole(text, integer)) return integer;
  if (double number = 0; read_whole(text, number)) return number;
  throw std::logic_error("a native signature has the bad default " + std::string(text));
}

NativeParameter parse_parameter(std::string_view text, Passing passing) {
  NativeParameter parameter{.passing = passing};
  const size_t equals = text.find('=');
  for (const std::string_view spelling : split_unquoted(text.substr(0, equals), '|'))
    parameter.spellings.push_back(intern(spelling));
  if (parameter.spellings.empty()) throw std::logic_error("a native signature has a parameter with no name");
  if (equals != std::string_view::npos) parameter.fallback = parse_default(trimmed(text.substr(equals + 1)));
  return parameter;
}

}  // namespace

std::vector<NativeParameter> parse_native_signature(std::string_view signature) {
  const size_t open = signature.find('(');
  if (open == std::string_view::npos || !signature.ends_with(')')) {
    throw std::logic_error("the native signature " + std::string(signature) + " lacks parentheses");
  }
  std::vector<NativeParameter> parameters;
  Passing passing = Passing::Either;
  for (const std::string_view part : split_unquoted(signature.substr(open + 1, signature.size() - open - 2), ',')) {
    if (part == "/") {
      for (NativeParameter& earlier : parameters) earlier.passing = Passing::PositionOnly;
    } else if (part.starts_with("**")) {
      parameters.push_back(parse_parameter(part.substr(2), Passing::Named));
    } else if (part.starts_with('*')) {
      if (part != "*") parameters.push_back(parse_parameter(part.substr(1), Passing::Rest));
      passing = Passing::KeywordOnly;
    } else {
      parameters.push_back(parse_parameter(part, passing));
    }
  }
  return parameters;
}

}  // namespace weft::lang
