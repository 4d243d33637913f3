// Two ranks in one process, each with a GPU of its own. The conformance cases run them in processes of their own.
#include <nccl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>
#include <thread>

#include "tests/cuda/doubles/tests/fixture.h"

namespace weft::doubles {
namespace {

ncclResult_t settle(ncclComm_t communicator) {
  ncclResult_t state = ncclInProgress;
  while (state == ncclInProgress) ncclCommGetAsyncError(communicator, &state);
  return state;
}

struct Rank {
  int number = 0;
  ncclComm_t communicator = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr input = 0;
  CUdeviceptr output = 0;

  ncclResult_t all_reduce(ncclRedOp_t combination = ncclSum, size_t count = 2) const {
    return ncclAllReduce(pointer(input), pointer(output), count, ncclFloat, combination, communicator, stream);
  }
  void send(size_t count = 2) const { ncclSend(pointer(input), count, ncclFloat, 1 - number, communicator, stream); }
  void receive(size_t count = 2) const { ncclRecv(pointer(output), count, ncclFloat, 1 - number, communicator, stream); }

  Floats result(size_t count = 2) const {
    enter(number);
    cuStreamSynchronize(stream);
    return download(output, count);
  }

  bool stays_busy() const {
    for (int attempt = 0; attempt < 8; ++attempt) {
      if (cuStreamQuery(stream) == CUDA_SUCCESS) return false;
    }
    return true;
  }
};

class Nccl : public testing::Test {
 protected:
  // The inputs are 1, 2 and 10, 20.
  void open(bool is_blocking = true, int second_gpu = 1) {
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    const auto join = [&](int number, int gpu, const Floats& input) {
      enter(gpu);
      ranks[number] = {number, nullptr, make_stream(), upload(input), allocate(16)};
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = is_blocking;
      EXPECT_EQ(ncclCommInitRankConfig(&ranks[number].communicator, 2, id, number, &config),
                is_blocking ? ncclSuccess : ncclInProgress);
    };
    const std::jthread other(join, 1, second_gpu, Floats{10, 20});
    join(0, 0, {1, 2});
  }

  void each(const std::function<void(Rank&)>& action) { std::ranges::for_each(ranks, action); }

