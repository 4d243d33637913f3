#include "runtime/collectives/ticket.h"

#include <algorithm>

namespace weft::runtime {
namespace {

void allocate_on_host(Ticket& ticket) {
  ticket.own_output = Memory::allocate(ticket.output.size());
  ticket.own_input = Memory::allocate(ticket.input.size());
  ticket.input = {ticket.own_input.data(), ticket.input.size()};
  ticket.output = {ticket.own_output.data(), ticket.output.size()};
}

}  // namespace

void Ticket::take_own_memory() {
  const std::span given = input;
  allocate_on_host(*this);
  std::ranges::copy(given, own_input.data());
  has_own_memory = true;
}

void Ticket::go_through_host() {
  allocate_on_host(*this);
  shipment->host_copy = own_input.data();
  if (input.empty()) {
    shipment->stage = Shipment::Stage::Finished;
  } else {
    courier().post(shipment);
  }
}

bool Ticket::advance() {
  if (shipment != nullptr && shipment->stage == Shipment::Stage::Waiting) return false;
  if (shipment != nullptr && !goes_through_host()) {
    is_over = true;
    return true;
  }
  const bool starts = !payload;
  if (starts) payload.emplace(calls, place, input, output);
  const bool has_moved = payload->advance();
  is_over = payload->is_done();
  if (is_over) payload.reset();
  return starts || has_moved || is_over;
}

}  // namespace weft::runtime
