#include "tests/cuda/doubles/nccl/communicators.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace weft::doubles::nccl {
namespace {

Handles<ncclComm_t, Communicator>& communicators() { return lasting<Handles<ncclComm_t, Communicator>>(); }

std::string& last_error() { return lasting<std::string>(); }

ncclResult_t fail(ncclResult_t result, std::string text) {
  last_error() = std::move(text);
  return result;
}

std::shared_ptr<Communicator> live(ncclComm_t handle) {
  auto communicator = communicators().find(handle);
  WEFT_REQUIRE(communicator != nullptr, ncclInvalidArgument, "this is not a live communicator");
  return communicator;
}

void note(const char* function, const Communicator& communicator) {
  services::count(function);
  services::log(fmt::format("{} rank={} ranks={}", function, communicator.rank, communicator.count));
}

std::span<Member> members_of(const Communicator& communicator) {
  return std::span(communicator.segment->members).first(communicator.count);
}

ncclResult_t meet(const Communicator& communicator) {
  const std::span<Member> members = members_of(communicator);
  for (const Member& member : members) {
    if (member.process == 0) return ncclInProgress;
    WEFT_INSIST(member.count == communicator.count, "one rank says that there are {} ranks, and another {}", member.count,
                communicator.count);
  }
  for (const Member& member : members) {
    if (std::ranges::count(members, member.gpu, &Member::gpu) == 1) continue;
    services::wrong_call("ncclInvalidUsage", fmt::format("two ranks use GPU {}", member.gpu));
    return fail(ncclInvalidUsage, "two ranks use one GPU");
  }
  return ncclSuccess;
}

ncclResult_t initialize(ncclComm_t* handle, int count, const ncclUniqueId& id, int rank, bool is_blocking) {
  WEFT_REQUIRE(handle != nullptr, ncclInvalidArgument, "the pointer for the communicator is null");
  WEFT_REQUIRE(rank >= 0 && rank < count, ncclInvalidArgument, "there is no rank {} among {}", rank, count);
  WEFT_INSIST(count <= kMostRanks && !is_in_group(), "the double makes communicators of at most {} ranks, outside groups",
              kMostRanks);
  const services::GpuIdentity gpu = services::current_gpu();
  if (const std::string forced = setting("NCCL_COMM_BLOCKING"); !forced.empty()) is_blocking = forced != "0";
  const auto communicator =
      std::make_shared<Communicator>(Communicator{attach_segment(id), rank, count, gpu.ordinal, is_blocking});
  if (communicator->segment == nullptr) return fail(ncclSystemError, "the process that made the id has ended");
  *handle = communicators().add(communicator);
  note("ncclCommInitRank", *communicator);
  static uint64_t made = 0;
  if (is_fault_due("init", ++made, rank)) return finish(*communicator, [] { return fail(ncclSystemError, "an injected fault"); });
  Member& member = communicator->segment->members[rank];
  WEFT_INSIST(member.process == 0, "rank {} has joined with this id before", rank);
  member.gpu = gpu.physical;
  member.count = count;
  member.process = getpid();
  return finish(*communicator, [&self = *communicator] { return meet(self); });
}

// Done when its own operations are, and no other rank can still start one.
ncclResult_t leave(Communicator& communicator) {
  communicator.is_finalized = true;
  if (communicator.running > 0) return ncclInProgress;
  communicator.segment->members[communicator.rank].has_left = true;
  const auto is_gone = [](const Member& member) {
    return member.has_left || member.process == 0 || kill(member.process, 0) != 0;
  };
  return std::ranges::all_of(members_of(communicator), is_gone) ? ncclSuccess : ncclInProgress;
}

void poll(Communicator& communicator) {
  if (!communicator.unfinished || communicator.polls_to_ignore-- > 0) return;
  const ncclResult_t result = communicator.unfinished();
  if (result == ncclInProgress) return;
  communicator.unfinished = nullptr;
  if (result != ncclSuccess) communicator.error = result;
}

}  // namespace

std::shared_ptr<Communicator> ready_communicator(ncclComm_t handle) {
  auto communicator = live(handle);
  if (communicator->error != ncclSuccess) throw Refused<ncclResult_t>{communicator->error};
  WEFT_REQUIRE(!communicator->unfinished, ncclInvalidArgument, "the communicator's last call is still in progress");
  WEFT_REQUIRE(!communicator->is_finalized, ncclInvalidArgument, "the communicator has been finalized");
  return communicator;
}

