// The small messages that ranks send each other beside their data. Those from one rank arrive in order.
#pragma once

#include <deque>
#include <optional>

#include "runtime/collectives/call.h"
#include "runtime/collectives/mpi_library.h"

namespace weft::runtime {

// Data travels under the tags above this one.
inline constexpr int kNoticeTag = 0;

struct Notice {
  enum class Kind : uint8_t {
    Started,   // the sender has made `call`
    Proposed,  // all have made the call with this key, and the sender proposes `turn` for it. `text` may be its team's id
    Declined,  // the same, but it cannot use NCCL, for the reason in `text`
    Aborted,   // it has given up on NCCL, for the reason in `text`, and so must all
    Blocked,   // it has long been waiting in `call`, for the ranks in `numbers`
    Resumed,   // it waits no longer
    Paused,    // at the prompt, it has come to the end of the statement
    Finished,  // its script is over
    Settled,   // and so are all its transfers, with no error
    Failed,    // it ends the job, with the exit status in `numbers`
    Followed,  // the same, but it had already heard of another's failure
    Heard,     // the answer to Failed
  };

  Kind kind = Kind::Started;
  Call call;  // `call.rank` is the sender, in every kind
  std::vector<int> numbers;
  uint64_t turn = 0;
  std::string text;
};

class Mailbox {
 public:
  Mailbox(int rank, int world_size);

  // Neither of these blocks. This process is left out of `ranks`.
  void send(const Notice& notice, std::span<const int> ranks);
  std::optional<Notice> receive();

  bool has_sent_all() const { return outgoing_.empty(); }
  void close();

 private:
  struct Outgoing {
    std::string bytes;
    std::vector<MPI_Request> requests;
  };

  void listen();
  void forget_sent();

  int rank_;
  std::string incoming_;
  MPI_Request listening_ = nullptr;
  std::deque<Outgoing> outgoing_;
};

}  // namespace weft::runtime
