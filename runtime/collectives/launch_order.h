// Puts the calls that NCCL carries into one order for all ranks, whatever their groups.
//
// NCCL's kernels, and its setting up of connections, block until the other ranks' have started. Ranks that launch in different
// orders may therefore deadlock, even on separate streams. Yet scripts may use groups in different orders, and receive before
// they send. So once all its ranks have made a call, each proposes a turn later than any that it knows, and the latest proposal
// holds (Skeen's algorithm). The earliest call that is not done is then always the next on each of its ranks.
#pragma once

#include <map>

#include "runtime/collectives/mailbox.h"
#include "runtime/collectives/ticket.h"

namespace weft::runtime {

// For calls that agree, on GPUs. The others go through host memory.
bool goes_by_nccl(std::span<const Call> calls);

class LaunchOrder {
 public:
  explicit LaunchOrder(Mailbox& mailbox) : mailbox_(mailbox) {}

  void propose(const std::shared_ptr<Ticket>& ticket);
  // Proposed and Declined.
  void hear(const Notice& notice);
  // The ticket whose turn it is, with its shipment complete or with an error. Null while that is not known.
  std::shared_ptr<Ticket> take_next();
  // Those whose proposals that takes.
  std::vector<int> awaited_ranks() const;

 private:
  struct Ballot {
    std::shared_ptr<Ticket> ticket;  // once this rank has proposed
    uint64_t turn = 0;               // the latest so far
    std::vector<int> voters;
    std::string team_id;
    std::map<int, std::string> refusals;  // by rank
  };
  using Ballots = std::map<CallKey, Ballot>;

  Ballots::const_iterator find_earliest() const;

  Mailbox& mailbox_;
  uint64_t latest_turn_ = 0;
  Ballots ballots_;
  std::map<Team, std::string> team_ids_;  // those that this rank made
};

}  // namespace weft::runtime