ncclResult_t finish(Communicator& communicator, std::function<ncclResult_t()> rest) {
  communicator.unfinished = std::move(rest);
  communicator.polls_to_ignore = communicator.is_blocking ? 0 : 1;
  if (!communicator.is_blocking) return ncclInProgress;
  services::wait_until([&] {
    poll(communicator);
    return !communicator.unfinished;
  });
  return communicator.error;
}

bool is_fault_due(std::string_view kind, uint64_t number, int rank) {
  const std::string fault = setting("WEFT_DOUBLE_NCCL_FAULT");
  return !fault.empty() && (fault == fmt::format("{}:{}", kind, number) || fault == fmt::format("{}:{}:{}", kind, number, rank));
}

}  // namespace weft::doubles::nccl

using namespace weft::doubles;
using namespace weft::doubles::nccl;

ncclResult_t ncclGetVersion(int* version) {
  return call(__func__, [&] {
    WEFT_REQUIRE(version != nullptr, ncclInvalidArgument, "the pointer for the version is null");
    *version = NCCL_VERSION_CODE;
  });
}

const char* ncclGetErrorString(ncclResult_t result) {
  static constexpr std::array<const char*, ncclNumResults> kTexts{
      "no error",         "unhandled CUDA error", "unhandled system error", "internal error",
      "invalid argument", "invalid usage",        "remote error",           "in progress"};
  return result < kTexts.size() ? kTexts[result] : "unknown result";
}

const char* ncclGetLastError(ncclComm_t /*unused*/) {
  const auto lock = services::begin_call(__func__);
  static thread_local std::string copy;
  copy = last_error();
  return copy.c_str();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return call(__func__, [&] {
    WEFT_REQUIRE(id != nullptr, ncclInvalidArgument, "the pointer for the id is null");
    *id = make_segment();
  });
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int count, ncclUniqueId id, int rank) {
  return call(__func__, [&] { return initialize(communicator, count, id, rank, true); });
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int count, ncclUniqueId id, int rank, ncclConfig_t* config) {
  return call(__func__, [&] {
    const ncclConfig_t defaults = NCCL_CONFIG_INITIALIZER;
    const ncclConfig_t& given = config != nullptr ? *config : defaults;
    WEFT_REQUIRE(given.magic == defaults.magic && given.size == defaults.size, ncclInvalidArgument,
                 "the configuration did not start as NCCL_CONFIG_INITIALIZER");
    WEFT_REQUIRE(given.blocking == 0 || given.blocking == 1 || given.blocking == defaults.blocking, ncclInvalidArgument,
                 "`blocking` is {}", given.blocking);
    return initialize(communicator, count, id, rank, given.blocking != 0);
  });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t* state) {
  return call(__func__, [&] {
    const auto communicator = live(handle);
    WEFT_REQUIRE(state != nullptr, ncclInvalidArgument, "the pointer for the state is null");
    poll(*communicator);
    *state = communicator->error == ncclSuccess && communicator->unfinished ? ncclInProgress : communicator->error;
  });
}

ncclResult_t ncclCommFinalize(ncclComm_t handle) {
  return call(__func__, [&] {
    const auto communicator = ready_communicator(handle);
    note("ncclCommFinalize", *communicator);
    return finish(*communicator, [&self = *communicator] { return leave(self); });
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  return call(__func__, [&] {
    if (handle == nullptr) return;
    const auto communicator = live(handle);
    WEFT_REQUIRE(!communicator->unfinished, ncclInvalidArgument, "the communicator's last call is still in progress");
    note("ncclCommDestroy", *communicator);
    communicators().remove(handle);
    services::wait_until([&] { return leave(*communicator) == ncclSuccess; });
  });
}

// The other ranks are not told, as over NVLink. It waits for its own operations to reach the front of their streams.
ncclResult_t ncclCommAbort(ncclComm_t handle) {
  return call(__func__, [&] {
    if (handle == nullptr) return;
    const auto communicator = live(handle);
    note("ncclCommAbort", *communicator);
    communicators().remove(handle);
    communicator->unfinished = nullptr;
    communicator->is_aborted = true;
    communicator->segment->members[communicator->rank].has_left = true;
    services::wait_until([&] { return communicator->running == 0; });
  });
}
