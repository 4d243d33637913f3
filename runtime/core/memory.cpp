// Owns blocks that come from the cache, from a mapped file or from another block.
#include "runtime/core/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/core/block_cache.h"
#include "runtime/cuda/gpu.h"

namespace weft::runtime {
namespace {

std::atomic<size_t> handed_out{0};

[[noreturn]] void fail(int code, const std::string& path) { throw std::system_error(code, std::generic_category(), path); }

class OpenFile {
 public:
  // O_NONBLOCK, or a named pipe would hang before it is refused.
  OpenFile(const std::string& path, int access) : descriptor_(open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(errno, path);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace

Memory::Memory(Memory&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      origin_(std::exchange(other.origin_, Origin::Nothing)),
      device_(other.device_),
      whole_(std::move(other.whole_)) {}

Memory& Memory::operator=(Memory&& other) noexcept {
  Memory taken(std::move(other));
  std::swap(data_, taken.data_);
  std::swap(size_, taken.size_);
  std::swap(origin_, taken.origin_);
  std::swap(device_, taken.device_);
  whole_.swap(taken.whole_);
  return *this;
}

Memory::~Memory() {
  if (origin_ == Origin::Allocated) {
    device_.type == DeviceType::Cuda ? cuda::gpu(device_.index).return_block(data_) : return_block(data_, size_);
    handed_out.fetch_sub(size_, std::memory_order_relaxed);
  } else if (origin_ == Origin::Mapped && size_ > 0) {
    munmap(data_, size_);
  }
}

Memory Memory::allocate(size_t bytes, Device device) {
  Memory memory;
  memory.data_ = device.type == DeviceType::Cuda ? cuda::gpu(device.index).take_block(bytes) : take_block(bytes);
  memory.device_ = device;
  memory.size_ = bytes;
  memory.origin_ = Origin::Allocated;
  handed_out.fetch_add(bytes, std::memory_order_relaxed);
  return memory;
}

Memory Memory::map_file(const std::string& path, bool shared) {
  const OpenFile file(path, shared ? O_RDWR : O_RDONLY);
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) fail(errno, path);
  if (!S_ISREG(status.st_mode)) fail(S_ISDIR(status.st_mode) ? EISDIR : ENODEV, path);

  Memory memory;
  memory.origin_ = Origin::Mapped;
  if (status.st_size == 0) return memory;
  // MAP_NORESERVE lets a file be larger than memory, although each of its pages could be written.
  const int flags = shared ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE;
  void* mapped = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, flags, file.descriptor(), 0);
  if (mapped == MAP_FAILED) fail(errno, path);
  memory.data_ = static_cast<std::byte*>(mapped);
  memory.size_ = status.st_size;
  return memory;
}

Memory Memory::part_of(std::shared_ptr<Memory> whole, size_t offset, size_t bytes) {
  Memory memory;
  memory.data_ = whole->data() + offset;
  memory.size_ = bytes;
  memory.origin_ = Origin::Part;
  memory.whole_ = std::move(whole);
  return memory;
}

size_t allocated_bytes() { return handed_out.load(std::memory_order_relaxed); }

}  // namespace weft::runtime
