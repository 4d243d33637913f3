// What the driver's double gives those of cuBLASLt and NCCL. This namespace is all that it exports beside the driver's names.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace weft::doubles::services {

// Prints the message and ends the process with kViolationStatus.
[[noreturn]] void violation(const std::string& message);
// A wrong call, which the real library answers with `status`. It is a violation, unless WEFT_DOUBLE_ERRORS is "return".
void wrong_call(const char* status, const std::string& message);

// These two write to the files that WEFT_DOUBLE_LOG asks for.
void count(std::string_view name, uint64_t amount = 1);
void log(std::string_view line);

// With WEFT_DOUBLE_DRY=1 calls are checked and work is issued, but no step runs.
bool is_dry();

// One lock covers all three libraries. Everything below needs it.
std::unique_lock<std::mutex> begin_call(const char* function);
// Lets other threads and deferred work go on until `is_over`.
void wait_until(const std::function<bool()>& is_over);

// Whether another thread is in a call that keeps all others out of the driver: see WEFT_DOUBLE_STALLS in README.md.
bool is_stalled();

// Of the current context: its ordinal, and its number on the machine, which CUDA_VISIBLE_DEVICES does not change.
struct GpuIdentity {
  int ordinal = 0;
  int physical = 0;
  int architecture = 0;
};
GpuIdentity current_gpu();
// Work may only be enqueued on a live stream of the GPU with this ordinal.
void check_stream(CUstream stream, int ordinal);
// A violation unless the range lies in one allocation on that GPU.
void check_range(std::string_view name, uint64_t address, size_t bytes, int ordinal);

// A step's way to device memory. Each range must lie in one allocation, and is checked against other streams' work.
class DeviceMemory {
 public:
  virtual const std::byte* read(uint64_t address, size_t bytes) = 0;
  virtual std::byte* write(uint64_t address, size_t bytes) = 0;

 protected:
  ~DeviceMemory() = default;
};

// Called, perhaps on another thread, once all that comes before it is done, and then again until it returns true.
using Step = std::function<bool(DeviceMemory&)>;
// Called as the work enters a stream: at once, or at each launch of the graph that captured it.
using Issue = std::function<Step()>;

// `name` must outlive the process's work.
void enqueue(CUstream stream, const char* name, Issue issue);

}  // namespace weft::doubles::services
