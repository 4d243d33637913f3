// A `str` or a `bytes` seen as a row of characters, so that each of their methods is written once.
#pragma once

#include "lang/builtins/text/unicode.h"
#include "lang/values/native.h"

namespace weft::lang {

// An index counts characters, and an offset counts bytes.
class Characters {
 public:
  // `value` is a Str or a Bytes that outlives this view.
  explicit Characters(const Value& value);

  std::string_view data() const { return data_; }
  size_t size() const { return data_.size(); }
  bool is_binary() const { return text_ == nullptr; }
  size_t length() const { return is_binary() ? size() : text_->length(); }
  size_t offset_of(size_t index) const { return is_narrow() ? index : text_->byte_offset(index); }
  // The number of characters in a stretch of the same flavour.
  size_t count(std::string_view part) const { return is_binary() ? part.size() : unicode::count(part); }
  size_t count_between(size_t begin, size_t end) const {
    return is_narrow() ? end - begin : count(data_.substr(begin, end - begin));
  }

  // A byte above ASCII reads as a private-use code point, which has no case and no class.
  char32_t read(size_t& offset) const;
  char32_t read_backward(size_t& offset) const;
  bool is_space(char32_t point) const;

  // A new value of the same flavour.
  Value make(std::string_view data) const;
  Value part(size_t begin, size_t end) const { return make(data_.substr(begin, end - begin)); }

  bool same_flavour(const Value& other) const { return is_binary() ? other.is<Bytes>() : other.is<Str>(); }
  const char* flavour() const { return is_binary() ? "bytes" : "str"; }
  // An argument that must have the same flavour.
  std::string_view argument(const Arguments& arguments, size_t index) const;

 private:
  bool is_narrow() const { return is_binary() || text_->is_ascii(); }

  const Str* text_;
  std::string_view data_;
};

// One item of a `bytes`, checked for its range.
char to_byte(const Value& number);

}  // namespace weft::lang
