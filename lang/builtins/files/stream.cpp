// Buffered reading and writing of a file descriptor.
#include "lang/builtins/files/stream.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "lang/builtins/install.h"
#include "lang/values/errors.h"
#include "lang/vm/safe_points.h"

namespace weft::lang {
namespace {

constexpr size_t kInputSize = size_t{1} << 16;
constexpr size_t kOutputSize = size_t{1} << 13;

struct Streams {
  std::vector<Stream*> open;
  int first_error = 0;
  std::string failed_path;

  void note(int error_number, const std::string& path) {
    if (first_error != 0 || error_number == 0) return;
    first_error = error_number;
    failed_path = path;
  }
};

// Never destroyed, because files may outlive every static.
Streams& streams() {
  static auto* const instance = new Streams;
  return *instance;
}

// Another process that shares the descriptor may have made it non-blocking.
void wait_until_ready(int descriptor, int16_t event) {
  pollfd request{.fd = descriptor, .events = event};
  poll(&request, 1, -1);
}

}  // namespace

Stream::Stream(int descriptor, std::string path, bool owns_descriptor)
    : descriptor_(descriptor), path_(std::move(path)), owns_descriptor_(owns_descriptor) {
  streams().open.push_back(this);
}

Stream::~Stream() {
  streams().note(finish(), path_);
  std::erase(streams().open, this);
}

void Stream::check(int error_number) const {
  if (error_number != 0) raise_os_error(error_number, path_);
}

size_t Stream::read_directly(char* target, size_t limit) {
  flush();
  while (true) {
    check_interrupt();
    const ssize_t count = ::read(descriptor_, target, limit);
    if (count >= 0) return count;
    if (errno == EAGAIN) {
      wait_until_ready(descriptor_, POLLIN);
    } else if (errno != EINTR) {
      check(errno);
    }
  }
}

std::string_view Stream::peek() {
  if (unread() == 0) read_more();
  return buffered();
}

bool Stream::read_more() {
  std::array<char, kInputSize> block;
  const size_t count = read_directly(block.data(), block.size());
  input_.erase(0, std::exchange(input_position_, 0)).append(block.data(), count);
  return count > 0;
}

std::string Stream::read(size_t limit) {
  std::string bytes;
  struct stat status{};
  if (limit > kInputSize && fstat(descriptor_, &status) == 0) bytes.reserve(std::min<size_t>(limit, status.st_size));
  while (bytes.size() < limit) {
    const std::string_view part = peek().substr(0, limit - bytes.size());
    if (part.empty()) break;
    bytes += part;
    consume(part.size());
  }
  return bytes;
}

int Stream::write_directly(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      wait_until_ready(descriptor_, POLLOUT);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

// The descriptor has run ahead of the reader by whatever the buffer still holds.
void Stream::give_back_input() {
  if (unread() > 0 && lseek(descriptor_, -static_cast<off_t>(unread()), SEEK_CUR) < 0) check(errno);
  input_position_ = input_.size();
}

void Stream::write(std::string_view bytes) {
  give_back_input();
  if (output_.size() + bytes.size() > kOutputSize) flush();
  if (bytes.size() > kOutputSize) {
    check(write_directly(bytes));
  } else {
    output_ += bytes;
  }
}

void Stream::flush() {
  const int error_number = write_directly(output_);
  output_.clear();
  check(error_number);
}

int64_t Stream::tell() {
  flush();
  const off_t position = lseek(descriptor_, 0, SEEK_CUR);
  if (position < 0) check(errno);
  return position - static_cast<off_t>(unread());
}

int64_t Stream::seek(int64_t offset, int whence) {
  flush();
  give_back_input();
  if (lseek(descriptor_, offset, whence) < 0) check(errno);
  return tell();
}

void Stream::truncate(int64_t size) {
  flush();
  give_back_input();
  if (ftruncate(descriptor_, size) != 0) check(errno);
}

int Stream::finish() {
  if (is_closed()) return 0;
  int error_number = write_directly(std::exchange(output_, {}));
  if (owns_descriptor_ && ::close(descriptor_) != 0 && error_number == 0) error_number = errno;
  descriptor_ = -1;
  return error_number;
}

void Stream::close() { check(finish()); }

void Stream::flush_all() {
  Streams& all = streams();
  for (Stream* stream : all.open) all.note(stream->write_directly(std::exchange(stream->output_, {})), stream->path_);
  if (all.first_error != 0) raise_os_error(std::exchange(all.first_error, 0), all.failed_path);
}

void flush_open_files() { Stream::flush_all(); }

}  // namespace weft::lang
