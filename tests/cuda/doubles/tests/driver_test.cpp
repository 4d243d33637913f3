// Devices, contexts, memory and launches.
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>

#include "tests/cuda/doubles/tests/fixture.h"

namespace weft::doubles {
namespace {

using Driver = OnGpu;

int device_count() {
  int count = 0;
  if (cuInit(0) == CUDA_SUCCESS) cuDeviceGetCount(&count);
  return count;
}

TEST(Machine, NeedsCuInitFirst) {
  int count = 0;
  EXPECT_VIOLATION(cuDeviceGetCount(&count), "cuDeviceGetCount: .*CUDA_ERROR_NOT_INITIALIZED");
  EXPECT_VIOLATION(cuInit(1), "flags must be 0");
}

TEST(Machine, MayHaveNoGpu) {
  const Setting none("WEFT_DOUBLE_GPUS", "0");
  EXPECT_IN_NEW_PROCESS([] { EXPECT_EQ(cuInit(0), CUDA_ERROR_NO_DEVICE); }());
}

TEST(Machine, ShowsOnlyTheVisibleGpus) {
  const Setting visible("CUDA_VISIBLE_DEVICES", "3,1,9,0");
  const auto check = [] {
    EXPECT_EQ(device_count(), 2);
    char name[64];
    cuDeviceGetName(name, sizeof name, 0);
    EXPECT_STREQ(name, "Test double 3 (not a real GPU)");
    CUuuid uuids[2];
    for (const int device : {0, 1}) cuDeviceGetUuid(&uuids[device], device);
    EXPECT_NE(std::memcmp(&uuids[0], &uuids[1], sizeof(CUuuid)), 0);
  };
  EXPECT_IN_NEW_PROCESS(check());
}

TEST(Machine, TakesItsArchitectureAndMemoryFromTheEnvironment) {
  const Setting architecture("WEFT_DOUBLE_ARCHITECTURE", "80");
  const Setting memory("WEFT_DOUBLE_MEMORY_MIB", "1");
  const auto check = [] {
    enter(0);
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, cubin_for(80).data()), CUDA_SUCCESS);
    const CUdeviceptr all = allocate(1 << 20);
    CUdeviceptr more = 0;
    EXPECT_EQ(cuMemAlloc(&more, 1), CUDA_ERROR_OUT_OF_MEMORY);
    cuMemFree(all);
    EXPECT_EQ(cuMemAlloc(&more, 1), CUDA_SUCCESS);
  };
  EXPECT_IN_NEW_PROCESS(check());
}

TEST(Machine, ChecksADryRunAndComputesNothing) {
  const Setting dry("WEFT_DOUBLE_DRY", "1");
  const auto run = [](unsigned threads) {
    enter(0);
    const CUdeviceptr huge = allocate(size_t{70} << 30);
    cuMemsetD8Async(huge, 1, size_t{70} << 30, nullptr);
    launch(load_kernel("increment"), threads, huge, nullptr);
    EXPECT_EQ(download(huge, 2), Floats(2, 0));
    EXPECT_EQ(count_of("kernel_launches"), 1);
  };
  EXPECT_IN_NEW_PROCESS(run(4));
  EXPECT_VIOLATION(run(2000), "block's size along x");
}

TEST_F(Driver, HasFourGpus) { EXPECT_EQ(device_count(), 4); }

TEST_F(Driver, NeedsAContextOnEachThread) { EXPECT_VIOLATION(std::thread(allocate, 1).join(), "CUDA_ERROR_INVALID_CONTEXT"); }

TEST_F(Driver, KeepsEachContextsThingsApart) {
  CUfunction kernel = load_kernel("increment");
  CUevent event = record(first);
  enter(1);
  EXPECT_VIOLATION(cuMemsetD8Async(allocate(4), 0, 4, first), "the stream belongs to GPU 0");
  EXPECT_VIOLATION(cuEventRecord(event, make_stream()), "the stream belongs to GPU 1");
  EXPECT_VIOLATION(cuMemsetD8Async(data, 0, 4, nullptr), "belongs to GPU 0, not to GPU 1");
  EXPECT_VIOLATION(launch(kernel, 1, allocate(4), nullptr), "the kernel belongs to GPU 0");
  EXPECT_VIOLATION(launch(load_kernel("increment"), 1, data, nullptr), "the kernel increment: .* belongs to GPU 0");
}

