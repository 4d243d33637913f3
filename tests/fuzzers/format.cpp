// The first byte picks a value, and the rest is a format spec, a template for `%`, and one for `str.format`. The ways to give a
// spec agree with each other, and floats come out as the C library prints them.
#include <cmath>
#include <regex>

#include "tests/fuzzers/language.h"

namespace weft::fuzzers {
namespace {

using namespace lang;

// Returns the value, and what `format` and `%` make of it.
constexpr const char* kCheck = R"(
VALUES = [0, 7, -42, 12345678901, 2**62 - 1 + 2**62, -2**62 * 2, True, 0.0, -0.0, 0.5, -2.5, 999.9995, 1e-5, 1e16, 5e-324,
          1.7976931348623157e308, float("inf"), float("-inf"), float("nan"), "", "text", "né😀", b"\xff", None, [1, "a"]]
WAYS = [format, lambda v, s: f"{v:{s}}", lambda v, s: "{:{}}".format(v, s)]

def attempt(way, value, text):
    try:
        return way(value, text)
    except (ValueError, TypeError, LookupError, OverflowError, AttributeError) as error:
        return type(error)

def check(choice, text):
    value = VALUES[choice % len(VALUES)]
    results = [attempt(way, value, text) for way in WAYS]
    assert results.count(results[0]) == len(results), results
    attempt(lambda v, s: s.format(v, v, a=v), value, text)
    operand = [(value, 3), (-9, 2, value), {"a": value}][choice % 3]
    attempt(lambda v, s: (s.encode() if choice & 64 else s) % v, operand, text)
    return value, results[0], attempt(lambda v, s: ("%" + s) % (v,), value, text)
)";

// A width of a billion is legal, and only slow. Fields within a field can spell one too.
bool may_be_huge(std::string_view text) {
  int digits = 0;
  int depth = 0;
  for (const char letter : text) {
    if (letter == ':' && depth > 1) return true;
    depth = std::max(depth + (letter == '{' ? 1 : letter == '}' ? -1 : 0), 0);
    const bool is_digit = letter >= '0' && letter <= '9';
    digits = is_digit ? digits + 1 : letter == '{' && depth > 1 ? digits + 2 : depth > 0 ? digits : 0;
    if (digits > 4) return true;
  }
  return false;
}

void compare_with_printf(double number, const std::string& text, const Value& formatted, const Value& filled) {
  static const std::regex kAlikeInAll(R"([+ ]?#?0?([1-9]\d*)?(\.\d+)?[eEfFgG])");
  if (!std::isfinite(number) || !std::regex_match(text, kAlikeInAll)) return;
  std::string expected(1 << 15, '\0');
  expected.resize(std::snprintf(expected.data(), expected.size(), ("%" + text).c_str(), number));
  require(str(formatted) == expected, "format agrees with printf", str(formatted) + " " + expected);
  require(str(filled) == expected, "% agrees with printf", str(filled) + " " + expected);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Value check = define_check(kCheck);
  if (size == 0) return 0;
  const std::string bytes(as_text(data + 1, size - 1));
  const std::optional<Value> text = as_str(bytes);
  if (!text || may_be_huge(bytes)) return 0;
  try {
    const std::vector<Value> results = collect(call(check, {int64_t{data[0]}, *text}));
    if (results[0].is_float()) compare_with_printf(to_float(results[0]), bytes, results[1], results[2]);
  } catch (const Raised& raised) {
    fail_on(raised);
  }
  return 0;
}

}  // namespace weft::fuzzers
