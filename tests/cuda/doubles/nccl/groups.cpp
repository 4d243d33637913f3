// The entry points for operations. A call outside a group is a group of one.
#include <algorithm>
#include <utility>

#include "tests/cuda/doubles/nccl/operation.h"

using namespace weft::doubles;
using namespace weft::doubles::nccl;

namespace {

using Requests = std::vector<Request>;

thread_local int depth = 0;
thread_local Requests grouped;

// A group's operations on one stream advance together.
void enqueue(const Requests& requests) {
  std::map<cudaStream_t, Requests> by_stream;
  for (const Request& request : requests) by_stream[request.stream].push_back(request);
  for (const auto& [stream, fused] : by_stream) {
    services::enqueue(stream, name_of(fused.front().header.kind), [fused]() -> services::Step {
      return [operations = std::vector<Operation>(fused.begin(), fused.end())](services::DeviceMemory& memory) mutable {
        bool are_over = true;
        for (Operation& operation : operations) are_over &= operation.advance(memory);
        return are_over;
      };
    });
  }
}

// Without blocking, nothing enters a stream until one of the communicators has been polled.
ncclResult_t end_group() {
  const auto requests = std::make_shared<Requests>(std::exchange(grouped, {}));
  const auto launch = [requests] {
    enqueue(std::exchange(*requests, {}));
    return ncclSuccess;
  };
  const auto is_blocking = [](const Request& request) { return request.communicator->is_blocking; };
  if (std::ranges::all_of(*requests, is_blocking)) return launch();
  WEFT_REQUIRE(std::ranges::none_of(*requests, is_blocking), ncclInvalidArgument,
               "the group mixes communicators that block and others");
  for (const Request& request : *requests) {
    finish(*request.communicator, [launch] { return services::is_stalled() ? ncclInProgress : launch(); });
  }
  return ncclInProgress;
}

bool overlap(uint64_t a, size_t a_bytes, uint64_t b, size_t b_bytes) {
  return std::max(a, b) < std::min(a + a_bytes, b + b_bytes);
}

void check_buffers(const Request& request) {
  const Kind kind = request.header.kind;
  WEFT_REQUIRE((request.input != 0 || request.input_bytes() == 0) && (request.output != 0 || request.output_bytes() == 0),
               ncclInvalidArgument, "a buffer is null");
  WEFT_INSIST((request.input | request.output) % size_of(request.header.type) == 0, "a buffer is not aligned to its elements");
  services::check_range("the input", request.input, request.input_bytes(), request.communicator->gpu);
  services::check_range("the output", request.output, request.output_bytes(), request.communicator->gpu);
  const uint64_t own_part = request.communicator->rank * request.message_bytes();
  const bool is_in_place =
      request.input + (kind == Kind::ReduceScatter ? own_part : 0) == request.output + (kind == Kind::AllGather ? own_part : 0);
  WEFT_INSIST(is_in_place || !overlap(request.input, request.input_bytes(), request.output, request.output_bytes()),
              "the buffers overlap, and not as an operation in place has them");
  for (const Request& other : grouped) {
    WEFT_INSIST(!overlap(request.output, request.output_bytes(), other.output, other.output_bytes()) &&
                    !overlap(request.output, request.output_bytes(), other.input, other.input_bytes()) &&
                    !overlap(request.input, request.input_bytes(), other.output, other.output_bytes()),
                "it and the {} in its group run at once, and one writes bytes that the other uses", name_of(other.header.kind));
  }
}

ncclResult_t request_for(Header header, const void* input, void* output, int peer, ncclComm_t handle, cudaStream_t stream) {
  return call(name_of(header.kind), [&] {
    const Request request{header, address_of(input), address_of(output), peer, ready_communicator(handle), stream};
    const int count = request.communicator->count;
    for (const int rank : {peer, header.root}) {
      WEFT_REQUIRE(rank >= 0 && rank < count, ncclInvalidArgument, "there is no rank {} among {}", rank, count);
    }
    WEFT_REQUIRE(header.combination < ncclNumOps, ncclInvalidArgument, "{} is no reduction",
                 static_cast<int>(header.combination));
    services::check_stream(stream, request.communicator->gpu);
    check_buffers(request);
    // NCCL drops an empty collective, but not an empty message.
    if (header.count > 0 || header.kind == Kind::Send || header.kind == Kind::Receive) grouped.push_back(request);
    return depth > 0 ? ncclSuccess : end_group();
  });
}

}  // namespace

bool nccl::is_in_group() { return depth > 0; }

ncclResult_t ncclGroupStart() {
  ++depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  return call(__func__, [] {
    WEFT_REQUIRE(depth > 0, ncclInvalidUsage, "no group is open");
    return --depth > 0 ? ncclSuccess : end_group();
  });
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t combination,
                           ncclComm_t communicator, cudaStream_t stream) {
  return request_for({Kind::AllReduce, count, type, combination}, input, output, 0, communicator, stream);
}

ncclResult_t ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t combination,
                               ncclComm_t communicator, cudaStream_t stream) {
  return request_for({Kind::ReduceScatter, count, type, combination}, input, output, 0, communicator, stream);
}

ncclResult_t ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t communicator,
                           cudaStream_t stream) {
  return request_for({Kind::AllGather, count, type}, input, output, 0, communicator, stream);
}

ncclResult_t ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type, int root, ncclComm_t communicator,
                           cudaStream_t stream) {
  return request_for({Kind::Broadcast, count, type, ncclSum, root}, input, output, 0, communicator, stream);
}

ncclResult_t ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
  return request_for({Kind::Send, count, type}, input, nullptr, peer, communicator, stream);
}

ncclResult_t ncclRecv(void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t communicator, cudaStream_t stream) {
  return request_for({Kind::Receive, count, type}, nullptr, output, peer, communicator, stream);
}
