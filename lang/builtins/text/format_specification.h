// How one value is laid out: what `format` specs and `%` conversions both come down to.
#pragma once

#include <string>
#include <string_view>

#include "lang/values/value.h"

namespace weft::lang {

// A zero stands for a choice that was not made.
struct FormatSpecification {
  char32_t fill = ' ';
  char alignment = 0;
  char sign = 0;
  bool positive_zero = false;
  bool alternate = false;
  size_t width = 0;
  char grouping = 0;
  int precision = -1;
  char type = 0;
};

// `precision`, which only `%` allows here, is the least number of digits.
std::string lay_out_integer(int64_t number, const FormatSpecification& specification);
std::string lay_out_float(double number, const FormatSpecification& specification);
std::string lay_out_text(std::string_view text, const FormatSpecification& specification);

// Reads the decimal digits at the front of `text`, and removes them. -1 where there are none.
int take_count(std::string_view& text);
std::string repeated(std::string_view text, size_t count);

// `repr`, with every character outside ASCII escaped.
std::string ascii_repr(const Value& value);
// Calls a special method such as `__repr__`, and checks that it gives a str.
std::string call_text_method(const Value& method, std::string_view name, std::initializer_list<Value> arguments);

}  // namespace weft::lang
