// One operation, from the moment that it enters a stream. It is done only once all its peers have begun theirs.
#pragma once

#include "tests/cuda/doubles/nccl/communicators.h"
#include "tests/cuda/doubles/nccl/elements.h"

namespace weft::doubles::nccl {

enum class Kind : uint8_t { AllReduce, ReduceScatter, AllGather, Broadcast, Send, Receive };

const char* name_of(Kind kind);

// What the ranks must agree on. It goes before each message's data.
struct Header {
  Kind kind;
  uint64_t count;  // of the elements in one message
  ncclDataType_t type;
  ncclRedOp_t combination = ncclSum;
  int root = 0;

  bool operator==(const Header&) const = default;
};

struct Request {
  Header header;
  uint64_t input = 0;
  uint64_t output = 0;
  int peer = 0;  // of a send or a receive
  std::shared_ptr<Communicator> communicator = nullptr;
  cudaStream_t stream = nullptr;

  size_t message_bytes() const { return header.count * size_of(header.type); }
  size_t input_bytes() const;
  size_t output_bytes() const;
};

class Operation {
 public:
  explicit Operation(const Request& request);

  // Moves what it can, and says whether it is over.
  bool advance(services::DeviceMemory& memory);

 private:
  struct Message {
    int peer;
    bool is_outgoing;
    Pipe* pipe;
    Turns* turns;
    uint64_t turn;
    Header header;
    Bytes data = {};
    size_t moved = 0;  // of the header and the data
  };

  void add_message(int peer, bool is_outgoing);
  void begin(services::DeviceMemory& memory);
  bool move(Message& message) const;
  void deliver(services::DeviceMemory& memory);

  Request request_;
  std::vector<Message> messages_;
  bool is_stuck_ = false;
  bool has_begun_ = false;
  bool is_over_ = false;
};

}  // namespace weft::doubles::nccl
