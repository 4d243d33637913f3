// The entry points that copy and fill memory.
#include <cstring>

#include "tests/cuda/doubles/driver/memory.h"
#include "tests/cuda/doubles/driver/pinned.h"
#include "tests/cuda/doubles/driver/streams.h"

using namespace weft::doubles;

namespace {

template <typename Element>
CUresult fill(const char* function, CUdeviceptr to, Element value, size_t count, CUstream handle) {
  return call(function, [&] {
    Stream& stream = usable_stream(handle);
    if (count == 0) return;
    WEFT_REQUIRE(to % sizeof(Element) == 0, CUDA_ERROR_INVALID_VALUE, "{:#x} is not aligned to its elements", to);
    require_device_range(current_context(), to, count * sizeof(Element));
    enqueue_step(stream, function, "memsets", [=](services::DeviceMemory& memory) {
      std::fill_n(reinterpret_cast<Element*>(memory.write(to, count * sizeof(Element))), count, value);
      return true;
    });
  });
}

// The step may refer to the caller's memory, since it has run by the time this returns.
void run_on_legacy_stream(const char* function, CUdeviceptr address, size_t bytes, const services::Step& step) {
  Stream& stream = usable_stream(nullptr);
  require_no_strict_capture();
  if (bytes == 0) return;
  require_device_range(current_context(), address, bytes);
  enqueue_step(stream, function, "blocking_copies", step);
  synchronize(stream.queue.clock);
}

}  // namespace

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream handle) {
  return call(__func__, [&] {
    Stream& stream = usable_stream(handle);
    if (bytes == 0) return;
    require_device_range(current_context(), to, bytes);
    enqueue(stream, "cuMemcpyHtoDAsync", [=](Stamp stamp) {
      services::count("uploads");
      services::count("uploaded_bytes", bytes);
      return begin_upload(to, from, bytes, stamp);
    });
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream handle) {
  return call(__func__, [&] {
    Stream& stream = usable_stream(handle);
    if (bytes == 0) return;
    require_device_range(current_context(), from, bytes);
    const bool is_pageable = !is_pinned(to, bytes);
    WEFT_INSIST(!is_pageable || !stream.capture, "the target of a captured copy, {}, is not pinned memory", to);
    enqueue(stream, "cuMemcpyDtoHAsync", [=](Stamp stamp) {
      services::count("downloads");
      services::count("downloaded_bytes", bytes);
      return begin_download(to, from, bytes, stamp);
    });
    if (!is_pageable) return;
    // The driver may or may not block here, so the caller has to be ready for both.
    services::count("pageable_downloads");
    wait_for(stream.queue.clock);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream handle) {
  return call(__func__, [&] {
    Stream& stream = usable_stream(handle);
    if (bytes == 0) return;
    require_device_range(current_context(), to, bytes);
    require_device_range(current_context(), from, bytes);
    WEFT_INSIST(to + bytes <= from || from + bytes <= to, "the source and the target overlap");
    enqueue_step(stream, "cuMemcpyDtoDAsync", "device_copies", [=](services::DeviceMemory& memory) {
      std::memcpy(memory.write(to, bytes), memory.read(from, bytes), bytes);
      return true;
    });
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return call(__func__, [&] {
    run_on_legacy_stream("cuMemcpyHtoD", to, bytes, [=](services::DeviceMemory& memory) {
      std::memcpy(memory.write(to, bytes), from, bytes);
      return true;
    });
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return call(__func__, [&] {
    if (services::is_dry()) std::memset(to, 0, bytes);
    run_on_legacy_stream("cuMemcpyDtoH", from, bytes, [=](services::DeviceMemory& memory) {
      std::memcpy(to, memory.read(from, bytes), bytes);
      return true;
    });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(__func__, to, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(__func__, to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned int value, size_t count, CUstream stream) {
  return fill(__func__, to, value, count, stream);
}
