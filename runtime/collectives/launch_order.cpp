#include "runtime/collectives/launch_order.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace weft::runtime {
namespace {

// Groups of the same ranks share a team, and so do both directions between two ranks: each costs GPU memory and a second or so.
void find_team(const Ticket& ticket, Shipment& shipment) {
  for (const Call& call : ticket.calls) shipment.team.push_back({call.rank, call.gpu});
  if (is_between_two(ticket.call)) std::ranges::sort(shipment.team);
  shipment.place = static_cast<int>(std::ranges::find(shipment.team, ticket.call.rank, &Member::rank) - shipment.team.begin());
}

}  // namespace

bool goes_by_nccl(std::span<const Call> calls) {
  std::set<uint64_t> gpus;
  for (const Call& call : calls) {
    if (call.avoids_nccl || !gpus.insert(call.gpu).second) return false;
  }
  const Call& call = calls[0];
  const Collective collective = call.exchange.collective;
  // NCCL has no 16-bit integers to combine.
  if (call.dtype == DType::UInt16 && (collective == Collective::AllReduce || collective == Collective::ReduceScatter))
    return false;
  return std::ranges::any_of(calls, [](const Call& each) { return element_count(each) > 0; });
}

void LaunchOrder::propose(const std::shared_ptr<Ticket>& ticket) {
  Shipment& shipment = *ticket->shipment;
  find_team(*ticket, shipment);
  Notice notice{
      .kind = Notice::Kind::Proposed, .call = {.key = ticket->call.key, .rank = ticket->call.rank}, .turn = latest_turn_ + 1};
  try {
    courier().load_nccl();
    if (shipment.place == 0) {
      std::string& id = team_ids_[shipment.team];
      if (id.empty()) id = courier().make_team_id();
      notice.text = id;
    }
  } catch (const std::runtime_error& error) {
    notice.kind = Notice::Kind::Declined;
    notice.text = error.what();
  }
  ballots_[notice.call.key].ticket = ticket;
  mailbox_.send(notice, ticket->ranks);
  hear(notice);
}

void LaunchOrder::hear(const Notice& notice) {
  Ballot& ballot = ballots_[notice.call.key];
  ballot.voters.push_back(notice.call.rank);
  ballot.turn = std::max(ballot.turn, notice.turn);
  latest_turn_ = std::max(latest_turn_, notice.turn);
  if (notice.kind == Notice::Kind::Declined) {
    ballot.refusals[notice.call.rank] = notice.text;
  } else if (!notice.text.empty()) {
    ballot.team_id = notice.text;
  }
}

// A turn can only get later, and this rank's next proposal is later than all. Of equal turns, the lower key comes first.
LaunchOrder::Ballots::const_iterator LaunchOrder::find_earliest() const {
  const auto turn_of = [](const auto& entry) { return entry.second.ticket != nullptr ? entry.second.turn : UINT64_MAX; };
  const auto earliest = std::ranges::min_element(ballots_, {}, turn_of);
  return earliest != ballots_.end() && earliest->second.ticket != nullptr ? earliest : ballots_.end();
}

std::shared_ptr<Ticket> LaunchOrder::take_next() {
  const auto earliest = find_earliest();
  if (earliest == ballots_.end() || earliest->second.voters.size() < earliest->second.ticket->ranks.size()) return nullptr;
  Ballot ballot = std::move(ballots_.extract(earliest).mapped());
  ballot.ticket->shipment->team_id = std::move(ballot.team_id);
  if (!ballot.refusals.empty()) {
    const auto& [rank, reason] = *ballot.refusals.begin();
    ballot.ticket->error =
        fmt::format("rank {} cannot join {}: {}\nWith WEFT_NCCL=never, tensors go through host memory instead.", rank,
                    to_string(ballot.ticket->call), reason);
  }
  return ballot.ticket;
}

std::vector<int> LaunchOrder::awaited_ranks() const {
  const auto earliest = find_earliest();
  if (earliest == ballots_.end()) return {};
  std::vector<int> awaited = earliest->second.ticket->ranks;
  std::erase_if(awaited, [&](int rank) { return std::ranges::count(earliest->second.voters, rank) > 0; });
  return awaited;
}

}  // namespace weft::runtime
