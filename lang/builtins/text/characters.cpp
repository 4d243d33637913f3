// A `str` or a `bytes` seen as a row of characters.
#include "lang/builtins/text/characters.h"

#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {

Characters::Characters(const Value& value)
    : text_(value.as_if<Str>()), data_(text_ != nullptr ? text_->text() : value.as<Bytes>().data()) {}

char32_t Characters::read(size_t& offset) const {
  constexpr char32_t kPrivateUse = 0xE000;
  if (!is_narrow()) return unicode::read(data_, offset);
  const auto byte = static_cast<unsigned char>(data_[offset++]);
  return byte < 0x80 ? byte : kPrivateUse + byte;
}

char32_t Characters::read_backward(size_t& offset) const {
  --offset;
  while (!is_narrow() && offset > 0 && unicode::is_continuation(data_[offset])) --offset;
  size_t start = offset;
  return read(start);
}

bool Characters::is_space(char32_t point) const {
  return is_binary() ? point == ' ' || (point >= '\t' && point <= '\r') : unicode::is_space(point);
}

Value Characters::make(std::string_view data) const { return is_binary() ? make_bytes(std::string(data)) : make_str(data); }

std::string_view Characters::argument(const Arguments& arguments, size_t index) const {
  if (!same_flavour(arguments[index])) arguments.reject(index, flavour());
  return Characters(arguments[index]).data();
}

char to_byte(const Value& number) {
  const int64_t byte = to_int(number);
  if (byte < 0 || byte > 255) raise(Error::ValueError, "bytes must be in range(0, 256)");
  return static_cast<char>(byte);
}

}  // namespace weft::lang
