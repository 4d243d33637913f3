// Source files, places in them, and errors that point at a place.
#include "lang/syntax/source.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "lang/values/sequences.h"
#include "lang/values/text.h"

namespace weft::lang {
namespace {

std::vector<const SourceFile*>& all_files() {
  static auto* files = new std::vector<const SourceFile*>();
  return *files;
}

void normalize_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t next = kept; next < text.size(); ++next) {
    if (text[next] == '\r' && text[next + 1] == '\n') continue;
    text[kept++] = text[next] == '\r' ? '\n' : text[next];
  }
  text.resize(kept);
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string text, bool is_library, int64_t number)
    : name_(std::move(name)), text_(std::move(text)), is_library_(is_library), number_(number) {}

const SourceFile& SourceFile::add(std::string name, std::string text, bool is_library) {
  const bool too_large = text.size() > kSizeLimit;
  if (too_large) text.clear();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  normalize_line_ends(text);
  const auto number = static_cast<int64_t>(all_files().size()) + 1;
  const SourceFile& file = *all_files().emplace_back(new SourceFile(std::move(name), std::move(text), is_library, number));
  if (too_large) file.fail({}, "this source file is larger than the limit of 16 MiB");
  if (!is_library) file.check_encoding();
  return file;
}

void SourceFile::check_encoding() const {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text_.data());
  const auto size = static_cast<uint32_t>(text_.size());
  for (uint32_t offset = 0; offset < size;) {
    if (bytes[offset] == 0) fail({offset, offset + 1}, "source code cannot contain null bytes");
    utf8proc_int32_t code_point = 0;
    const auto length = bytes[offset] < 0x80 ? 1 : utf8proc_iterate(bytes + offset, size - offset, &code_point);
    if (length < 0)
      fail({offset, offset + 1}, fmt::format("byte 0x{:02x} is not valid UTF-8; save the file as UTF-8", bytes[offset]));
    offset += length;
  }
}

const SourceFile& SourceFile::of(SourcePlace place) { return *all_files().at((place >> (kOffsetBits + kLengthBits)) - 1); }

Span SourceFile::span_of(SourcePlace place) {
  const auto begin = static_cast<uint32_t>((place >> kLengthBits) & ((1 << kOffsetBits) - 1));
  return {begin, begin + static_cast<uint32_t>(place & ((1 << kLengthBits) - 1))};
}

int SourceFile::line_at(uint32_t offset) const {
  if (line_starts_.empty()) {
    line_starts_.push_back(0);
    for (uint32_t next = 1; next <= text_.size(); ++next) {
      if (text_[next - 1] == '\n') line_starts_.push_back(next);
    }
  }
  return static_cast<int>(std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) - line_starts_.begin());
}

int SourceFile::column_at(uint32_t offset) const {
  const std::string_view before = text({line_around(offset).begin, offset});
  return 1 + static_cast<int>(std::count_if(before.begin(), before.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
}

Span SourceFile::line_around(uint32_t offset) const {
  const int line = line_at(offset);
  const uint32_t begin = line_starts_[line - 1];
  return {begin, static_cast<uint32_t>(std::min(text_.find('\n', begin), text_.size()))};
}

void SourceFile::fail(Span span, const std::string& message, Error error) const {
  const std::array<Value, 1> arguments = {make_str(message)};
  Ref<Exception> exception = make_exception(error_class(error), arguments);
  extend_traceback(*exception, place(span), intern(""));
  throw Raised{std::move(exception)};
}

void extend_traceback(Exception& exception, SourcePlace place, const Value& function_name) {
  Value& traceback = exception.raw_fields()[Exception::kTraceback];
  if (!traceback.is<List>()) {
    traceback = make_list();
  } else if (traceback.object()->reference_count() > 1) {
    // A graph gives the same captured list to each exception that it raises.
    traceback = make_list(traceback.as<List>().raw_items());
  }
  traceback.as<List>().raw_items().push_back(tuple_of({place, function_name}));
}

}  // namespace weft::lang