  std::array<Rank, 2> ranks;
};

TEST_F(Nccl, Reduces) {
  open();
  const uint64_t before = count_of("ncclAllReduce_bytes");
  const std::array<Floats, ncclNumOps> expected{Floats{11, 22}, {10, 40}, {10, 20}, {1, 2}, {5.5, 11}};
  for (const ncclRedOp_t combination : {ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg}) {
    each([&](Rank& rank) { rank.all_reduce(combination); });
    each([&](Rank& rank) { EXPECT_EQ(rank.result(), expected[combination]); });
  }
  EXPECT_EQ(count_of("ncclAllReduce_bytes"), before + 80);
}

TEST_F(Nccl, GathersScattersAndBroadcasts) {
  open();
  each([](Rank& r) { ncclAllGather(pointer(r.input), pointer(r.output), 2, ncclFloat, r.communicator, r.stream); });
  each([](Rank& r) { EXPECT_EQ(r.result(4), (Floats{1, 2, 10, 20})); });
  each([](Rank& r) { ncclReduceScatter(pointer(r.input), pointer(r.output), 1, ncclFloat, ncclSum, r.communicator, r.stream); });
  each([](Rank& r) { EXPECT_EQ(r.result(1)[0], r.number == 0 ? 11 : 22); });
  each([](Rank& r) { ncclBroadcast(pointer(r.input), pointer(r.output), 2, ncclFloat, 1, r.communicator, r.stream); });
  each([](Rank& r) { EXPECT_EQ(r.result(), (Floats{10, 20})); });
}

TEST_F(Nccl, TradesLongMessagesInAGroup) {
  open();
  Floats values(700'000);
  std::iota(values.begin(), values.end(), 0.0F);
  each([&](Rank& rank) {
    enter(rank.number);
    rank.input = upload(values);
    rank.output = allocate(values.size() * sizeof(float));
    ncclGroupStart();
    rank.send(values.size() - rank.number);
    rank.receive(values.size() - 1 + rank.number);
    ncclGroupEnd();
  });
  EXPECT_TRUE(ranks[1].result(values.size()) == values);
}

TEST_F(Nccl, SendsThatCrossOutsideAGroupNeverEnd) {
  open();
  each([](Rank& rank) { rank.send(), rank.receive(); });
  EXPECT_TRUE(ranks[0].stays_busy());
  each([](Rank& rank) { ncclCommAbort(rank.communicator); });
  EXPECT_FALSE(ranks[0].stays_busy());
}

TEST_F(Nccl, DefersTheWorkBehindAnOperationAndNotTheHost) {
  open();
  const CUdeviceptr copy = allocate(8);
  CUstream other = make_stream();
  ranks[0].all_reduce();
  cuStreamWaitEvent(other, record(ranks[0].stream), 0);
  cuMemcpyDtoDAsync(copy, ranks[0].output, 8, other);
  EXPECT_TRUE(ranks[0].stays_busy());
  ranks[1].all_reduce();
  cuStreamSynchronize(other);
  EXPECT_EQ(download(copy, 2), (Floats{11, 22}));
}

TEST_F(Nccl, AFreeStallsBehindAnOperationOnRequest) {
  const Setting stalls("WEFT_DOUBLE_STALLS", "1");
  open();
  const CUdeviceptr unrelated = allocate(1);
  ranks[0].all_reduce();
  std::atomic<bool> has_aborted = false;
  const std::jthread watchdog([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    has_aborted = true;
    ncclCommAbort(ranks[0].communicator);
  });
  cuMemFree(unrelated);
  EXPECT_TRUE(has_aborted);
}

TEST_F(Nccl, ItsBuffersNeedStreamOrdering) {
  open();
  each([](Rank& rank) { rank.all_reduce(); });
  EXPECT_VIOLATION(download(ranks[0].output, 1), "that ncclAllReduce writes");
  EXPECT_VIOLATION(cuMemsetD8Async(ranks[0].input, 0, 1, nullptr), "that ncclAllReduce reads");
  each([](Rank& rank) { rank.result(); });
}

TEST_F(Nccl, FailsCallsThatDoNotMatch) {
  open();
  EXPECT_VIOLATION((ranks[0].all_reduce(ncclSum), ranks[1].all_reduce(ncclMax), ranks[0].result()), "the calls do not match");
  EXPECT_VIOLATION((ranks[0].send(2), ranks[1].receive(1), ranks[0].result()), "rank 0 made ncclSend count=2");
}

TEST_F(Nccl, ChecksArguments) {
  open();
  Rank& rank = ranks[0];
  EXPECT_VIOLATION(rank.all_reduce(ncclSum, 3), "the input: 12 bytes at offset 0 run past the end");
  EXPECT_VIOLATION((rank.input = rank.output + 4, rank.all_reduce()), "not as an operation in place has them");
  EXPECT_VIOLATION((ncclGroupStart(), rank.receive(), rank.receive()), "run at once");
  EXPECT_VIOLATION((rank.stream = ranks[1].stream, rank.all_reduce()), "the stream belongs to GPU 1");
  EXPECT_VIOLATION((rank.number = -1, rank.send()), "no rank 2 among 2");
  EXPECT_VIOLATION(ncclGroupEnd(), "no group is open");
  EXPECT_VIOLATION((ncclCommAbort(rank.communicator), rank.send()), "not a live communicator");
}

TEST_F(Nccl, RefusesTwoRanksOnOneGpu) { EXPECT_VIOLATION(open(true, 0), "two ranks use GPU 0 .ncclInvalidUsage"); }

TEST_F(Nccl, WithoutBlockingEachCallMustBePolled) {
  open(false);
  EXPECT_VIOLATION(ranks[0].all_reduce(), "still in progress");
  each([](Rank& rank) { EXPECT_EQ(settle(rank.communicator), ncclSuccess); });
  each([](Rank& rank) { EXPECT_EQ(rank.all_reduce(), ncclInProgress); });
  EXPECT_TRUE(std::isnan(ranks[0].result()[0]));
  each([](Rank& rank) { settle(rank.communicator); });
  each([](Rank& rank) { EXPECT_EQ(rank.result(), (Floats{11, 22})); });
  each([](Rank& rank) { EXPECT_EQ(ncclCommFinalize(rank.communicator), ncclInProgress); });
  std::jthread other(settle, ranks[1].communicator);
  EXPECT_EQ(settle(ranks[0].communicator), ncclSuccess);
  other.join();
  each([](Rank& rank) { EXPECT_EQ(ncclCommDestroy(rank.communicator), ncclSuccess); });
}

TEST_F(Nccl, InjectsFaultsIntoOperations) {
  const auto check = [&](const char* fault, ncclResult_t state) {
    const Setting setting("WEFT_DOUBLE_NCCL_FAULT", fault);
    open();
    each([](Rank& rank) { rank.all_reduce(); });
    EXPECT_TRUE(ranks[0].stays_busy());
    EXPECT_EQ(settle(ranks[1].communicator), state);
    each([](Rank& rank) { ncclCommAbort(rank.communicator); });
    EXPECT_TRUE(std::isnan(ranks[0].result()[0]));
  };
  EXPECT_IN_NEW_PROCESS(check("hang:2", ncclSuccess));
  EXPECT_IN_NEW_PROCESS(check("error:2:1", ncclRemoteError));
}

TEST_F(Nccl, InjectsAFaultIntoTheStart) {
  const Setting fault("WEFT_DOUBLE_NCCL_FAULT", "init:1");
  const auto check = [] {
    enter(0);
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    ncclComm_t communicator = nullptr;
    EXPECT_EQ(ncclCommInitRank(&communicator, 1, id, 0), ncclSystemError);
  };
  EXPECT_IN_NEW_PROCESS(check());
}

}  // namespace
}  // namespace weft::doubles
