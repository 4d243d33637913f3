#include "tests/cuda/doubles/nccl/segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "tests/cuda/doubles/calls.h"

namespace weft::doubles::nccl {
namespace {

constexpr uint64_t kMagic = 0x7765'6674'6e63'636c;

// It ends the id, so that a caller who passes on only a part is noticed.
struct Name {
  std::array<char, NCCL_UNIQUE_ID_BYTES - 16> zeros;
  int process;
  int file;
  uint64_t magic;
};

}  // namespace

size_t Pipe::put(std::span<const std::byte> bytes) {
  const size_t start = put_ % kBytes;
  const size_t count = std::min({bytes.size(), kBytes - (put_ - taken_), kBytes - start});
  std::copy_n(bytes.data(), count, &ring_[start]);
  put_ += count;
  return count;
}

size_t Pipe::take(std::span<std::byte> bytes) {
  const size_t start = taken_ % kBytes;
  const size_t count = std::min({bytes.size(), put_ - taken_, kBytes - start});
  std::copy_n(&ring_[start], count, bytes.data());
  taken_ += count;
  return count;
}

ncclUniqueId make_segment() {
  const int file = memfd_create("nccl-double", MFD_CLOEXEC);
  WEFT_INSIST(file >= 0 && ftruncate(file, sizeof(Segment)) == 0, "no shared memory: {}", std::strerror(errno));
  return std::bit_cast<ncclUniqueId>(Name{{}, getpid(), file, kMagic});
}

std::shared_ptr<Segment> attach_segment(const ncclUniqueId& id) {
  const auto name = std::bit_cast<Name>(id);
  WEFT_REQUIRE(name.magic == kMagic, ncclInvalidArgument, "the id is not one that ncclGetUniqueId made");
  const int file = open(fmt::format("/proc/{}/fd/{}", name.process, name.file).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* mapped = mmap(nullptr, sizeof(Segment), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return nullptr;
  return {static_cast<Segment*>(mapped), [](Segment* segment) { munmap(segment, sizeof(Segment)); }};
}

}  // namespace weft::doubles::nccl
