#include "runtime/cuda/toolkit/driver_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "runtime/cuda/programs.h"
#include "runtime/cuda/toolkit/driver.h"
#include "runtime/cuda/toolkit/gpu_memory.h"
#include "runtime/cuda/toolkit/nccl/courier.h"
#include "runtime/cuda/toolkit/staging.h"

namespace weft::runtime::cuda {
namespace {

using Lock = std::lock_guard<Gpu>;

constexpr std::array<int64_t, 3> kMostBlocks{INT32_MAX, 65535, 65535};

CUdevice device_at(int index) {
  CUdevice device = 0;
  WEFT_CUDA(cuDeviceGet, &device, index);
  return device;
}

class GraphRecording final : public Recording {
 public:
  GraphRecording(Gpu& gpu, CUgraph graph) : gpu_(gpu) {
    const CUresult result = driver().cuGraphInstantiateWithFlags(&executable_, graph, 0);
    driver().cuGraphDestroy(graph);
    check(result, "cuGraphInstantiateWithFlags");
  }
  GraphRecording(const GraphRecording&) = delete;
  GraphRecording& operator=(const GraphRecording&) = delete;
  // The driver lets a launch that is under way finish.
  ~GraphRecording() override { driver().cuGraphExecDestroy(executable_); }

  void replay() override {
    const Lock lock(gpu_);
    WEFT_CUDA(cuGraphLaunch, executable_, gpu_.stream());
  }

