// `str` and `bytes`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lang/values/value.h"

namespace weft::lang {

// Holds UTF-8, and is indexed by code point.
class Str final : public Object {
 public:
  static constexpr Kind kKind = Kind::Str;

  explicit Str(std::string text);

  const std::string& text() const { return settled().text_; }
  size_t length() const { return settled().length_; }
  bool is_ascii() const { return length() == text_.size(); }
  // Where code point `index` starts, for `index` up to `length()`. Takes constant time after the first call.
  size_t byte_offset(size_t index) const;
  uint64_t hash() const { return hash_ != 0 ? hash_ : compute_hash(); }
  // Only for a string that no one else can see. It keeps `text += piece` in a loop from copying the text each time.
  void append(const Str& piece);

  // In a trace: its text may be another in the next call, so reading it is reported. It has no hash yet.
  mutable bool is_provisional = false;

 private:
  const Str& settled() const {
    if (is_provisional) [[unlikely]] {
      report_read();
    }
    return *this;
  }
  void report_read() const;
  uint64_t compute_hash() const;

  std::string text_;
  size_t length_;
  mutable uint64_t hash_ = 0;
  mutable std::vector<size_t> landmarks_;
};

class Bytes final : public Object {
 public:
  static constexpr Kind kKind = Kind::Bytes;

  explicit Bytes(std::string data);

  const std::string& data() const { return data_; }

 private:
  std::string data_;
};

Value make_str(std::string_view text);
Value make_bytes(std::string data);

// The one Str with this text, which lives as long as the process. Attribute and variable names are interned.
Str* intern(std::string_view text);

}  // namespace weft::lang
