// Reads the text that `int` and `float` accept.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "lang/builtins/core/parts.h"

namespace weft::lang::core {
namespace {

// Lower case, without the space around it.
std::string normalized(const Value& text) {
  constexpr std::string_view kSpace = " \t\n\r\v\f";
  std::string result = text.is<Str>() ? text.as<Str>().text() : text.as<Bytes>().data();
  result.erase(result.find_last_not_of(kSpace) + 1);
  result.erase(0, result.find_first_not_of(kSpace));
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return result;
}

// True for a minus.
bool take_sign(std::string& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.erase(0, 1);
  return negative;
}

// Removes the underscores. False unless each stood between two digits.
bool drop_separators(std::string& text, int (*is_digit)(int)) {
  const auto digit_at = [&](size_t index) {
    return index < text.size() && is_digit(static_cast<unsigned char>(text[index])) != 0;
  };
  for (size_t i = text.find('_'); i != std::string::npos; i = text.find('_', i + 1)) {
    if (!digit_at(i - 1) || !digit_at(i + 1)) return false;
  }
  std::erase(text, '_');
  return true;
}

// Removes a prefix such as 0x that agrees with `base`, and gives the base that then holds. Zero asks the text.
int take_base(std::string& text, int base) {
  const int named = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : text.starts_with("0b") ? 2 : 0;
  if (named == 0 || (base != 0 && base != named)) return base != 0 ? base : 10;
  text.erase(0, text[2] == '_' ? 3 : 2);
  return named;
}

}  // namespace

int64_t parse_integer_text(const Value& text, int64_t base) {
  if (base != 0 && (base < 2 || base > 36)) raise(Error::ValueError, "int() base must be >= 2 and <= 36, or 0");
  std::string digits = normalized(text);
  const bool negative = take_sign(digits);
  const int radix = take_base(digits, static_cast<int>(base));
  const bool separated = drop_separators(digits, std::isalnum);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, radix);
  const bool looks_octal = base == 0 && radix == 10 && digits.starts_with('0') && magnitude != 0;
  if (!separated || looks_octal || error == std::errc::invalid_argument || end != digits.data() + digits.size()) {
    raise(Error::ValueError, "invalid literal for int() with base {}: {}", base, repr(text));
  }
  const uint64_t limit = uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0);
  if (error == std::errc::result_out_of_range || magnitude > limit) raise_integer_overflow();
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

double parse_float_text(const Value& text) {
  std::string digits = normalized(text);
  const bool negative = take_sign(digits);
  // `from_chars` would also take a second sign, and a payload after "nan".
  const bool well_formed = drop_separators(digits, std::isdigit) && !digits.starts_with('-') && !digits.ends_with(')');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (!well_formed || error == std::errc::invalid_argument || end != digits.data() + digits.size()) {
    raise(Error::ValueError, "could not convert string to float: {}", repr(text));
  }
  if (error == std::errc::result_out_of_range) number = std::strtod(digits.c_str(), nullptr);  // infinity or zero
  return negative ? -number : number;
}

}  // namespace weft::lang::core
