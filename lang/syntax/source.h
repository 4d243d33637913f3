// Source files, places in them, and errors that point at a place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lang/values/errors.h"

namespace weft::lang {

// Byte offsets into a file's text.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// A file and a span, packed. Zero stands for nowhere.
using SourcePlace = int64_t;

// Lives as long as the process, so that a place stays meaningful.
class SourceFile {
 public:
  static constexpr size_t kSizeLimit = size_t{16} << 20;

  // Drops a byte-order mark and turns every line end into '\n'. Raises SyntaxError unless the text is UTF-8 within the limit.
  static const SourceFile& add(std::string name, std::string text, bool is_library);
  static const SourceFile& of(SourcePlace place);
  static Span span_of(SourcePlace place);

  const std::string& name() const { return name_; }
  // Holds no NUL, so the one after it marks the end.
  const std::string& text() const { return text_; }
  std::string_view text(Span span) const { return std::string_view(text_).substr(span.begin, span.end - span.begin); }
  bool is_library() const { return is_library_; }

  SourcePlace place(Span span) const {
    const int64_t length = std::min<int64_t>(span.end - span.begin, (1 << kLengthBits) - 1);
    return (number_ << (kOffsetBits + kLengthBits)) | (int64_t{span.begin} << kLengthBits) | length;
  }
  // Both count from 1, and a column counts code points.
  int line_at(uint32_t offset) const;
  int column_at(uint32_t offset) const;
  // Without its line end.
  Span line_around(uint32_t offset) const;

  [[noreturn]] void fail(Span span, const std::string& message, Error error = Error::SyntaxError) const;

 private:
  static constexpr int kOffsetBits = 25;
  static constexpr int kLengthBits = 16;

  SourceFile(std::string name, std::string text, bool is_library, int64_t number);
  void check_encoding() const;

  std::string name_;
  std::string text_;
  bool is_library_;
  int64_t number_;
  mutable std::vector<uint32_t> line_starts_;
};

// Adds a frame, further out than those already there. A traceback is a List of (place, function name), innermost first.
void extend_traceback(Exception& exception, SourcePlace place, const Value& function_name);

}  // namespace weft::lang
