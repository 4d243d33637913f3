// Any text as JSON: what is read survives a round trip, and what nlohmann-json accepts means the same to both.
#include <nlohmann/json.hpp>

#include "tests/fuzzers/language.h"

namespace weft::fuzzers {
namespace {

using namespace lang;

// Returns the value as JSON again, False for a mistake, and None for what is beyond Weft's limits.
constexpr const char* kCheck = R"(
import json

def check(text):
    try:
        value = json.loads(text)
        written = json.dumps(value)
        other = json.dumps(value, ensure_ascii=False, indent=len(text) % 3 or None)
    except json.JSONDecodeError as error:
        assert 0 <= error.pos <= len(text)
        return False
    except (OverflowError, RecursionError):
        return None
    assert json.dumps(json.loads(other)) == written, other
    return written
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Value check = define_check(kCheck);
  const std::string_view bytes = as_text(data, size);
  const std::optional<Value> text = as_str(bytes);
  if (!text) return 0;
  try {
    const Value written = call(check, {*text});
    // The peer skips a byte-order mark and stops at a NUL. Python refuses both.
    if (written.is_none() || bytes.starts_with("\xEF\xBB\xBF") || bytes.find('\0') != std::string_view::npos) return 0;
    const auto expected = nlohmann::json::parse(bytes, nullptr, false);
    if (expected.is_discarded()) return 0;
    require(written.is<Str>(), "valid JSON is accepted");
    require(nlohmann::json::parse(str(written)) == expected, "both readers agree", str(written));
  } catch (const Raised& raised) {
    fail_on(raised);
  }
  return 0;
}

}  // namespace weft::fuzzers
