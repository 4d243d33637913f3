#include "tests/cuda/doubles/nccl/operation.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::doubles::nccl {
namespace {

bool is_direct(Kind kind) { return kind == Kind::Send || kind == Kind::Receive; }

std::string describe(const Header& header) {
  return fmt::format("{} count={} type={} op={} root={}", name_of(header.kind), header.count, name_of(header.type),
                     static_cast<int>(header.combination), header.root);
}

// A broadcast in place leaves the root's buffer alone.
bool writes_output(const Request& request) {
  return request.header.kind != Kind::Broadcast || request.input_bytes() == 0 || request.input != request.output;
}

}  // namespace

const char* name_of(Kind kind) {
  static constexpr std::array kNames{"ncclAllReduce", "ncclReduceScatter", "ncclAllGather",
                                     "ncclBroadcast", "ncclSend",          "ncclRecv"};
  return kNames[static_cast<size_t>(kind)];
}

size_t Request::input_bytes() const {
  if (header.kind == Kind::Receive || (header.kind == Kind::Broadcast && header.root != communicator->rank)) return 0;
  return message_bytes() * (header.kind == Kind::ReduceScatter ? communicator->count : 1);
}

size_t Request::output_bytes() const {
  if (header.kind == Kind::Send) return 0;
  return message_bytes() * (header.kind == Kind::AllGather ? communicator->count : 1);
}

Operation::Operation(const Request& request) : request_(request) {
  Communicator& communicator = *request.communicator;
  const Kind kind = request.header.kind;
  if (is_direct(kind)) add_message(request.peer, kind == Kind::Send);
  for (int peer = 0; peer < communicator.count && !is_direct(kind); ++peer) {
    add_message(peer, true);
    add_message(peer, false);
  }
  if (!services::is_dry()) ++communicator.running;
  services::count(name_of(kind));
  services::count(fmt::format("{}_bytes", name_of(kind)), std::max(request.input_bytes(), request.output_bytes()));
  services::log(
      fmt::format("{} rank={} ranks={} peer={}", describe(request.header), communicator.rank, communicator.count, request.peer));
  static uint64_t issued = 0;
  const bool fails = is_fault_due("error", ++issued, communicator.rank);
  if (fails) communicator.error = ncclRemoteError;
  is_stuck_ = fails || is_fault_due("hang", issued, communicator.rank);
}

void Operation::add_message(int peer, bool is_outgoing) {
  Communicator& communicator = *request_.communicator;
  const auto lane = static_cast<size_t>(is_direct(request_.header.kind) ? Lane::Direct : Lane::Collective);
  auto& pipes = communicator.segment->pipes[lane];
  Pipe* pipe = is_outgoing ? &pipes[communicator.rank][peer] : &pipes[peer][communicator.rank];
  Turns& turns = communicator.turns[{pipe, is_outgoing}];
  messages_.push_back({peer, is_outgoing, pipe, &turns, turns.given++, request_.header});
}

void Operation::begin(services::DeviceMemory& memory) {
  const Header& header = request_.header;
  const size_t bytes = request_.message_bytes();
  const std::byte* input = memory.read(request_.input, request_.input_bytes());
  for (Message& message : messages_) {
    if (!message.is_outgoing) {
      message.data.resize(header.kind == Kind::Broadcast && message.peer != header.root ? 0 : bytes);
    } else if (input != nullptr) {
      const std::byte* part = input + (header.kind == Kind::ReduceScatter ? message.peer * bytes : 0);
      message.data.assign(part, part + bytes);
    }
  }
  // What an aborted operation leaves.
  if (writes_output(request_))
    std::fill_n(memory.write(request_.output, request_.output_bytes()), request_.output_bytes(), std::byte{0xFF});
}

bool Operation::move(Message& message) const {
  if (message.turn != message.turns->current) return message.turn < message.turns->current;
  while (message.moved < sizeof(Header) + message.data.size()) {
    const auto rest = message.moved < sizeof(Header)
                          ? std::as_writable_bytes(std::span(&message.header, 1)).subspan(message.moved)
                          : std::span(message.data).subspan(message.moved - sizeof(Header));
    const size_t count = message.is_outgoing ? message.pipe->put(rest) : message.pipe->take(rest);
    if (count == 0) return false;
    message.moved += count;
    if (message.is_outgoing || message.moved != sizeof(Header)) continue;
    Header expected = request_.header;
    if (expected.kind == Kind::Receive) expected.kind = Kind::Send;
    WEFT_INSIST(message.header == expected, "the calls do not match: rank {} made {}, and rank {} made {}",
                request_.communicator->rank, describe(request_.header), message.peer, describe(message.header));
  }
  if (request_.header.kind == Kind::Send && !message.pipe->is_empty()) return false;
  ++message.turns->current;
  return true;
}

void Operation::deliver(services::DeviceMemory& memory) {
  if (!writes_output(request_)) return;
  std::vector<Bytes> parts;
  for (Message& message : messages_) {
    if (!message.is_outgoing) parts.push_back(std::move(message.data));
  }
  const Header& header = request_.header;
  std::byte* output = memory.write(request_.output, request_.output_bytes());
  if (header.kind == Kind::AllReduce || header.kind == Kind::ReduceScatter) {
    reduce(header.type, header.combination, parts, output);
  } else {
    for (const Bytes& part : parts) output = std::ranges::copy(part, output).out;
  }
}

bool Operation::advance(services::DeviceMemory& memory) {
  if (is_over_) return true;
  if (!std::exchange(has_begun_, true)) begin(memory);
  if (!request_.communicator->is_aborted) {
    if (is_stuck_) return false;
    bool have_all_moved = true;
    for (Message& message : messages_) have_all_moved &= move(message);
    if (!have_all_moved) return false;
    deliver(memory);
  }
  --request_.communicator->running;
  is_over_ = true;
  return true;
}

}  // namespace weft::doubles::nccl
