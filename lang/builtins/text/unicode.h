// Code points: reading and writing them as UTF-8, and their properties. A Str keeps a lone surrogate in three bytes.
#pragma once

#include <string>
#include <string_view>

namespace weft::lang::unicode {

inline constexpr char32_t kLastCodePoint = 0x10FFFF;

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }
inline bool is_surrogate(char32_t point) { return point >= 0xD800 && point <= 0xDFFF; }

// These three trust `text` to be well formed.
char32_t read(std::string_view text, size_t& position);
size_t count(std::string_view text);
std::string_view first(std::string_view text, size_t limit);

void append(std::string& text, char32_t point);
std::string encode(char32_t point);
// The shortest of \xNN, \uNNNN and \UNNNNNNNN.
std::string escape(char32_t point);

bool is_space(char32_t point);
bool is_line_break(char32_t point);
bool is_alphabetic(char32_t point);
bool is_decimal(char32_t point);
bool is_digit(char32_t point);
bool is_numeric(char32_t point);
bool is_printable(char32_t point);
bool is_upper(char32_t point);
bool is_lower(char32_t point);
bool is_title(char32_t point);
bool is_cased(char32_t point);
bool starts_identifier(char32_t point);
bool continues_identifier(char32_t point);

enum class Case : uint8_t { Lower, Upper, Title, Folded };

// One code point may become several, as "ß" becomes "SS".
void append_in_case(std::string& text, char32_t point, Case target);

}  // namespace weft::lang::unicode
