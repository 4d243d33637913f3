// Reading and writing a file by characters and lines.
#include "lang/builtins/files/file.h"

#include "lang/builtins/text/unicode.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"

namespace weft::lang {
namespace {

constexpr size_t kUnlimited = std::string::npos;

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string result;
  for (size_t found = text.find(old_part); found != std::string_view::npos; found = text.find(old_part)) {
    result.append(text.substr(0, found)).append(new_part);
    text.remove_prefix(found + old_part.size());
  }
  return result.append(text);
}

size_t as_limit(int64_t limit) { return limit < 0 ? kUnlimited : static_cast<size_t>(limit); }

}  // namespace

Class* text_file_class() {
  static Class* const kClass = define_class("TextIOWrapper", "_io");
  return kClass;
}

Class* binary_file_class() {
  static Class* const kClass = define_class("BufferedFile", "_io");
  return kClass;
}

void raise_unsupported(const std::string& message) {
  static Class* const kClass = define_class("UnsupportedOperation", "io", error_class(Error::OSError));
  raise_message(kClass, message);
}

File::File(std::shared_ptr<Stream> stream, FileSettings settings)
    : Object(Kind::Opaque, settings.binary ? binary_file_class() : text_file_class()),
      stream_(std::move(stream)),
      settings_(std::move(settings)) {}

File* File::from(const Value& value) {
  const Class* type = type_of(value);
  return type == text_file_class() || type == binary_file_class() ? &value.as<File>() : nullptr;
}

Stream& File::stream() {
  if (is_closed()) raise(Error::ValueError, "I/O operation on closed file.");
  return *stream_;
}

Value File::buffer() const {
  FileSettings settings = settings_;
  settings.binary = true;
  settings.mode += 'b';
  return make<File>(stream_, std::move(settings));
}

Stream& File::reader() {
  Stream& source = stream();
  if (!settings_.readable) raise_unsupported("not readable");
  if (settings_.codec.encoding == Encoding::Utf8WithMark) {
    if (source.peek().starts_with(kByteOrderMark)) source.consume(kByteOrderMark.size());
    settings_.codec.encoding = Encoding::Utf8;
  }
  return source;
}

// Called when `bytes` has just gained "\r" or "\n". It finishes a "\r\n" where that counts as one line ending.
bool File::ends_line(std::string& bytes) {
  if (settings_.binary) return bytes.back() == '\n';
  if (settings_.newline && !settings_.newline->empty()) return bytes.ends_with(*settings_.newline);
  const bool is_pair = bytes.back() == '\r' && stream_->peek().starts_with('\n');
  if (is_pair) stream_->consume(1);
  if (!settings_.newline) {
    bytes.back() = '\n';
  } else if (is_pair) {
    bytes += '\n';
  }
  return true;
}

// The bytes of up to `limit` characters, with line endings translated.
std::string File::take(size_t limit, bool stop_at_line_end) {
  Stream& source = reader();
  const bool multibyte = !settings_.binary && settings_.codec.encoding == Encoding::Utf8;
  const bool watch_endings = stop_at_line_end || !settings_.newline;
  std::string bytes;
  size_t characters = 0;
  // The last character may have more bytes to come, unless it is ASCII.
  while (characters < limit || (multibyte && !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0)) {
    const std::string_view ahead = source.peek();
    size_t size = 0;
    bool at_ending = false;
    for (; size < ahead.size() && !at_ending; ++size) {
      if (multibyte && unicode::is_continuation(ahead[size])) continue;
      if (characters == limit) break;
      ++characters;
      at_ending = watch_endings && (ahead[size] == '\r' || ahead[size] == '\n');
    }
    bytes += ahead.substr(0, size);
    source.consume(size);
    if (size == 0 || (at_ending && ends_line(bytes) && stop_at_line_end)) break;
  }
  return bytes;
}

Value File::decoded(std::string bytes) {
  if (settings_.binary) return make_bytes(std::move(bytes));
  return make<Str>(decode_text(bytes, settings_.codec));
}

Value File::read(int64_t limit) {
  if (settings_.binary) return make_bytes(reader().read(as_limit(limit)));
  if (limit >= 0) return decoded(take(limit, false));
  std::string bytes = reader().read(kUnlimited);
  if (!settings_.newline && bytes.find('\r') != std::string::npos) bytes = replaced(replaced(bytes, "\r\n", "\n"), "\r", "\n");
  return decoded(std::move(bytes));
}

Value File::read_line(int64_t limit) { return decoded(take(as_limit(limit), true)); }

void File::write_part(std::string_view data) {
  Stream& target = stream();
  if (!settings_.writable) raise_unsupported("not writable");
  if (settings_.binary) {
    target.write(data);
    return;
  }
  if (settings_.codec.encoding == Encoding::Utf8WithMark) {
    if (target.tell() == 0) target.write(kByteOrderMark);
    settings_.codec.encoding = Encoding::Utf8;
  }
  const std::string bytes = encode_text(data, settings_.codec);
  if (settings_.newline && settings_.newline->starts_with('\r')) {
    target.write(replaced(bytes, "\n", *settings_.newline));
  } else {
    target.write(bytes);
  }
  if (settings_.flushing == FileSettings::Flushing::EachLine && data.find_first_of("\n\r") != std::string_view::npos) {
    wrote_line_ = true;
  }
}

void File::end_call() {
  if (std::exchange(wrote_line_, false) || settings_.flushing == FileSettings::Flushing::EachCall) stream().flush();
}

}  // namespace weft::lang
