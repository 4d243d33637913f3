#include "runtime/collectives/peers.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace weft::runtime {

Peers::Peers(Mailbox& mailbox, int rank, int world_size)
    : mailbox_(mailbox), rank_(rank), everyone_(world_size), peers_(world_size) {
  std::iota(everyone_.begin(), everyone_.end(), 0);
  peers_[rank].has_answered = true;
}

void Peers::hear(const Notice& notice) {
  Peer& peer = peers_[notice.call.rank];
  switch (notice.kind) {
    case Notice::Kind::Blocked:
      peer.blocked = notice;
      break;
    case Notice::Kind::Started:
    case Notice::Kind::Resumed:
      peer.blocked.reset();
      break;
    case Notice::Kind::Proposed:
    case Notice::Kind::Declined:
      break;
    case Notice::Kind::Aborted:
      if (!abort_reason_) abort_reason_ = notice.text;
      break;
    case Notice::Kind::Paused:
      peer.has_paused = true;
      break;
    case Notice::Kind::Finished:
      peer.has_finished = true;
      break;
    case Notice::Kind::Settled:
      peer.has_settled = true;
      break;
    case Notice::Kind::Failed:
      peer.failed_first = true;
      mailbox_.send({.kind = Notice::Kind::Heard}, {&notice.call.rank, 1});
      [[fallthrough]];
    case Notice::Kind::Followed:
      peer.failure_status = notice.numbers[0];
      if (!first_failure_) first_failure_ = {notice.numbers[0], Clock::now()};
      break;
    case Notice::Kind::Heard:
      peer.has_answered = true;
      break;
  }
}

void Peers::announce(Notice notice) {
  notice.call.rank = rank_;
  mailbox_.send(notice, everyone_);
  hear(notice);
}

bool Peers::have_all_finished() const { return std::ranges::all_of(peers_, &Peer::has_finished); }

bool Peers::have_all_paused() const { return std::ranges::all_of(peers_, &Peer::has_paused); }

void Peers::forget_pauses() {
  for (Peer& peer : peers_) peer.has_paused = false;
}

bool Peers::have_all_settled() const { return std::ranges::all_of(peers_, &Peer::has_settled); }

const Call* Peers::blocking_call(int rank) const {
  const std::optional<Notice>& blocked = peers_[rank].blocked;
  return blocked ? &blocked->call : nullptr;
}

std::string Peers::explain_absence(int rank) const {
  std::string text;
  std::vector<bool> seen(peers_.size());
  while (!seen[rank]) {
    seen[rank] = true;
    const std::optional<Notice>& blocked = peers_[rank].blocked;
    if (!blocked || rank == rank_) break;
    text += fmt::format("\n  rank {} waits for {} in {}", rank, name_ranks(blocked->numbers), to_string(blocked->call));
    rank = blocked->numbers[0];
  }
  return text;
}

void Peers::announce_failure(int status) {
  announce({.kind = first_failure_ ? Notice::Kind::Followed : Notice::Kind::Failed, .numbers = {status}});
}

bool Peers::have_all_answered() const { return std::ranges::all_of(peers_, &Peer::has_answered); }

bool Peers::have_all_stopped() const {
  return std::ranges::all_of(peers_, [](const Peer& peer) { return peer.failure_status || peer.has_finished || peer.blocked; });
}

bool Peers::is_spokesman() const { return std::ranges::find(peers_, true, &Peer::failed_first) - peers_.begin() == rank_; }

bool Peers::have_all_failed_with(int status) const {
  return std::ranges::all_of(peers_, [&](const Peer& peer) { return peer.failure_status == status; });
}

}  // namespace weft::runtime
