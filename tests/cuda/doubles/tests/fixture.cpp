#include "tests/cuda/doubles/tests/fixture.h"

#include <nvrtc.h>

#include <filesystem>

namespace weft::doubles {
namespace {

constexpr const char* kKernels = R"(
extern "C" __global__ void increment(float* data) { data[threadIdx.x] += 1; }
extern "C" __global__ void __launch_bounds__(64) bounded(float* data) { data[0] = 1; }
extern "C" __global__ void hungry(volatile float* data) {
  float held[80];
  _Pragma("unroll") for (int i = 0; i < 80; ++i) held[i] = data[i];
  _Pragma("unroll") for (int i = 0; i < 80; ++i) data[i] = held[79 - i];
})";

}  // namespace

void enter(int gpu) {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, gpu);
  cuCtxSetCurrent(context);
}

CUstream make_stream(unsigned flags) {
  CUstream stream = nullptr;
  cuStreamCreate(&stream, flags);
  return stream;
}

CUevent record(CUstream stream) {
  CUevent event = nullptr;
  cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  cuEventRecord(event, stream);
  return event;
}

CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, bytes), CUDA_SUCCESS);
  return address;
}

std::span<float> allocate_pinned(size_t count) {
  void* host = nullptr;
  cuMemHostAlloc(&host, count * sizeof(float), 0);
  return {static_cast<float*>(host), count};
}

CUdeviceptr upload(const Floats& values) {
  const CUdeviceptr address = allocate(values.size() * sizeof(float));
  cuMemcpyHtoD(address, values.data(), values.size() * sizeof(float));
  return address;
}

Floats download(CUdeviceptr address, size_t count) {
  Floats values(count, -1);
  cuMemcpyDtoH(values.data(), address, count * sizeof(float));
  return values;
}

std::string cubin_for(int architecture) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, kKernels, "kernels.cu", 0, nullptr, nullptr);
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  const std::vector options{target.c_str(), "--generate-line-info", "--minimal", "--no-cache"};
  EXPECT_EQ(nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()), NVRTC_SUCCESS);
  size_t bytes = 0;
  nvrtcGetCUBINSize(program, &bytes);
  std::string cubin(bytes, '\0');
  nvrtcGetCUBIN(program, cubin.data());
  nvrtcDestroyProgram(&program);
  return cubin;
}

CUfunction load_kernel(const char* name) {
  static const std::string cubin = cubin_for(90);
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  cuModuleLoadData(&module, cubin.data());
  EXPECT_EQ(cuModuleGetFunction(&kernel, module, name), CUDA_SUCCESS);
  return kernel;
}

CUresult launch(CUfunction kernel, unsigned threads, CUdeviceptr data, CUstream stream, unsigned shared_bytes) {
  void* arguments[] = {&data};
  return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, shared_bytes, stream, arguments, nullptr);
}

}  // namespace weft::doubles

int main(int argc, char** argv) {
  // Each death test starts the program anew, since a forked process would lack the driver's thread.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  const auto logs = std::filesystem::temp_directory_path() / ("weft-double-tests-" + std::to_string(getpid()));
  setenv("WEFT_DOUBLE_LOG", logs.c_str(), 0);
  const int status = RUN_ALL_TESTS();
  std::filesystem::remove_all(logs);
  return status;
}
