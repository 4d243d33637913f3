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

void Ticket::take_own_memory() {
  if (own_input.data() != nullptr) return;
  own_output = Memory::allocate(output.size());
  own_input = Memory::allocate(input.size());
  std::ranges::copy(input, own_input.data());
  input = {own_input.data(), input.size()};
  output = {own_output.data(), output.size()};
}

Switchboard::Switchboard(int rank, int world_size) : mailbox(rank, world_size), peers(mailbox, rank, world_size) {}

std::shared_ptr<Ticket> Switchboard::open(Call call, std::span<const std::byte> input, std::span<std::byte> output) {
  auto ticket =
      std::make_shared<Ticket>(Ticket{.serial = next_serial_, .call = std::move(call), .input = input, .output = output});
  if (ticket->call.exchange.collective == Collective::Send) ticket->take_own_memory();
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
    } else if (notice->kind == Notice::Kind::Finished) {
      for (auto next = unmatched_.begin(); next != unmatched_.end();) match(next++->first);
    }
  }
  return has_heard;
}

bool Switchboard::move_data() {
  bool has_moved = false;
  for (const std::shared_ptr<Ticket>& ticket : moving_) {
    has_moved |= ticket->payload->advance();
    ticket->is_over = ticket->payload->is_done();
    if (ticket->is_over) ticket->payload.reset();
  }
  return moving_.remove_if([](const std::shared_ptr<Ticket>& ticket) { return ticket->is_over; }) > 0 || has_moved;
}

void Switchboard::match(CallKey key) {
  const auto found = unmatched_.find(key);
  if (found == unmatched_.end()) return;
  std::vector<int> finished = absent_ranks(*found->second);
  const bool is_complete = finished.empty();
  std::erase_if(finished, [&](int rank) { return !peers.has_finished(rank); });
  if (!is_complete && finished.empty()) return;
  const std::shared_ptr<Ticket> ticket = unmatched_.extract(found).mapped();
  judge(*ticket, finished);
  ticket->is_over = ticket->error.has_value();
  if (!ticket->is_over) {
    ticket->payload.emplace(ticket->calls, ticket->place, ticket->input, ticket->output);
    moving_.push_back(ticket);
  } else if (ticket->serial >= excused_before_) {
    failed_.push_back(ticket);
  }
}

// Every rank sees the same calls and so comes to the same verdict. After an error they are still in step.
void Switchboard::judge(Ticket& ticket, std::span<const int> finished) {
  std::map<int, Call> calls = std::move(heard_.extract(ticket.call.key).mapped());
  if (!finished.empty()) {
    ticket.error =
        fmt::format("{} finished without joining rank {} in {}", name_ranks(finished), ticket.call.rank, to_string(ticket.call));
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

}  // namespace weft::runtime
