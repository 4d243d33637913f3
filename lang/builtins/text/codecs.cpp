// UTF-8, ASCII and Latin-1, with Python's error handlers.
#include "lang/builtins/text/codecs.h"

#include <algorithm>
#include <array>

#include "lang/builtins/text/characters.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

constexpr char32_t kEscapedBytes = 0xDC00;

Encoding find_encoding(std::string_view name) {
  std::string key;
  for (const char letter : name) {
    if (letter != '-' && letter != '_' && letter != ' ') key += static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  }
  if (key == "utf8" || key == "u8") return Encoding::Utf8;
  if (key == "utf8sig") return Encoding::Utf8WithMark;
  if (key == "ascii" || key == "usascii") return Encoding::Ascii;
  if (key == "latin1" || key == "latin" || key == "iso88591" || key == "l1") return Encoding::Latin1;
  raise(Error::LookupError, "unknown encoding: {} (Weft has utf-8, utf-8-sig, ascii and latin-1)", name);
}

OnError find_handler(std::string_view name) {
  constexpr std::array kNames = {"strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass"};
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) raise(Error::LookupError, "unknown error handler name '{}'", name);
  return static_cast<OnError>(found - kNames.begin());
}

bool is_utf8(Codec codec) { return codec.encoding <= Encoding::Utf8WithMark; }
const char* name_of(Codec codec) { return is_utf8(codec) ? "utf-8" : codec.encoding == Encoding::Ascii ? "ascii" : "latin-1"; }

std::string encode_misfit(char32_t point, size_t position, Codec codec) {
  if (codec.on_error == OnError::Ignore) return "";
  if (codec.on_error == OnError::Replace) return "?";
  if (codec.on_error == OnError::BackslashReplace) return unicode::escape(point);
  if (codec.on_error == OnError::SurrogatePass && is_utf8(codec)) return unicode::encode(point);
  if (codec.on_error == OnError::SurrogateEscape && point >= kEscapedBytes + 0x80 && point <= kEscapedBytes + 0xFF) {
    return {static_cast<char>(point - kEscapedBytes)};
  }
  const char* range = codec.encoding == Encoding::Ascii ? "ordinal not in range(128)" : "ordinal not in range(256)";
  raise(Error::UnicodeEncodeError, "'{}' codec can't encode character '{}' in position {}: {}", name_of(codec),
        unicode::escape(point), position, is_utf8(codec) ? "surrogates not allowed" : range);
}

// One character's bytes, or else the longest run that could have begun one, and what is wrong with it.
struct Sequence {
  size_t size;
  const char* fault = nullptr;
};

Sequence scan_utf8(std::string_view bytes, bool allow_surrogates) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4) return {1, "invalid start byte"};
  const size_t size = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  // The second byte's range rules out overlong forms, surrogates, and code points past the last.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED && !allow_surrogates ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (size_t i = 1; i < size; ++i, lowest = 0x80, highest = 0xBF) {
    if (i == bytes.size()) return {i, "unexpected end of data"};
    const auto byte = static_cast<uint8_t>(bytes[i]);
    if (byte < lowest || byte > highest) return {i, "invalid continuation byte"};
  }
  return {size};
}

std::string decode_misfit(std::string_view bytes, size_t position, const char* fault, Codec codec) {
  if (codec.on_error == OnError::Ignore) return "";
  if (codec.on_error == OnError::Replace) return unicode::encode(0xFFFD);
  if (codec.on_error == OnError::Strict || codec.on_error == OnError::SurrogatePass) {
    const std::string place = bytes.size() == 1
                                  ? fmt::format("byte 0x{:02x} in position {}", static_cast<uint8_t>(bytes[0]), position)
                                  : fmt::format("bytes in position {}-{}", position, position + bytes.size() - 1);
    raise(Error::UnicodeDecodeError, "'{}' codec can't decode {}: {}", name_of(codec), place, fault);
  }
  std::string text;
  for (const unsigned char byte : bytes) {
    text += codec.on_error == OnError::SurrogateEscape ? unicode::encode(kEscapedBytes + byte) : unicode::escape(byte);
  }
  return text;
}

}  // namespace

Codec find_codec(std::string_view encoding, std::string_view errors) { return {find_encoding(encoding), find_handler(errors)}; }

std::string encode_text(std::string_view text, Codec codec) {
  std::string bytes(codec.encoding == Encoding::Utf8WithMark ? kByteOrderMark : "");
  // Every surrogate starts with this byte.
  if (is_utf8(codec) && text.find('\xED') == std::string_view::npos) return bytes.append(text);
  const char32_t limit = codec.encoding == Encoding::Ascii ? 0x80 : 0x100;
  for (size_t offset = 0, position = 0; offset < text.size(); ++position) {
    const char32_t point = unicode::read(text, offset);
    if (is_utf8(codec) ? unicode::is_surrogate(point) : point >= limit) {
      bytes += encode_misfit(point, position, codec);
    } else if (is_utf8(codec)) {
      unicode::append(bytes, point);
    } else {
      bytes += static_cast<char>(point);
    }
  }
  return bytes;
}

std::string decode_text(std::string_view bytes, Codec codec) {
  if (codec.encoding == Encoding::Utf8WithMark && bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::string text;
  size_t copied = 0;
  for (size_t offset = 0; offset < bytes.size();) {
    const auto lead = static_cast<uint8_t>(bytes[offset]);
    if (lead < 0x80) {
      ++offset;
      continue;
    }
    const Sequence sequence = is_utf8(codec) ? scan_utf8(bytes.substr(offset), codec.on_error == OnError::SurrogatePass)
                                             : Sequence{1, "ordinal not in range(128)"};
    if (sequence.fault != nullptr) {
      text.append(bytes.substr(copied, offset - copied));
      text += codec.encoding == Encoding::Latin1
                  ? unicode::encode(lead)
                  : decode_misfit(bytes.substr(offset, sequence.size), offset, sequence.fault, codec);
      copied = offset + sequence.size;
    }
    offset += sequence.size;
  }
  text.append(bytes.substr(copied));
  return text;
}

std::string character_for(int64_t point, Error error) {
  if (point < 0 || point > unicode::kLastCodePoint) raise(error, "chr() arg not in range(0x110000)");
  return unicode::encode(static_cast<char32_t>(point));
}

int64_t code_point_of(const Value& character) {
  if (!character.is<Str>() && !character.is<Bytes>()) {
    raise(Error::TypeError, "ord() expected string of length 1, but {} found", type_name(character));
  }
  const Characters text(character);
  if (text.length() != 1) raise(Error::TypeError, "ord() expected a character, but string of length {} found", text.length());
  size_t offset = 0;
  return text.is_binary() ? static_cast<uint8_t>(text.data()[0]) : text.read(offset);
}

std::string system_path(const Value& path) {
  static Str* const kConverter = intern("__fspath__");
  const Value* converter = type_of(path)->lookup(kConverter);
  const Value text = converter != nullptr ? call(Value(*converter), {path}) : path;
  if (!text.is<Str>() && !text.is<Bytes>()) {
    raise(Error::TypeError, "expected str, bytes or os.PathLike object, not {}", type_name(text));
  }
  std::string bytes = text.is<Str>() ? encode_text(text.as<Str>().text(), kSystemCodec) : text.as<Bytes>().data();
  if (bytes.find('\0') != std::string::npos) raise(Error::ValueError, "embedded null byte");
  return bytes;
}

Value make_system_str(std::string_view bytes) { return make_str(decode_text(bytes, kSystemCodec)); }

}  // namespace weft::lang