 private:
  Gpu& gpu_;
  CUgraphExec executable_ = nullptr;
};

class DriverGpu final : public Gpu {
 public:
  explicit DriverGpu(int index) : index_(index), properties_(read_properties(index)), memory_(index) {
    if (properties_.architecture < kOldestArchitecture) {
      throw CudaError(fmt::format("cuda:{} ({}) is sm_{}, and Weft needs sm_{} or newer", index, properties_.name,
                                  properties_.architecture, kOldestArchitecture));
    }
    WEFT_CUDA(cuDevicePrimaryCtxRetain, &context_, device_at(index));
    const Lock lock(*this);
    WEFT_CUDA(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
    staging_.emplace(stream_);
    prepare_checks();
  }

  Device device() const override { return {DeviceType::Cuda, static_cast<int8_t>(index_)}; }
  const Properties& properties() const override { return properties_; }
  CUstream stream() override { return stream_; }

  // Another GPU, or the program that embeds Weft, gets its context back afterwards.
  void lock() override {
    std::unique_lock lock(mutex_);
    CUcontext outer = nullptr;
    WEFT_CUDA(cuCtxGetCurrent, &outer);
    if (outer != context_) WEFT_CUDA(cuCtxSetCurrent, context_);
    outer_contexts_.push_back(outer);
    lock.release();  // `unlock` takes over
  }

  void unlock() noexcept override {
    CUcontext outer = outer_contexts_.back();
    outer_contexts_.pop_back();
    if (outer != nullptr && outer != context_) driver().cuCtxSetCurrent(outer);
    mutex_.unlock();
  }

  void synchronize() override {
    const Lock lock(*this);
    WEFT_CUDA(cuCtxSynchronize);
    confirm_transfers();
  }

  std::byte* take_block(size_t bytes) override {
    const Lock lock(*this);
    return memory_.take(bytes);
  }

  void return_block(std::byte* block) noexcept override {
    const std::lock_guard lock(mutex_);
    memory_.give_back(block);
  }

  void empty_cache() override {
    const Lock lock(*this);
    memory_.empty_cache();
  }

  Usage usage() override {
    const std::lock_guard lock(mutex_);
    return memory_.usage();
  }

  void reset_peak() override {
    const std::lock_guard lock(mutex_);
    memory_.usage().peak = memory_.usage().allocated;
  }

  std::byte* push_scratch(size_t bytes) override {
    std::unique_lock<Gpu> lock(*this);
    std::byte* data = memory_.push_scratch(bytes);
    lock.release();  // `pop_scratch` takes over
    return data;
  }

  void pop_scratch() noexcept override {
    memory_.pop_scratch();
    unlock();
  }

  uint64_t scratch_generation() override { return memory_.scratch_generation(); }

  void upload(void* to, const void* from, size_t bytes) override {
    const Lock lock(*this);
    staging_->upload(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }

  void download(void* to, const void* from, size_t bytes) override {
    const Lock lock(*this);
    staging_->download(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
    confirm_transfers();
  }

  void copy(void* to, const void* from, size_t bytes) override {
    const Lock lock(*this);
    if (bytes > 0) WEFT_CUDA(cuMemcpyDtoDAsync, on_device(to), on_device(from), bytes, stream_);
  }

  void clear(void* to, size_t bytes) override {
    const Lock lock(*this);
    if (bytes > 0) WEFT_CUDA(cuMemsetD8Async, on_device(to), 0, bytes, stream_);
  }

  Kernel kernel(const std::string& program, const char* name) override {
    const Lock lock(*this);
    Module& module = modules_[program];
    if (module.handle == nullptr) {
      module.cubin = cubin_source(program, properties_.architecture);
      WEFT_CUDA(cuModuleLoadData, &module.handle, module.cubin.data());
    }
    Kernel& found = module.kernels[name];
    if (found == nullptr) WEFT_CUDA(cuModuleGetFunction, &found, module.handle, name);
    return found;
  }

  void launch(Kernel kernel, const Grid& grid, void** arguments) override {
    if (std::ranges::count(grid.blocks, 0) > 0) return;
    if (!std::ranges::equal(grid.blocks, kMostBlocks, std::less_equal())) throw CudaError("a tensor is too large for one launch");
    const Lock lock(*this);
    if (grid.shared_bytes > 0) allow_shared_bytes(kernel, grid.shared_bytes);
    const auto [x, y, z] = grid.blocks;
    WEFT_CUDA(cuLaunchKernel, kernel, x, y, z, grid.threads, 1, 1, grid.shared_bytes, stream_, arguments, nullptr);
  }

  FailedCheck* check_record() override { return record_; }

  void post_checks() override {
    const Lock lock(*this);
    WEFT_CUDA(cuMemcpyDtoHAsync, posted_, on_device(record_), sizeof(FailedCheck), stream_);
    WEFT_CUDA(cuEventRecord, checked_, stream_);
    has_posted_ = true;
  }

  std::optional<FailedCheck> confirm_checks() override {
    const Lock lock(*this);
    if (!std::exchange(has_posted_, false)) return std::nullopt;
    WEFT_CUDA(cuEventSynchronize, checked_);
    if (posted_->tag == 0) return std::nullopt;
    clear(record_, sizeof(FailedCheck));
    confirm_transfers();
    return *posted_;
  }

  // In the relaxed mode, other threads' calls, such as those that watch collectives, do not spoil the capture.
  void begin_recording() override {
    const Lock lock(*this);
    WEFT_CUDA(cuStreamBeginCapture, stream_, CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  std::unique_ptr<Recording> end_recording() override {
    const Lock lock(*this);
    CUgraph graph = nullptr;
    WEFT_CUDA(cuStreamEndCapture, stream_, &graph);
    return std::make_unique<GraphRecording>(*this, graph);
  }

 private:
  struct Module {
    std::string cubin;  // kept, since the driver may load a kernel from it only at its first launch
    CUmodule handle = nullptr;
    std::map<std::string, Kernel> kernels;
  };

  void prepare_checks() {
    CUdeviceptr record = 0;
    WEFT_CUDA(cuMemAlloc, &record, sizeof(FailedCheck));
    record_ = std::bit_cast<FailedCheck*>(record);
    clear(record_, sizeof(FailedCheck));
    void* posted = nullptr;
    WEFT_CUDA(cuMemHostAlloc, &posted, sizeof(FailedCheck), 0);
    posted_ = static_cast<FailedCheck*>(posted);
    WEFT_CUDA(cuEventCreate, &checked_, CU_EVENT_DISABLE_TIMING);
  }

  // A kernel has to ask for more than 48 KiB, of which its static arrays take an unknown part.
  void allow_shared_bytes(Kernel kernel, size_t bytes) {
    size_t& allowed = shared_allowances_[kernel];
    if (bytes <= allowed) return;
    WEFT_CUDA(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
    allowed = bytes;
  }

  int index_;
  Properties properties_;
  std::recursive_mutex mutex_;
  CUcontext context_ = nullptr;
  std::vector<CUcontext> outer_contexts_;  // for each level of the lock
  CUstream stream_ = nullptr;
  GpuMemory memory_;
  std::optional<Staging> staging_;
  std::unordered_map<std::string, Module> modules_;
  std::unordered_map<Kernel, size_t> shared_allowances_;
  FailedCheck* record_ = nullptr;
  FailedCheck* posted_ = nullptr;  // its copy in pinned memory
  CUevent checked_ = nullptr;
  bool has_posted_ = false;
};

}  // namespace

Properties read_properties(int index) {
  const CUdevice device = device_at(index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    WEFT_CUDA(cuDeviceGetAttribute, &value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  WEFT_CUDA(cuDeviceGetName, name.data(), name.size(), device);
  Properties properties{
      .name = name.data(),
      .architecture = (10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .most_shared_bytes = static_cast<size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))};
  WEFT_CUDA(cuDeviceTotalMem, &properties.memory_bytes, device);
  CUuuid uuid{};
  WEFT_CUDA(cuDeviceGetUuid, &uuid, device);
  std::memcpy(properties.uuid.data(), uuid.bytes, properties.uuid.size());
  return properties;
}

std::unique_ptr<Gpu> open_gpu(int index) { return std::make_unique<DriverGpu>(index); }

}  // namespace weft::runtime::cuda
