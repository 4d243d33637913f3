#include "frontend/explain/wording.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "lang/builtins/text/unicode.h"

namespace weft::explain {

namespace unicode = lang::unicode;

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    if (length < 0) {
      result += unicode::escape(static_cast<unsigned char>(text[0]));
    } else {
      result += unicode::is_printable(point) ? unicode::encode(point) : (point == '\t' ? " " : unicode::escape(point));
    }
    text.remove_prefix(std::max<ptrdiff_t>(length, 1));
  }
  return result;
}

std::string shortened(std::string_view text, size_t limit) {
  return unicode::count(text) <= limit ? std::string(text) : std::string(unicode::first(text, limit - 3)) + "...";
}

std::string source_line(std::string_view text, int number) {
  for (int line = 1; line < number; ++line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return "";
    text.remove_prefix(end + 1);
  }
  text = text.substr(0, text.find('\n'));
  return printable(text.substr(std::min(text.find_first_not_of(" \t"), text.size())));
}

std::string format_count(int64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_number(double number) { return fmt::format("{:.{}f}", number, number < 9.995 ? 2 : (number < 99.95 ? 1 : 0)); }

std::string format_seconds(double seconds) {
  if (seconds < 0.9995e-3) return format_number(seconds * 1e6) + " us";
  return seconds < 0.9995 ? format_number(seconds * 1e3) + " ms" : format_number(seconds) + " s";
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return unit == 0 ? fmt::format("{:.0f} B", bytes) : fmt::format("{} {}", format_number(bytes), kUnits.at(unit));
}

std::string format_share(double part, double whole) { return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0); }

}  // namespace weft::explain
