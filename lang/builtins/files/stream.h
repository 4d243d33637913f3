// A file descriptor with a buffer in each direction. Every failure is raised as an OSError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::lang {

class Stream {
 public:
  // `path` is for error messages. A stream that does not own its descriptor leaves it open.
  Stream(int descriptor, std::string path, bool owns_descriptor);
  // Cannot raise, so it keeps a failure for `flush_all`.
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  int descriptor() const { return descriptor_; }
  bool is_closed() const { return descriptor_ < 0; }

  // The bytes that come next. Waits for some, and is empty only at the end of the file.
  std::string_view peek();
  // Those of them that have arrived already.
  std::string_view buffered() const { return std::string_view(input_).substr(input_position_); }
  // Waits for more, and adds them to those. False at the end of the file.
  bool read_more();
  void consume(size_t count) { input_position_ += count; }
  std::string read(size_t limit);

  void write(std::string_view bytes);
  void flush();
  int64_t tell();
  int64_t seek(int64_t offset, int whence);
  void truncate(int64_t size);
  void close();

  // Flushes every stream, and then raises the first failure, that of a stream already dropped included.
  static void flush_all();

 private:
  size_t unread() const { return input_.size() - input_position_; }
  size_t read_directly(char* target, size_t limit);
  void give_back_input();
  // These two return an error number, or zero.
  int write_directly(std::string_view bytes) const;
  int finish();
  void check(int error_number) const;

  int descriptor_;
  std::string path_;
  bool owns_descriptor_;
  std::string input_;
  size_t input_position_ = 0;
  std::string output_;
};

}  // namespace weft::lang
