// Text and binary files, as scripts see them.
#pragma once

#include <memory>
#include <optional>

#include "lang/builtins/files/stream.h"
#include "lang/builtins/text/codecs.h"

namespace weft::lang {

struct FileSettings {
  enum class Flushing : uint8_t { WhenFull, EachLine, EachCall };

  Value name;
  std::string mode;
  bool binary = false;
  bool readable = false;
  bool writable = false;
  Flushing flushing = Flushing::WhenFull;
  // The rest is for text files.
  std::string encoding = "utf-8";
  Codec codec;
  // As the `newline` argument of `open`. With none, every line ending reads as "\n".
  std::optional<std::string> newline;
};

class File final : public Object {
 public:
  File(std::shared_ptr<Stream> stream, FileSettings settings);

  // Null where `value` is no file.
  static File* from(const Value& value);

  const FileSettings& settings() const { return settings_; }
  void flush_each_line() { settings_.flushing = FileSettings::Flushing::EachLine; }
  bool is_closed() const { return stream_->is_closed(); }
  // Raises ValueError once the file is closed.
  Stream& stream();
  void close() { stream_->close(); }
  // A binary file over the same stream.
  Value buffer() const;

  // `limit` counts characters, and a negative one is no limit.
  Value read(int64_t limit);
  Value read_line(int64_t limit);
  // Takes text in a text file. A call of `write` or `print` writes all of its parts and then calls `end_call`, so that they
  // reach a terminal in one piece.
  void write_part(std::string_view data);
  void end_call();

 private:
  Stream& reader();
  std::string take(size_t limit, bool stop_at_line_end);
  bool ends_line(std::string& bytes);
  Value decoded(std::string bytes);

  std::shared_ptr<Stream> stream_;
  FileSettings settings_;
  bool wrote_line_ = false;
};

Class* text_file_class();
Class* binary_file_class();
// `io.UnsupportedOperation`, an OSError.
[[noreturn]] void raise_unsupported(const std::string& message);

// The process's own stream 0, 1 or 2.
File& original_stream(int descriptor);
// Makes `print` and `input` follow whatever a script assigns to this module's `stdout` and `stdin`.
void attach_standard_streams(class Module& sys);

}  // namespace weft::lang
