// Numbers as digits, and text fitted to a width.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/unicode.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

std::string pad(const std::string& prefix, std::string_view body, const FormatSpecification& specification, char usual) {
  const size_t length = prefix.size() + unicode::count(body);
  if (length >= specification.width) return std::string(prefix).append(body);
  const size_t gap = specification.width - length;
  const std::string fill = unicode::encode(specification.fill);
  const char alignment = specification.alignment != 0 ? specification.alignment : usual;
  if (alignment == '=') return (prefix + repeated(fill, gap)).append(body);
  const size_t before = alignment == '>' ? gap : alignment == '^' ? gap / 2 : 0;
  return (repeated(fill, before) + prefix).append(body) + repeated(fill, gap - before);
}

// Leading zeros are added, and grouped too, until the result is `width` long.
std::string grouped(std::string_view digits, char separator, size_t group_size, size_t width) {
  std::string reversed;
  for (size_t i = 0; i < digits.size() || reversed.size() < width; ++i) {
    if (i > 0 && i % group_size == 0) reversed += separator;
    reversed += i < digits.size() ? digits[digits.size() - 1 - i] : '0';
  }
  return {reversed.rbegin(), reversed.rend()};
}

struct NumberText {
  bool negative;
  std::string base_mark;
  std::string whole;
  std::string rest;  // the fraction, the exponent, and so on
  size_t group_size = 3;
};

std::string assemble(NumberText number, const FormatSpecification& specification) {
  std::string prefix = std::move(number.base_mark);
  if (number.negative || specification.sign == '+' || specification.sign == ' ') {
    prefix.insert(0, 1, number.negative ? '-' : specification.sign);
  }
  if (specification.grouping != 0 && !number.whole.empty()) {
    const size_t taken = prefix.size() + number.rest.size();
    const bool zero_filled = specification.fill == '0' && specification.alignment == '=' && specification.width > taken;
    number.whole =
        grouped(number.whole, specification.grouping, number.group_size, zero_filled ? specification.width - taken : 0);
  }
  return pad(prefix, number.whole + number.rest, specification, '>');
}

void make_upper_case(std::string& text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
}

std::string printed(double number, char type, int precision, bool alternate) {
  constexpr size_t kMostWholeDigits = 320;
  const std::string conversion = std::string(alternate ? "%#.*" : "%.*") + type;
  std::string text(kMostWholeDigits + precision, '\0');
  text.resize(std::snprintf(text.data(), text.size(), conversion.c_str(), precision, number));
  return text;
}

int exponent_of(const std::string& scientific) { return std::stoi(scientific.substr(scientific.find('e') + 1)); }

// With no type: as 'g', but the result always shows that it is a float.
std::string general_digits(double number, int precision, bool alternate) {
  if (precision < 0) {
    std::string text = float_repr(number);
    if (alternate && text.find('.') == std::string::npos) text.insert(text.find('e'), ".");
    return text;
  }
  precision = std::max(precision, 1);
  std::string text = printed(number, 'e', precision - 1, alternate);
  if (exponent_of(text) != precision - 1) {
    text = printed(number, 'g', precision, alternate);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (alternate || precision == 1) return text;
  const size_t exponent = text.find('e');
  size_t end = text.find_last_not_of('0', exponent - 1);
  if (text[end] != '.') ++end;
  return text.erase(end, exponent - end);
}

std::string unsigned_digits(double number, const FormatSpecification& specification) {
  if (!std::isfinite(number)) return float_repr(number);
  if (specification.type == 0) return general_digits(number, specification.precision, specification.alternate);
  const auto type = static_cast<char>(std::tolower(specification.type));
  return printed(number,
                 type == '%'   ? 'f'
                 : type == 'n' ? 'g'
                               : type,
                 specification.precision < 0 ? 6 : specification.precision, specification.alternate);
}

}  // namespace

std::string float_repr(double number) {
  if (std::isnan(number)) return "nan";
  if (std::isinf(number)) return number < 0 ? "-inf" : "inf";
  const double size = std::abs(number);
  const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  std::array<char, 40> buffer{};
  const auto style = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, style).ptr);
  if (fixed && text.find('.') == std::string::npos) text += ".0";
  return text;
}

std::string lay_out_integer(int64_t number, const FormatSpecification& specification) {
  const char type = specification.type;
  const int base = type == 'b' ? 2 : type == 'o' ? 8 : type == 'x' || type == 'X' ? 16 : 10;
  const uint64_t magnitude = number < 0 ? 0 - static_cast<uint64_t>(number) : number;
  std::array<char, 64> buffer{};
  std::string digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), magnitude, base).ptr);
  if (type == 'X') make_upper_case(digits);
  if (std::cmp_greater(specification.precision, digits.size())) digits.insert(0, specification.precision - digits.size(), '0');
  const std::string mark = specification.alternate && base != 10 ? std::string{'0', type} : "";
  return assemble({number < 0, mark, std::move(digits), "", base == 10 ? 3U : 4U}, specification);
}

std::string lay_out_float(double number, const FormatSpecification& specification) {
  const bool percent = specification.type == '%';
  std::string text = unsigned_digits(std::abs(percent ? number * 100 : number), specification);
  const bool shows_zero = text.find_first_not_of("0.") >= text.find('e');
  const bool negative = std::signbit(number) && !std::isnan(number) && !(specification.positive_zero && shows_zero);
  if (std::isupper(specification.type) != 0) make_upper_case(text);
  if (percent) text += '%';
  const size_t whole_size = std::min(text.find_first_not_of("0123456789"), text.size());
  return assemble({negative, "", text.substr(0, whole_size), text.substr(whole_size)}, specification);
}

std::string lay_out_text(std::string_view text, const FormatSpecification& specification) {
  return pad("", specification.precision >= 0 ? unicode::first(text, specification.precision) : text, specification, '<');
}

int take_count(std::string_view& text) {
  constexpr int kLargest = 1 << 30;
  if (text.empty() || text[0] < '0' || text[0] > '9') return -1;
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || count > kLargest) raise(Error::ValueError, "Too many decimal digits in format string");
  text.remove_prefix(end - text.begin());
  return count;
}

std::string repeated(std::string_view text, size_t count) {
  std::string result(count, text.empty() ? '\0' : text[0]);
  if (text.size() == 1) return result;
  result.clear();
  while (count-- > 0) result += text;
  return result;
}

}  // namespace weft::lang
