// What this rank has heard of the others, apart from their calls: who is stuck, who has finished and who has failed.
#pragma once

#include <chrono>

#include "runtime/collectives/mailbox.h"

namespace weft::runtime {

class Peers {
 public:
  using Clock = std::chrono::steady_clock;

  struct Failure {
    int status;
    Clock::time_point heard_at;
  };

  Peers(Mailbox& mailbox, int rank, int world_size);

  void hear(const Notice& notice);
  // Tells every rank, this one included.
  void announce(Notice notice);

  bool has_finished(int rank) const { return peers_[rank].has_finished; }
  bool have_all_finished() const;
  bool has_paused(int rank) const { return peers_[rank].has_paused; }
  bool have_all_paused() const;
  void forget_pauses();
  bool have_all_settled() const;
  // The call in which a rank has long been waiting, or null.
  const Call* blocking_call(int rank) const;
  // For a rank that is itself waiting, a line on whom for, and so on down the chain.
  std::string explain_absence(int rank) const;

  // Why a rank gave up on NCCL.
  const std::optional<std::string>& abort_reason() const { return abort_reason_; }

  const std::optional<Failure>& first_failure() const { return first_failure_; }
  // Of the ranks that failed before hearing of another's failure, the lowest shows its error. Notices keep their order, so
  // once every rank has answered, all of those ranks know each other.
  void announce_failure(int status);
  bool have_all_answered() const;
  // Whether every rank has failed, has finished or is stuck.
  bool have_all_stopped() const;
  bool is_spokesman() const;
  bool have_all_failed_with(int status) const;

 private:
  struct Peer {
    std::optional<Notice> blocked;
    std::optional<int> failure_status;
    bool failed_first = false;
    bool has_answered = false;
    bool has_paused = false;
    bool has_finished = false;
    bool has_settled = false;
  };

  Mailbox& mailbox_;
  int rank_;
  std::vector<int> everyone_;
  std::vector<Peer> peers_;
  std::optional<std::string> abort_reason_;
  std::optional<Failure> first_failure_;
};

}  // namespace weft::runtime
