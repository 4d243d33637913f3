#include "runtime/cuda/toolkit/staging.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::runtime::cuda {
namespace {

constexpr size_t kBufferBytes = size_t{4} << 20;
constexpr size_t kAlignment = 256;

}  // namespace

Staging::Staging(CUstream stream) : stream_(stream) {
  for (Buffer& buffer : buffers_) {
    void* data = nullptr;
    WEFT_CUDA(cuMemHostAlloc, &data, kBufferBytes, 0);
    buffer.data = static_cast<std::byte*>(data);
    WEFT_CUDA(cuEventCreate, &buffer.done, CU_EVENT_DISABLE_TIMING);
  }
}

Staging::Room Staging::take(size_t bytes) {
  if (used_ == kBufferBytes) {
    WEFT_CUDA(cuEventRecord, buffers_[current_].done, stream_);
    current_ = (current_ + 1) % buffers_.size();
    used_ = 0;
    WEFT_CUDA(cuEventSynchronize, buffers_[current_].done);
  }
  const Room room{buffers_[current_].data + used_, std::min(bytes, kBufferBytes - used_), buffers_[current_].done};
  used_ += (room.bytes + kAlignment - 1) / kAlignment * kAlignment;
  return room;
}

void Staging::upload(std::byte* to, const std::byte* from, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const Room room = take(bytes - done);
    std::memcpy(room.data, from + done, room.bytes);
    WEFT_CUDA(cuMemcpyHtoDAsync, on_device(to + done), room.data, room.bytes, stream_);
    done += room.bytes;
  }
}

void Staging::download(std::byte* to, const std::byte* from, size_t bytes) {
  const auto request = [&](size_t start) {
    if (start == bytes) return Room();
    const Room room = take(bytes - start);
    WEFT_CUDA(cuMemcpyDtoHAsync, room.data, on_device(from + start), room.bytes, stream_);
    WEFT_CUDA(cuEventRecord, room.done, stream_);
    return room;
  };
  Room arriving = request(0);
  for (size_t done = 0; done < bytes;) {
    WEFT_CUDA(cuEventSynchronize, arriving.done);
    const Room arrived = std::exchange(arriving, request(done + arriving.bytes));
    std::memcpy(to + done, arrived.data, arrived.bytes);
    done += arrived.bytes;
  }
}

}  // namespace weft::runtime::cuda
