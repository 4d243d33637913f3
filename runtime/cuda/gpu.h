// One GPU, as the rest of Weft sees it. All its work goes through one stream, so memory that is given back can be handed out
// again at once. Only runtime/cuda/toolkit includes NVIDIA's headers.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "runtime/core/memory.h"

struct CUfunc_st;
struct CUstream_st;

namespace weft::runtime::cuda {

// A call to the driver or to one of NVIDIA's libraries failed, or one of them is missing.
class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Properties {
  std::string name;
  int architecture = 0;  // 90 for sm_90
  int multiprocessors = 0;
  size_t memory_bytes = 0;
  size_t most_shared_bytes = 0;  // for one block
  std::array<char, 16> uuid{};
};

// The oldest with bfloat16 instructions.
inline constexpr int kOldestArchitecture = 80;

using Kernel = CUfunc_st*;

struct Grid {
  std::array<int64_t, 3> blocks{1, 1, 1};  // nothing is launched where one is zero
  int threads = 1;
  size_t shared_bytes = 0;  // dynamic, up to `most_shared_bytes`
};

// Where a check's kernel reports. The first to fail wins.
struct FailedCheck {
  uint64_t tag = 0;  // zero while none has failed
  int64_t index = 0;
};

// Work that was captured once, and can be enqueued again as a whole.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

// Addresses are the device's, and the host cannot read through them. Any method may throw CudaError.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual Device device() const = 0;
  virtual const Properties& properties() const = 0;

  // Keeps other threads out, and makes the GPU's context current, as libraries need. Nests. Each method does this for itself.
  virtual void lock() = 0;
  virtual void unlock() noexcept = 0;
  virtual CUstream_st* stream() = 0;
  virtual void synchronize() = 0;

  // For Memory::allocate. Aligned to 256 bytes. Throws OutOfMemory.
  virtual std::byte* take_block(size_t bytes) = 0;
  virtual void return_block(std::byte* block) noexcept = 0;
  // Gives the driver back what is cached and unused.
  virtual void empty_cache() = 0;
  struct Usage {
    size_t allocated = 0;
    size_t peak = 0;
    size_t reserved = 0;
  };
  virtual Usage usage() = 0;
  virtual void reset_peak() = 0;

  // For Scratch.
  virtual std::byte* push_scratch(size_t bytes) = 0;
  virtual void pop_scratch() noexcept = 0;
  // While this stays the same, equal requests for scratch memory get equal addresses.
  virtual uint64_t scratch_generation() = 0;

  // `from` may be reused as soon as this returns.
  virtual void upload(void* to, const void* from, size_t bytes) = 0;
  // Waits for all earlier work.
  virtual void download(void* to, const void* from, size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void clear(void* to, size_t bytes) = 0;

  // The `extern "C"` function of that name in a program: see programs.h.
  virtual Kernel kernel(const std::string& program, const char* name) = 0;
  // `arguments` points to each parameter's value.
  virtual void launch(Kernel kernel, const Grid& grid, void** arguments) = 0;
  // Each argument must have exactly its parameter's size.
  template <typename... Arguments>
  void run(Kernel kernel, const Grid& grid, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
    launch(kernel, grid, pointers.data());
  }

  // On the device, for checks' kernels.
  virtual FailedCheck* check_record() = 0;
  // Comes after a check's kernels, and does not wait.
  virtual void post_checks() = 0;
  // Waits for the posted checks, and for no later work. Forgets the failure that it returns.
  virtual std::optional<FailedCheck> confirm_checks() = 0;

  // In between, work is recorded and not run. It may launch, copy, clear, use Scratch and call cuBLASLt, and nothing else.
  virtual void begin_recording() = 0;
  virtual std::unique_ptr<Recording> end_recording() = 0;
};

// The number of GPUs, which is zero where there is no driver.
int gpu_count();
// Where that is zero: whether the toolkit at build time, the driver or a GPU is missing.
std::string describe_absence();
// Opened on first use, and never closed. Throws CudaError.
Gpu& gpu(int index);
// For `weft info`.
std::string describe_gpus();

// Memory for the length of one primitive or one plan, last in and first out, with the GPU locked meanwhile. Unlike Memory it
// comes back at the same address each time, so recordings may use it.
class Scratch {
 public:
  Scratch(Gpu& gpu, size_t bytes) : gpu_(gpu), data_(gpu.push_scratch(bytes)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { gpu_.pop_scratch(); }

  std::byte* data() const { return data_; }

 private:
  Gpu& gpu_;
  std::byte* data_;
};

}  // namespace weft::runtime::cuda
