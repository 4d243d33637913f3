// Writes a safetensors file beside its destination, and renames it into place.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "runtime/safetensors/header.h"

namespace weft::runtime {
namespace {

// The data starts on a cache line, as allocated tensors do.
constexpr size_t kDataAlignment = 64;

// A symbolic link keeps pointing at the file that is replaced.
std::string resolve_links(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

// A file that takes the place of `path` at `commit`, and is otherwise removed.
class Replacement {
 public:
  explicit Replacement(const std::string& path) : path_(path), target_(resolve_links(path)) {
    struct stat old = {};
    const bool exists = stat(target_.c_str(), &old) == 0;
    // A device or a pipe must not be replaced by a file, and a folder refuses to open.
    if (exists && !S_ISREG(old.st_mode)) {
      descriptor_ = open(target_.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
      open_temporary();
      if (exists && descriptor_ >= 0) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
    }
    check(descriptor_ >= 0);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void append(const void* data, size_t bytes) const {
    for (size_t done = 0; done < bytes;) {
      const ssize_t written = write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
      check(written >= 0 || errno == EINTR);
      done += static_cast<size_t>(std::max<ssize_t>(written, 0));
    }
  }

  void commit() {
    if (temporary_.empty()) return;
    // Without the sync, a power cut could leave the new name on a file whose data never reached the disk.
    check(fsync(descriptor_) == 0);
    check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
  }

 private:
  void open_temporary() {
    const std::string folder = target_.substr(0, target_.rfind('/') + 1);
    for (int attempt = 0; descriptor_ < 0; ++attempt) {
      temporary_ = fmt::format("{}.weft-{}-{}.tmp", folder, getpid(), attempt);
      descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
      check(descriptor_ >= 0 || errno == EEXIST);
    }
  }

  void check(bool succeeded) const {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), path_);
  }

  std::string path_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
};

size_t byte_count(const TensorToStore& tensor) {
  size_t bytes = size_of(tensor.dtype);
  for (const int64_t size : tensor.sizes) bytes *= static_cast<size_t>(size);
  return bytes;
}

}  // namespace

void emit_safetensors(std::span<const TensorToStore> tensors, const Metadata& metadata,
                      const std::function<void(const void* data, size_t bytes)>& sink) {
  // The format allows no padding between tensors, so the widest elements go first to keep every tensor aligned.
  std::vector<const TensorToStore*> order;
  for (const TensorToStore& tensor : tensors) order.push_back(&tensor);
  std::sort(order.begin(), order.end(),
            [](auto* a, auto* b) { return std::pair(size_of(b->dtype), a) < std::pair(size_of(a->dtype), b); });

  Header header{{}, metadata};
  uint64_t offset = 0;
  for (const TensorToStore* tensor : order) {
    header.entries.push_back({tensor->name, tensor->dtype, tensor->sizes, offset, offset + byte_count(*tensor)});
    offset = header.entries.back().end;
  }
  std::string text = format_header(header);
  while ((sizeof(uint64_t) + text.size()) % kDataAlignment != 0) text += ' ';
  const uint64_t length = text.size();

  sink(&length, sizeof length);
  sink(text.data(), text.size());
  for (const TensorToStore* tensor : order) sink(tensor->data, byte_count(*tensor));
}

void write_safetensors(const std::string& path, std::span<const TensorToStore> tensors, const Metadata& metadata) {
  Replacement file(path);
  emit_safetensors(tensors, metadata, [&](const void* data, size_t bytes) { file.append(data, bytes); });
  file.commit();
}

}  // namespace weft::runtime
