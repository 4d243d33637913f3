// Figures and users' text, as reports show them.
#pragma once

#include <string>
#include <string_view>

namespace weft::explain {

// Valid UTF-8 on one line, with nothing that a terminal or a compiler would act on: the rest becomes escapes such as \x1b.
std::string printable(std::string_view text);
// At most `limit` characters of printable text, ending in "..." where some are cut.
std::string shortened(std::string_view text, size_t limit);
// Line `number` of `text`, printable and without its indentation.
std::string source_line(std::string_view text, int number);

std::string format_count(int64_t count);
// "1 call", "1,200 calls".
std::string format_count(int64_t count, std::string_view noun);
// These three give three digits.
std::string format_number(double number);
std::string format_seconds(double seconds);
std::string format_bytes(double bytes);
std::string format_share(double part, double whole);

}  // namespace weft::explain
