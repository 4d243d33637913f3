// Matches this rank's calls with those of the others, and moves the data of those that agree. Nothing here blocks, and only one
// thread at a time may use it.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "runtime/collectives/launch_order.h"
#include "runtime/collectives/peers.h"

namespace weft::runtime {

class Switchboard {
 public:
  Switchboard(int rank, int world_size);

  std::shared_ptr<Ticket> open(Call call, std::span<const std::byte> input, std::span<std::byte> output,
                               std::shared_ptr<Shipment> shipment);
  // Each is true if anything happened.
  bool read_notices();
  bool move_data();

  bool is_idle() const { return unmatched_.empty() && moving_.empty(); }
  bool is_moving_data() const { return !moving_.empty(); }
  // The other ranks need this one's proposal for such a call as soon as they have made theirs.
  bool awaits_calls_on_gpus() const { return unmatched_on_gpus_ > 0; }
  // One that is not over, and whose error would need telling. Null if there is none.
  std::shared_ptr<Ticket> find_open_ticket() const;
  // Those that have not made their call yet.
  std::vector<int> absent_ranks(const Ticket& ticket) const;
  // Those, or else the ones that hold it up now. Never empty.
  std::vector<int> awaited_ranks(const Ticket& ticket) const;
  // A rank that `ticket` needs, and that waits in turn for a call that this rank has not made.
  std::optional<int> find_deadlock(const Ticket& ticket) const;

  // The first failure that the script has not been told of, among dropped tickets or among all.
  std::optional<std::string> untold_error(bool only_dropped) const;
  // A script that gets an error may give up on all that it has started, so their errors need no telling.
  void excuse_open_tickets();
  // Once all ranks have paused: skips the calls that this rank did not join, so that its next ones match the others' again.
  void fall_into_step();

  Mailbox mailbox;
  Peers peers;

 private:
  void match(CallKey key);
  void judge(Ticket& ticket, std::span<const int> finished);
  void set_off(const std::shared_ptr<Ticket>& ticket);
  void refuse(const std::shared_ptr<Ticket>& ticket);

  LaunchOrder launch_order_;
  std::map<CallKey, std::shared_ptr<Ticket>> unmatched_;
  int unmatched_on_gpus_ = 0;
  std::list<std::shared_ptr<Ticket>> moving_;
  std::vector<std::shared_ptr<Ticket>> failed_;
  std::map<uint64_t, uint64_t> next_sequence_;    // by channel
  std::map<CallKey, std::map<int, Call>> heard_;  // by rank
  uint64_t next_serial_ = 0;
  uint64_t excused_before_ = 0;
};

}  // namespace weft::runtime
