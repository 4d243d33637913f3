// Code points and their properties, over utf8proc.
#include "lang/builtins/text/unicode.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <array>

namespace weft::lang::unicode {
namespace {

utf8proc_int32_t raw(char32_t point) { return static_cast<utf8proc_int32_t>(point); }

bool in_categories(char32_t point, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(raw(point));
  return category >= first && category <= last;
}

bool in_category(char32_t point, utf8proc_category_t category) { return in_categories(point, category, category); }

std::u32string decompose(char32_t point, int options) {
  std::array<utf8proc_int32_t, 32> parts{};
  const auto size = utf8proc_decompose_char(raw(point), parts.data(), parts.size(), utf8proc_option_t(options), nullptr);
  return size > 0 ? std::u32string(parts.begin(), parts.begin() + size) : std::u32string(1, point);
}

char32_t simple_case(char32_t point, Case target) {
  if (target == Case::Upper) return utf8proc_toupper(raw(point));
  return target == Case::Title ? utf8proc_totitle(raw(point)) : utf8proc_tolower(raw(point));
}

}  // namespace

char32_t read(std::string_view text, size_t& position) {
  const auto lead = static_cast<unsigned char>(text[position++]);
  if (lead < 0x80) return lead;
  int following = 1 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
  char32_t point = lead & (0x3F >> following);
  for (; following > 0 && position < text.size(); --following) point = (point << 6) | (text[position++] & 0x3F);
  return point;
}

size_t count(std::string_view text) {
  size_t points = 0;
  for (const char byte : text) points += is_continuation(byte) ? 0 : 1;
  return points;
}

std::string_view first(std::string_view text, size_t limit) {
  size_t end = 0;
  for (; limit > 0 && end < text.size(); --limit) read(text, end);
  return text.substr(0, end);
}

void append(std::string& text, char32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(raw(point), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size);
}

std::string encode(char32_t point) {
  std::string text;
  append(text, point);
  return text;
}

std::string escape(char32_t point) {
  const auto number = static_cast<uint32_t>(point);
  if (number < 0x100) return fmt::format("\\x{:02x}", number);
  return number < 0x10000 ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
}

bool is_space(char32_t point) {
  if (point < 0x80) return (point >= '\t' && point <= '\r') || (point >= 0x1C && point <= ' ');
  return point == 0x85 || in_categories(point, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_line_break(char32_t point) {
  return (point >= '\n' && point <= '\r') || (point >= 0x1C && point <= 0x1E) || point == 0x85 || point == 0x2028 ||
         point == 0x2029;
}

bool is_alphabetic(char32_t point) { return in_categories(point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO); }
bool is_decimal(char32_t point) { return in_category(point, UTF8PROC_CATEGORY_ND); }
bool is_numeric(char32_t point) { return in_categories(point, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO); }

// utf8proc has no numeric types, so a sign such as "²" counts when it is a variant of exactly one decimal digit.
bool is_digit(char32_t point) {
  if (!in_category(point, UTF8PROC_CATEGORY_NO)) return is_decimal(point);
  int digits = 0;
  for (const char32_t part : decompose(point, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT)) {
    if (part == U'⁄') return false;
    digits += is_decimal(part) ? 1 : 0;
  }
  return digits == 1;
}

bool is_printable(char32_t point) { return point == ' ' || in_categories(point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_SO); }
bool is_title(char32_t point) { return in_category(point, UTF8PROC_CATEGORY_LT); }

bool is_upper(char32_t point) {
  return in_category(point, UTF8PROC_CATEGORY_LU) || (!is_title(point) && simple_case(point, Case::Lower) != point);
}

bool is_lower(char32_t point) {
  if (point == U'ª' || point == U'º' || in_category(point, UTF8PROC_CATEGORY_LL)) return true;
  return !is_title(point) && simple_case(point, Case::Upper) != point;
}

bool is_cased(char32_t point) { return is_lower(point) || is_upper(point) || is_title(point); }

bool starts_identifier(char32_t point) {
  return point == '_' || is_alphabetic(point) || in_category(point, UTF8PROC_CATEGORY_NL);
}

bool continues_identifier(char32_t point) {
  return starts_identifier(point) || is_decimal(point) || in_category(point, UTF8PROC_CATEGORY_PC) ||
         in_categories(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MC);
}

// utf8proc maps one code point to one. The letters that expand are those whose folded form does, so that form is used for them.
void append_in_case(std::string& text, char32_t point, Case target) {
  if (point >= 0x80) {
    const std::u32string folded = decompose(point, UTF8PROC_CASEFOLD);
    const bool expands = folded.size() > 1 && (target == Case::Lower ? point == U'İ' : !is_upper(point));
    if (target == Case::Folded || expands) {
      for (const char32_t part : folded) {
        append(text, target == Case::Folded ? part : simple_case(part, target));
        if (target == Case::Title) target = Case::Lower;
      }
      return;
    }
  }
  append(text, simple_case(point, target));
}

}  // namespace weft::lang::unicode
