// The order among streams, and between them and the host.
#include <algorithm>
#include <cmath>

#include "tests/cuda/doubles/tests/fixture.h"

namespace weft::doubles {
namespace {

class Ordering : public OnGpu {
 protected:
  void write(CUstream stream, size_t offset = 0, size_t bytes = 16) { cuMemsetD8Async(data + offset, 0, bytes, stream); }
  void read(CUstream stream) { cuMemcpyDtoDAsync(allocate(16), data, 16, stream); }
  Floats seen() const { return {pinned.begin(), pinned.end()}; }

  std::span<float> pinned = allocate_pinned(4);
};

TEST_F(Ordering, FailsWhatIsNotOrderedAfterAWrite) {
  write(first);
  EXPECT_VIOLATION(read(second), "it reads 16 bytes .* that cuMemsetD8Async writes");
  EXPECT_VIOLATION(write(second), "it writes 16 bytes .* that cuMemsetD8Async writes");
}

TEST_F(Ordering, FailsAWriteThatIsNotOrderedAfterARead) {
  read(first);
  read(second);
  EXPECT_VIOLATION(write(second), "it writes 16 bytes .* that cuMemcpyDtoDAsync reads");
}

TEST_F(Ordering, IsExactToTheByteForKernelsToo) {
  launch(load_kernel("increment"), 2, data, first);
  write(second, 8, 8);
  EXPECT_VIOLATION(write(second, 7, 1), "it writes 1 bytes .* that the kernel increment writes");
}

TEST_F(Ordering, AnEventCoversOnlyWhatCameBeforeIt) {
  write(first, 0, 8);
  CUevent event = record(first);
  write(first, 8, 8);
  cuStreamWaitEvent(second, event, 0);
  write(second, 0, 8);
  EXPECT_VIOLATION(write(second, 8, 8), "no event or synchronization orders the two");
}

TEST_F(Ordering, PassesThroughOtherStreamsAndTheHost) {
  CUstream third = make_stream();
  write(first);
  cuStreamWaitEvent(second, record(first), 0);
  cuStreamWaitEvent(third, record(second), 0);
  cuMemsetD32Async(data, 0x3F800000, 4, third);
  cuEventSynchronize(record(third));
  EXPECT_EQ(download(data, 4), Floats(4, 1));
}

TEST_F(Ordering, TheLegacyStreamWaitsOnlyForBlockingOnes) {
  write(make_stream(CU_STREAM_DEFAULT));
  EXPECT_EQ(download(data, 4), Floats(4, 0));
  write(first);
  EXPECT_VIOLATION(download(data, 4), "no event or synchronization orders the two");
}

TEST_F(Ordering, FailsAFreeOfMemoryInUse) {
  cuMemcpyDtoHAsync(pinned.data(), data, 16, first);
  EXPECT_VIOLATION(cuMemFree(data), "it frees 16 bytes");
  EXPECT_VIOLATION(cuMemFreeHost(pinned.data()), "frees pinned memory");
  cuStreamSynchronize(first);
  EXPECT_EQ(cuMemFree(data), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFreeHost(pinned.data()), CUDA_SUCCESS);
}

TEST_F(Ordering, ADownloadShowsOnlyAfterTheHostHasSynchronizedWithIt) {
  std::ranges::fill(pinned, 0);
  CUevent too_early = record(first);
  cuMemcpyDtoHAsync(pinned.data(), data, 16, first);
  cuEventSynchronize(too_early);
  cuStreamSynchronize(second);
  EXPECT_TRUE(std::isnan(pinned[0]));
  cuEventSynchronize(record(first));
  EXPECT_EQ(seen(), (Floats{0, 1, 2, 3}));
}

TEST_F(Ordering, SoDoesOneToPageableMemory) {
  Floats pageable(4);
  cuMemcpyDtoHAsync(pageable.data(), data, 16, first);
  EXPECT_TRUE(std::isnan(pageable[0]));
  cuStreamSynchronize(first);
  EXPECT_EQ(pageable, (Floats{0, 1, 2, 3}));
}

TEST_F(Ordering, QueriesSometimesSayNotReadyAndOtherwiseSynchronize) {
  int refusals = 0;
  for (int round = 0; round < 4; ++round) {
    cuMemcpyDtoHAsync(pinned.data(), data, 16, first);
    for (; cuStreamQuery(first) == CUDA_ERROR_NOT_READY; ++refusals) EXPECT_TRUE(std::isnan(pinned[3]));
    EXPECT_EQ(pinned[3], 3);
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(Ordering, FailsAChangeToTheSourceOfAnUpload) {
  cuMemcpyHtoDAsync(data, pinned.data(), 16, first);
  EXPECT_VIOLATION((pinned[2] = 5, cuCtxSynchronize()), "the host changed the pinned source of an upload");
}

TEST_F(Ordering, FailsAChangeToTheTargetOfADownload) {
  cuMemcpyDtoHAsync(pinned.data(), data, 16, first);
  EXPECT_VIOLATION((pinned[2] = 5, cuCtxSynchronize()), "the host changed the pinned target of a download");
}

TEST_F(Ordering, CopiesOnOneStreamMaySharePinnedMemory) {
  const CUdeviceptr before = allocate(16);
  const CUdeviceptr after = allocate(16);
  std::ranges::fill(pinned, 7);
  cuMemcpyHtoDAsync(before, pinned.data(), 16, first);
  cuMemcpyDtoHAsync(pinned.data(), data + 8, 8, first);
  cuMemcpyHtoDAsync(after, pinned.data(), 16, first);
  EXPECT_VIOLATION(cuMemcpyHtoDAsync(allocate(16), pinned.data(), 16, second), "that cuMemcpyDtoHAsync writes");
  cuStreamSynchronize(first);
  EXPECT_EQ(download(before, 4), Floats(4, 7));
  EXPECT_EQ(download(after, 4), (Floats{2, 3, 7, 7}));
}

TEST_F(Ordering, AnUploadNeedsPinnedMemory) {
  const Floats pageable(4);
  EXPECT_VIOLATION(cuMemcpyHtoDAsync(data, pageable.data(), 16, first), "not pinned memory");
  EXPECT_VIOLATION(cuMemcpyDtoHAsync(&pinned[1], data, 16, first), "run past the end of 16 pinned ones");
}

}  // namespace
}  // namespace weft::doubles
