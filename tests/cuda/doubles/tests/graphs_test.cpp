#include <thread>

#include "tests/cuda/doubles/tests/fixture.h"

namespace weft::doubles {
namespace {

class Graphs : public OnGpu {
 protected:
  void begin(CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED) { cuStreamBeginCapture(first, mode); }

  CUgraphExec end() {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    cuStreamEndCapture(first, &graph);
    cuGraphInstantiateWithFlags(&executable, graph, 0);
    cuGraphDestroy(graph);
    return executable;
  }
};

TEST_F(Graphs, RunOnlyWhenLaunchedWithTheParametersOfTheCapture) {
  CUfunction kernel = load_kernel("increment");
  CUdeviceptr argument = data;
  void* arguments[] = {&argument};
  begin();
  cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, first, arguments, nullptr);
  argument = 0;
  CUgraphExec graph = end();
  cuCtxSynchronize();
  EXPECT_EQ(download(data, 4), (Floats{0, 1, 2, 3}));
  const uint64_t before = count_of("graph_launches");
  cuGraphLaunch(graph, first);
  cuGraphLaunch(graph, second);
  cuStreamSynchronize(second);
  EXPECT_EQ(download(data, 4), (Floats{2, 3, 4, 5}));
  EXPECT_EQ(count_of("graph_launches"), before + 2);
}

TEST_F(Graphs, ReadPinnedMemoryAtEachLaunch) {
  const std::span<float> pinned = allocate_pinned(1);
  begin();
  cuMemcpyHtoDAsync(data, pinned.data(), 4, first);
  CUgraphExec graph = end();
  pinned[0] = 9;
  cuGraphLaunch(graph, first);
  cuStreamSynchronize(first);
  EXPECT_EQ(download(data, 1), Floats{9});
}

TEST_F(Graphs, FailOnMemoryThatWasFreedSince) {
  begin();
  cuMemsetD8Async(data, 0, 16, first);
  CUgraphExec graph = end();
  cuMemFree(data);
  EXPECT_VIOLATION(cuGraphLaunch(graph, first), "not in any live allocation");
}

TEST_F(Graphs, CannotBeWaitedForWhileTheyAreCaptured) {
  CUevent outside = record(second);
  begin();
  EXPECT_VIOLATION(cuStreamSynchronize(first), "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
  EXPECT_VIOLATION(cuStreamQuery(first), "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
  EXPECT_VIOLATION(cuCtxSynchronize(), "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
  EXPECT_VIOLATION(cuEventSynchronize(record(first)), "CUDA_ERROR_CAPTURED_EVENT");
  EXPECT_VIOLATION(cuStreamWaitEvent(first, outside, 0), "CUDA_ERROR_STREAM_CAPTURE_ISOLATION");
  EXPECT_VIOLATION(begin(), "CUDA_ERROR_ILLEGAL_STATE");
  end();
}

TEST_F(Graphs, OnlyARelaxedCaptureAllowsAnAllocation) {
  begin();
  allocate(1);
  end();
  begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_VIOLATION(allocate(1), "only a relaxed capture");
  EXPECT_VIOLATION(std::thread([&] { end(); }).join(), "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD");
  end();
}

TEST_F(Graphs, AnIllegalCallSpoilsTheCapture) {
  const Setting errors("WEFT_DOUBLE_ERRORS", "return");
  begin();
  EXPECT_EQ(cuStreamSynchronize(first), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(cuMemsetD8Async(data, 0, 4, first), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  CUgraph graph = nullptr;
  EXPECT_EQ(cuStreamEndCapture(first, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_EQ(cuStreamSynchronize(first), CUDA_SUCCESS);
}

TEST_F(Graphs, MayForkAndMustJoin) {
  begin();
  cuMemsetD8Async(data, 0, 4, first);
  cuStreamWaitEvent(second, record(first), 0);
  cuMemcpyDtoDAsync(data + 4, data, 4, second);
  EXPECT_VIOLATION(end(), "CUDA_ERROR_STREAM_CAPTURE_UNJOINED");
  cuStreamWaitEvent(first, record(second), 0);
  cuGraphLaunch(end(), first);
  cuStreamSynchronize(first);
  EXPECT_EQ(download(data, 4), (Floats{0, 0, 2, 3}));
}

TEST_F(Graphs, BranchesMayNotRace) {
  begin();
  cuStreamWaitEvent(second, record(first), 0);
  for (CUstream stream : {first, second}) cuMemsetD8Async(data, 0, 4, stream);
  cuStreamWaitEvent(first, record(second), 0);
  CUgraphExec graph = end();
  EXPECT_VIOLATION(cuGraphLaunch(graph, first), "no event or synchronization orders the two");
}

}  // namespace
}  // namespace weft::doubles
