// The parameters of a native function, read from its signature.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lang/values/text.h"

namespace weft::lang {

struct NativeParameter {
  enum class Passing : uint8_t { PositionOnly, Either, KeywordOnly, Rest, Named };

  std::vector<Str*> spellings;  // the first is its name
  Passing passing;
  std::optional<Value> fallback;
};

// Throws std::logic_error where the signature is malformed.
std::vector<NativeParameter> parse_native_signature(std::string_view signature);

}  // namespace weft::lang
