// The values that number, string and name tokens spell.
#pragma once

#include <optional>
#include <string>

#include "lang/syntax/source.h"
#include "lang/values/text.h"

namespace weft::lang {

// Empty where it needs more than 64 bits.
std::optional<uint64_t> integer_literal(std::string_view text);
double float_literal(std::string_view text);

// What the prefix and opening quote of a string say.
struct StringStyle {
  bool is_raw = false;
  bool is_bytes = false;
  uint32_t prefix_size = 0;
  uint32_t quote_size = 1;
};

StringStyle string_style(std::string_view token);
// Appends the text of `span` with its escapes replaced.
void decode_string(const SourceFile& file, Span span, const StringStyle& style, std::string& out);

// In normal form NFKC, as Python compares names.
Str* intern_name(std::string_view text);

}  // namespace weft::lang