TEST_F(Driver, RefusesStaleHandlesAndUnknownFlags) {
  CUevent event = record(first);
  cuEventDestroy(event);
  cuStreamDestroy(second);
  EXPECT_VIOLATION(cuEventQuery(event), "not a live event");
  EXPECT_VIOLATION(cuStreamQuery(second), "not a live stream");
  EXPECT_VIOLATION(make_stream(4), "unknown flags");
  EXPECT_VIOLATION(cuEventCreate(&event, CU_EVENT_INTERPROCESS), "cannot keep time");
}

TEST_F(Driver, ReturnsErrorCodesOnRequestButStillEndsOnUndefinedBehaviour) {
  const Setting errors("WEFT_DOUBLE_ERRORS", "return");
  EXPECT_EQ(cuMemFree(data + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_VIOLATION(cuMemcpyDtoDAsync(data, data + 4, 8, first), "overlap");
}

TEST_F(Driver, FaultsTheHostOnADeviceAddress) {
  EXPECT_EXIT(*static_cast<volatile float*>(pointer(data)) = 0, testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(Driver, PoisonsFreshMemory) {
  for (const float value : download(allocate(28), 7)) EXPECT_TRUE(std::isnan(value));
}

TEST_F(Driver, KnowsExactBounds) {
  EXPECT_VIOLATION(cuMemsetD8Async(data + 1, 0, 16, first), "16 bytes at offset 1 run past the end of an allocation of 16");
  EXPECT_VIOLATION(launch(load_kernel("increment"), 5, data, first), "the kernel increment");
  cuMemFree(data);
  EXPECT_VIOLATION(download(data, 1), "not in any live allocation");
}

TEST_F(Driver, RunsAKernel) {
  const uint64_t before = count_of("kernel_launches");
  launch(load_kernel("increment"), 3, data, nullptr);
  EXPECT_EQ(download(data, 4), (Floats{1, 2, 3, 3}));
  EXPECT_EQ(count_of("kernel_launches"), before + 1);
}

TEST_F(Driver, RefusesACubinOfAnotherArchitecture) {
  CUmodule module = nullptr;
  EXPECT_VIOLATION(cuModuleLoadData(&module, cubin_for(80).data()), "CUDA_ERROR_NO_BINARY_FOR_GPU");
}

TEST_F(Driver, EnforcesTheLimitsOfALaunch) {
  CUfunction kernel = load_kernel("increment");
  void* arguments[] = {&data};
  EXPECT_VIOLATION(cuLaunchKernel(kernel, 1, 65536, 1, 1, 1, 1, 0, first, arguments, nullptr), "grid's size along y");
  EXPECT_VIOLATION(cuLaunchKernel(kernel, 0, 1, 1, 1, 1, 1, 0, first, arguments, nullptr), "grid's size along x");
  EXPECT_VIOLATION(cuLaunchKernel(kernel, 1, 1, 1, 64, 32, 1, 0, first, arguments, nullptr), "2048 threads, and may have 1024");
  EXPECT_VIOLATION(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, first, nullptr, nullptr), "argument 0 of increment is missing");
  EXPECT_VIOLATION(launch(load_kernel("bounded"), 65, data, first), "65 threads, and may have 64");
  EXPECT_VIOLATION(launch(load_kernel("hungry"), 1024, data, first), "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES");
}

TEST_F(Driver, GivesMoreSharedMemoryOnlyOnRequest) {
  CUfunction kernel = load_kernel("increment");
  EXPECT_EQ(launch(kernel, 1, data, first, 48 << 10), CUDA_SUCCESS);
  EXPECT_VIOLATION(launch(kernel, 1, data, first, (48 << 10) + 1), "unless cuFuncSetAttribute allows more");
  EXPECT_VIOLATION(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 228 << 10), "room for 232448");
  cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 227 << 10);
  EXPECT_EQ(launch(kernel, 1, data, first, 227 << 10), CUDA_SUCCESS);
}

}  // namespace
}  // namespace weft::doubles
