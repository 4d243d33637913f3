// Making a `str` or a `bytes` from other values, and the methods that convert between them and `int`.
#include <algorithm>
#include <charconv>

#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/codecs.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// Reads an encoding at `index`, and an error handler after it.
Codec codec_argument(const Arguments& arguments, size_t index) {
  return find_codec(arguments[index].is_unbound() ? "utf-8" : arguments.text(index),
                    arguments[index + 1].is_unbound() ? "strict" : arguments.text(index + 1));
}

Value text_of(std::span<const Value> operands) { return make_str(str(operands[0])); }

Value new_str(const Arguments& arguments) {
  const Value& source = arguments[1];
  if (source.is_unbound()) return make_str("");
  if (arguments[2].is_unbound() && arguments[3].is_unbound()) return source.is<Str>() ? source : make_text(text_of, {&source, 1});
  if (!source.is<Bytes>()) raise(Error::TypeError, "decoding to str: need a bytes-like object, {} found", type_name(source));
  return make_str(decode_text(source.as<Bytes>().data(), codec_argument(arguments, 2)));
}

std::string bytes_of(const Value& source) {
  static Str* const kConverter = intern("__bytes__");
  if (source.is<Bytes>()) return source.as<Bytes>().data();
  if (const Value* converter = type_of(source)->lookup(kConverter)) {
    const Value result = call(Value(*converter), {source});
    if (!result.is<Bytes>()) raise(Error::TypeError, "__bytes__ returned non-bytes (type {})", type_name(result));
    return result.as<Bytes>().data();
  }
  if (!source.is_object() || source.is<Str>()) raise(Error::TypeError, "cannot convert '{}' object to bytes", type_name(source));
  std::string data;
  for (const Value& item : collect(source)) data += to_byte(item);
  return data;
}

Value new_bytes(const Arguments& arguments) {
  const Value& source = arguments[1];
  if (source.is<Str>()) {
    if (arguments[2].is_unbound()) raise(Error::TypeError, "string argument without an encoding");
    return make_bytes(encode_text(source.as<Str>().text(), codec_argument(arguments, 2)));
  }
  if (!arguments[2].is_unbound() || !arguments[3].is_unbound()) raise(Error::TypeError, "encoding without a string argument");
  if (source.is_unbound()) return make_bytes("");
  if (!source.is_int() && !source.is_bool()) return make_bytes(bytes_of(source));
  if (source.as_int() < 0) raise(Error::ValueError, "negative count");
  return make_bytes(std::string(source.as_int(), '\0'));
}

Value to_hexadecimal(const Arguments& arguments) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string& data = arguments[0].as<Bytes>().data();
  const std::string separator = arguments[1].is_unbound() ? "" : character_for(code_point_of(arguments[1]));
  const int64_t group = arguments.integer(2);
  std::string text;
  for (size_t i = 0; i < data.size(); ++i) {
    const auto counted = static_cast<int64_t>(group > 0 ? data.size() - i : i);
    if (i > 0 && group != 0 && counted % group == 0) text += separator;
    text += kDigits[static_cast<uint8_t>(data[i]) >> 4];
    text += kDigits[data[i] & 0xF];
  }
  return make_str(text);
}

Value from_hexadecimal(const Arguments& arguments) {
  const std::string& text = arguments.text(0);
  std::string data;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\n\r\v\f", at)) != std::string::npos; at += 2) {
    uint8_t byte = 0;
    const char* end = std::from_chars(text.data() + at, text.data() + std::min(at + 2, text.size()), byte, 16).ptr;
    if (end - text.data() != static_cast<ptrdiff_t>(at + 2)) {
      raise(Error::ValueError, "non-hexadecimal number found in fromhex() arg at position {}", end - text.data());
    }
    data += static_cast<char>(byte);
  }
  return make_bytes(std::move(data));
}

// Converts between little-endian bytes and those of the named order.
std::string reordered(std::string bytes, const std::string& order) {
  if (order != "little" && order != "big") raise(Error::ValueError, "byteorder must be either 'little' or 'big'");
  if (order == "big") std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

Value int_to_bytes(const Arguments& arguments) {
  int64_t rest = arguments[0].as_int();
  const int64_t size = arguments.integer(1);
  const bool negative = rest < 0;
  const bool is_signed = truth(arguments[3]);
  if (size < 0) raise(Error::ValueError, "length argument must be non-negative");
  if (negative && !is_signed) raise(Error::OverflowError, "can't convert negative int to unsigned");
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(std::exchange(rest, rest >> 8));
  const bool sign_lost = is_signed && size > 0 && (static_cast<int8_t>(bytes.back()) < 0) != negative;
  if (rest != (negative ? -1 : 0) || sign_lost) raise(Error::OverflowError, "int too big to convert");
  return make_bytes(reordered(std::move(bytes), arguments.text(2)));
}

Value int_from_bytes(const Arguments& arguments) {
  const std::string bytes = reordered(bytes_of(arguments[0]), arguments.text(1));
  int64_t number = truth(arguments[2]) && !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
  for (size_t i = bytes.size(); i-- > 0;) {
    if (__builtin_mul_overflow(number, 256, &number)) raise(Error::OverflowError, "these bytes do not fit in a 64-bit int");
    number += static_cast<uint8_t>(bytes[i]);
  }
  return number;
}

}  // namespace

void install_text_conversions() {
  define_static_method(*classes.str, "__new__(cls, /, object=?, encoding=?, errors=?)", new_str, Tracing::KeepsSymbols);
  define_static_method(*classes.bytes, "__new__(cls, /, source=?, encoding=?, errors=?)", new_bytes);
  define_method(*classes.str, "encode(self, /, encoding=?, errors=?)",
                [](const Arguments& a) { return make_bytes(encode_text(a.text(0), codec_argument(a, 1))); });
  define_method(*classes.bytes, "decode(self, /, encoding=?, errors=?)",
                [](const Arguments& a) { return make_str(decode_text(a[0].as<Bytes>().data(), codec_argument(a, 1))); });
  define_method(*classes.bytes, "hex(self, /, sep=?, bytes_per_sep=1)", to_hexadecimal);
  define_static_method(*classes.bytes, "fromhex(string, /)", from_hexadecimal);
  define_method(*classes.integer, "to_bytes(self, /, length=1, byteorder='big', *, signed=False)", int_to_bytes);
  define_static_method(*classes.integer, "from_bytes(bytes, byteorder='big', *, signed=False)", int_from_bytes);
}

}  // namespace weft::lang
