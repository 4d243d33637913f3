// The values that number, string and name tokens spell.
#include "lang/syntax/literals.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace weft::lang {
namespace {

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
}

std::string without_underscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

void append_code(uint32_t code, bool is_bytes, std::string& out) {
  if (is_bytes) {
    out += static_cast<char>(code);
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(reinterpret_cast<const char*>(bytes.data()), utf8proc_encode_char(static_cast<int32_t>(code), bytes.data()));
}

// `rest` starts after the backslash. Returns how much of it the escape took.
size_t decode_escape(const SourceFile& file, Span rest, bool is_bytes, std::string& out) {
  static constexpr std::string_view kLetters = "\\'\"abfnrtv";
  static constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const std::string_view text = file.text(rest);
  const char letter = text.empty() ? ' ' : text[0];
  const Span escape{rest.begin - 1, rest.begin + 1};
  if (letter == '\n') return 1;
  if (const size_t index = kLetters.find(letter); index != std::string_view::npos) {
    out += kMeanings[index];
    return 1;
  }
  uint32_t code = 0;
  if (letter >= '0' && letter <= '7') {
    const char* end = std::from_chars(text.data(), text.data() + std::min<size_t>(text.size(), 3), code, 8).ptr;
    append_code(code, is_bytes, out);
    return end - text.data();
  }
  if (letter == 'N' && !is_bytes) file.fail(escape, "\\N{name} escapes are not supported; write the character, or a \\u escape");
  const size_t digits = letter == 'x' ? 2 : is_bytes ? 0 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits == 0) {
    out += '\\';
    return 0;
  }
  const char* first = text.data() + 1;
  if (text.size() <= digits || std::from_chars(first, first + digits, code, 16).ptr != first + digits) {
    file.fail(escape, fmt::format("a \\{} escape needs {} hexadecimal digits", letter, digits));
  }
  if (code > 0x10FFFF) file.fail(escape, "illegal Unicode character");
  append_code(code, is_bytes, out);
  return digits + 1;
}

}  // namespace

std::optional<uint64_t> integer_literal(std::string_view text) {
  const int marker = text.size() > 2 ? text[1] | 0x20 : 0;
  const int base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 10;
  const std::string digits = without_underscores(text.substr(base == 10 ? 0 : 2));
  uint64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number, base).ec != std::errc()) return std::nullopt;
  return number;
}

double float_literal(std::string_view text) { return std::strtod(without_underscores(text).c_str(), nullptr); }

StringStyle string_style(std::string_view token) {
  StringStyle style;
  for (; token[0] != '\'' && token[0] != '"'; token.remove_prefix(1), ++style.prefix_size) {
    style.is_raw |= (token[0] | 0x20) == 'r';
    style.is_bytes |= (token[0] | 0x20) == 'b';
  }
  if (token.size() >= 3 && token[1] == token[0] && token[2] == token[0]) style.quote_size = 3;
  return style;
}

void decode_string(const SourceFile& file, Span span, const StringStyle& style, std::string& out) {
  if (style.is_bytes && !is_ascii(file.text(span))) file.fail(span, "bytes can only contain ASCII literal characters");
  for (;;) {
    const std::string_view text = file.text(span);
    const size_t backslash = style.is_raw ? std::string_view::npos : text.find('\\');
    out += text.substr(0, backslash);
    if (backslash == std::string_view::npos) return;
    span.begin += backslash + 1;
    span.begin += decode_escape(file, span, style.is_bytes, out);
  }
}

Str* intern_name(std::string_view text) {
  if (is_ascii(text)) return intern(text);
  const std::string spelling(text);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(spelling.c_str())), std::free);
  return intern(normal ? reinterpret_cast<const char*>(normal.get()) : text);
}

}  // namespace weft::lang
