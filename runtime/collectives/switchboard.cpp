#include "runtime/collectives/switchboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/collectives/groups.h"

namespace weft::runtime {
namespace {

// Tags are reused after this many calls. Of Open MPI's transports, UCX has the fewest: 2^23.
constexpr uint64_t kTagCycle = uint64_t{1} << 21;

// Says who takes part, and returns the name of their channel.
uint64_t seat(Ticket& ticket) {
  const Exchange& exchange = ticket.call.exchange;
  const Group& group = find_group(exchange.group);
  const bool sends = exchange.collective == Collective::Send;
  if (!sends && exchange.collective != Collective::Receive) {
    ticket.ranks = group.ranks;
    ticket.place = group.place;
    return group.name;
  }
  const int from = sends ? group.place : exchange.from;
  const int to = sends ? exchange.to : group.place;
  ticket.ranks = {group.ranks[from], group.ranks[to]};
  ticket.place = sends ? 0 : 1;
  return extend_name(extend_name(~group.name, from), to);
}

}  // namespace

Switchboard::Switchboard(int rank, int world_size)
    : mailbox(rank, world_size), peers(mailbox, rank, world_size), launch_order_(mailbox) {}

std::shared_ptr<Ticket> Switchboard::open(Call call, std::span<const std::byte> input, std::span<std::byte> output,
                                          std::shared_ptr<Shipment> shipment) {
  auto ticket = std::make_shared<Ticket>(
      Ticket{.serial = next_serial_, .call = std::move(call), .input = input, .output = output, .shipment = std::move(shipment)});
  const bool sends = ticket->call.exchange.collective == Collective::Send;
  if (ticket->shipment != nullptr) {
    ticket->has_own_memory = sends;
    ++unmatched_on_gpus_;
  } else if (sends) {
    ticket->take_own_memory();
  }
  const uint64_t channel = seat(*ticket);
  ticket->call.key = {channel, next_sequence_[channel]++};
  ticket->call.tag = kNoticeTag + 1 + (kTagsPerCall * static_cast<int>(next_serial_++ % kTagCycle));
  heard_[ticket->call.key][ticket->call.rank] = ticket->call;
  mailbox.send({.call = ticket->call}, ticket->ranks);
  unmatched_[ticket->call.key] = ticket;
  match(ticket->call.key);
  return ticket;
}

bool Switchboard::read_notices() {
  bool has_heard = false;
  while (const std::optional<Notice> notice = mailbox.receive()) {
    has_heard = true;
    peers.hear(*notice);
    if (notice->kind == Notice::Kind::Started) {
      heard_[notice->call.key][notice->call.rank] = notice->call;
      match(notice->call.key);
    } else if (notice->kind == Notice::Kind::Proposed || notice->kind == Notice::Kind::Declined) {
      launch_order_.hear(*notice);
    } else if (notice->kind == Notice::Kind::Finished || notice->kind == Notice::Kind::Paused) {
      for (auto next = unmatched_.begin(); next != unmatched_.end();) match(next++->first);
    }
  }
  return has_heard;
}

bool Switchboard::move_data() {
  bool has_moved = false;
  while (const std::shared_ptr<Ticket> ticket = launch_order_.take_next()) {
    has_moved = true;
    ticket->error ? refuse(ticket) : courier().post(ticket->shipment);
  }
  for (const std::shared_ptr<Ticket>& ticket : moving_) has_moved |= !ticket->is_over && ticket->advance();
  return moving_.remove_if([](const std::shared_ptr<Ticket>& ticket) { return ticket->is_over; }) > 0 || has_moved;
}

void Switchboard::match(CallKey key) {
  const auto found = unmatched_.find(key);
  if (found == unmatched_.end()) return;
  std::vector<int> finished = absent_ranks(*found->second);
  const bool is_complete = finished.empty();
  // What one statement sends, a later one may receive.
  const bool can_wait = found->second->call.exchange.collective == Collective::Send;
  std::erase_if(finished, [&](int rank) { return !peers.has_finished(rank) && (can_wait || !peers.has_paused(rank)); });
  if (!is_complete && finished.empty()) return;
  const std::shared_ptr<Ticket> ticket = unmatched_.extract(found).mapped();
  if (ticket->shipment != nullptr) --unmatched_on_gpus_;
  judge(*ticket, finished);
  ticket->error ? refuse(ticket) : set_off(ticket);
}

void Switchboard::set_off(const std::shared_ptr<Ticket>& ticket) {
  moving_.push_back(ticket);
  if (ticket->shipment == nullptr) {
    ticket->payload.emplace(ticket->calls, ticket->place, ticket->input, ticket->output);
    return;
  }
  ticket->shipment->call = ticket->call;
  goes_by_nccl(ticket->calls) ? launch_order_.propose(ticket) : ticket->go_through_host();
}

void Switchboard::refuse(const std::shared_ptr<Ticket>& ticket) {
  ticket->is_over = true;
  if (ticket->shipment != nullptr) ticket->shipment->stage = Shipment::Stage::Finished;
  if (ticket->serial >= excused_before_) failed_.push_back(ticket);
}

// Every rank sees the same calls and so comes to the same verdict. After an error they are still in step.
void Switchboard::judge(Ticket& ticket, std::span<const int> finished) {
  std::map<int, Call> calls = std::move(heard_.extract(ticket.call.key).mapped());
  if (!finished.empty()) {
    ticket.error = fmt::format("{} finished {}without joining rank {} in {}", name_ranks(finished),
                               peers.has_paused(finished[0]) ? "the statement " : "", ticket.call.rank, to_string(ticket.call));
    return;
  }
  for (const int rank : ticket.ranks) ticket.calls.push_back(std::move(calls[rank]));
  ticket.error = find_disagreement(ticket.calls);
}

std::shared_ptr<Ticket> Switchboard::find_open_ticket() const {
  if (!moving_.empty()) return moving_.front();
  const auto found = std::ranges::find_if(unmatched_, [&](const auto& entry) { return entry.second->serial >= excused_before_; });
  return found != unmatched_.end() ? found->second : nullptr;
}

std::vector<int> Switchboard::absent_ranks(const Ticket& ticket) const {
  std::vector<int> absent;
  if (const auto heard = heard_.find(ticket.call.key); heard != heard_.end()) {
    std::ranges::copy_if(ticket.ranks, std::back_inserter(absent), [&](int rank) { return !heard->second.contains(rank); });
  }
  return absent;
}

std::vector<int> Switchboard::awaited_ranks(const Ticket& ticket) const {
  if (ticket.payload) return {ticket.payload->awaited_rank()};
  std::vector<int> awaited = ticket.is_matched() ? launch_order_.awaited_ranks() : absent_ranks(ticket);
  // NCCL is connecting the ranks, or a GPU is still at work.
  if (awaited.empty()) awaited = {ticket.ranks[(ticket.place + 1) % ticket.ranks.size()]};
  return awaited;
}

std::optional<int> Switchboard::find_deadlock(const Ticket& ticket) const {
  for (const int rank : absent_ranks(ticket)) {
    const Call* call = peers.blocking_call(rank);
    // A call is heard only by those who take part in it.
    const auto heard = call != nullptr ? heard_.find(call->key) : heard_.end();
    if (heard != heard_.end() && !heard->second.contains(ticket.call.rank)) return rank;
  }
  return std::nullopt;
}

std::optional<std::string> Switchboard::untold_error(bool only_dropped) const {
  for (const std::shared_ptr<Ticket>& ticket : failed_) {
    if (ticket->is_dropped || !only_dropped) return ticket->error;
  }
  return std::nullopt;
}

void Switchboard::excuse_open_tickets() {
  failed_.clear();
  excused_before_ = next_serial_;
}

void Switchboard::fall_into_step() {
  std::erase_if(heard_, [&](const auto& entry) {
    const auto& [key, calls] = entry;
    if (calls.begin()->second.exchange.collective == Collective::Send) return false;
    next_sequence_[key.channel] = std::max(next_sequence_[key.channel], key.sequence + 1);
    return true;
  });
  peers.forget_pauses();
  excuse_open_tickets();
}

}  // namespace weft::runtime
