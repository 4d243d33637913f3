// Turning text into bytes and back.
#pragma once

#include <string>
#include <string_view>

#include "lang/values/errors.h"
#include "lang/values/value.h"

namespace weft::lang {

enum class Encoding : uint8_t { Utf8, Utf8WithMark, Ascii, Latin1 };
enum class OnError : uint8_t { Strict, Ignore, Replace, BackslashReplace, SurrogateEscape, SurrogatePass };

struct Codec {
  Encoding encoding = Encoding::Utf8;
  OnError on_error = OnError::Strict;
};

// For paths, arguments and the environment, where any bytes must survive a round trip.
inline constexpr Codec kSystemCodec{Encoding::Utf8, OnError::SurrogateEscape};
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Raises LookupError for a name that Weft lacks.
Codec find_codec(std::string_view encoding, std::string_view errors);
std::string encode_text(std::string_view text, Codec codec);
std::string decode_text(std::string_view bytes, Codec codec);

// `chr` and `ord`.
std::string character_for(int64_t point, Error error = Error::ValueError);
int64_t code_point_of(const Value& character);

// A str, or an object with `__fspath__`, as the operating system wants it.
std::string system_path(const Value& path);
Value make_system_str(std::string_view bytes);

}  // namespace weft::lang
