// Finds the machine's GPUs, once, and opens each when it is first wanted.
#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "runtime/cuda/toolkit/driver.h"
#include "runtime/cuda/toolkit/driver_gpu.h"

namespace weft::runtime::cuda {
namespace {

// A Device's index has eight bits.
constexpr int kMostGpus = INT8_MAX + 1;

struct Census {
  int count = 0;
  int driver_version = 0;
  std::string absence;
};

std::string describe_version(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

Census take_census() {
  Census census;
  const CUresult started = driver().cuInit(0);
  if (started == CUDA_ERROR_STUB_LIBRARY) throw CudaError("the NVIDIA driver is missing (libcuda.so.1 is the toolkit's stub)");
  if (started != CUDA_ERROR_NO_DEVICE) {
    check(started, "cuInit");
    WEFT_CUDA(cuDeviceGetCount, &census.count);
  }
  if (census.count == 0) throw CudaError("the NVIDIA driver finds no GPU");
  WEFT_CUDA(cuDriverGetVersion, &census.driver_version);
  // Cubins run on any driver of their toolkit's major version.
  if (census.driver_version / 1000 < CUDA_VERSION / 1000) {
    throw CudaError(fmt::format("the NVIDIA driver is for CUDA {}, and this Weft was built for CUDA {}",
                                describe_version(census.driver_version), describe_version(CUDA_VERSION)));
  }
  census.count = std::min(census.count, kMostGpus);
  return census;
}

const Census& census() {
  static const Census taken = [] {
    try {
      return take_census();
    } catch (const CudaError& error) {
      return Census{.absence = error.what()};
    }
  }();
  return taken;
}

}  // namespace

int gpu_count() { return census().count; }

std::string describe_absence() { return census().absence; }

Gpu& gpu(int index) {
  static std::array<std::atomic<Gpu*>, kMostGpus> opened{};
  static std::mutex mutex;
  if (index >= 0 && index < kMostGpus && opened[index] != nullptr) return *opened[index];
  if (gpu_count() == 0) throw CudaError("the device 'cuda' is not available: " + describe_absence());
  if (index < 0 || index >= gpu_count()) {
    throw CudaError(fmt::format("there is no cuda:{}: the last GPU is cuda:{}", index, gpu_count() - 1));
  }
  const std::lock_guard lock(mutex);
  if (opened[index] == nullptr) opened[index] = open_gpu(index).release();
  return *opened[index];
}

std::string describe_gpus() {
  if (gpu_count() == 0) return fmt::format("none: {}", describe_absence());
  std::string text = "driver for CUDA " + describe_version(census().driver_version);
  for (int index = 0; index < gpu_count(); ++index) {
    const Properties properties = read_properties(index);
    text += fmt::format("\n  cuda:{}: {}, sm_{}, {} MiB", index, properties.name, properties.architecture,
                        properties.memory_bytes >> 20);
  }
  return text;
}

}  // namespace weft::runtime::cuda
