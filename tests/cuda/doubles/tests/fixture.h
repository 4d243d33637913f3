// What the doubles' own tests share. They call the libraries directly, as any CUDA program would.
#pragma once

#include <cuda.h>
#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "tests/cuda/counts.h"
#include "tests/cuda/doubles/exit_status.h"

#define EXPECT_VIOLATION(statement, pattern) EXPECT_EXIT(statement, testing::ExitedWithCode(kViolationStatus), pattern)
// Runs the statement in a new process, which must see no failure. For what the doubles read only once.
#define EXPECT_IN_NEW_PROCESS(statement) \
  EXPECT_EXIT((statement, _exit(testing::Test::HasFailure())), testing::ExitedWithCode(0), "")

namespace weft::doubles {

using Floats = std::vector<float>;

// Sets a variable of the environment for its own lifetime.
struct Setting {
  Setting(const char* name, const char* value) : name(name) { setenv(name, value, 1); }
  ~Setting() { unsetenv(name); }

  const char* name;
};

// Makes the GPU's context current.
void enter(int gpu);
CUstream make_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUevent record(CUstream stream);
CUdeviceptr allocate(size_t bytes);
std::span<float> allocate_pinned(size_t count);
// These two synchronize with the legacy stream only.
CUdeviceptr upload(const Floats& values);
Floats download(CUdeviceptr address, size_t count);

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Has `increment(float* data)`, which adds 1 to one element for each thread; `bounded`, for 64 threads; and `hungry`, which
// needs more than 64 registers.
std::string cubin_for(int architecture);
CUfunction load_kernel(const char* name);
CUresult launch(CUfunction kernel, unsigned threads, CUdeviceptr data, CUstream stream, unsigned shared_bytes = 0);

// GPU 0 is current, and `data` holds 0, 1, 2 and 3.
class OnGpu : public testing::Test {
 protected:
  OnGpu() {
    enter(0);
    first = make_stream();
    second = make_stream();
    data = upload({0, 1, 2, 3});
  }
  ~OnGpu() override {
    enter(0);
    cuCtxSynchronize();
  }

  CUstream first;
  CUstream second;
  CUdeviceptr data;
};

}  // namespace weft::doubles
