#include "runtime/collectives/payload.h"

#include <algorithm>

#include "runtime/collectives/combine.h"
#include "runtime/collectives/parts.h"

namespace weft::runtime {
namespace {

// The most bytes in one message.
constexpr size_t kSegment = size_t{1} << 20;
// Up to here every rank of an all_reduce combines all the elements itself, which saves a round of messages.
constexpr size_t kSmallReduction = size_t{32} << 10;

int segment_at(size_t start, size_t total) { return static_cast<int>(std::min(kSegment, total - start)); }

}  // namespace

Payload::Payload(std::span<const Call> calls, size_t place, std::span<const std::byte> input, std::span<std::byte> output)
    : calls_(calls), place_(place) {
  const Exchange& exchange = own().exchange;
  const size_t count = calls.size();
  switch (exchange.collective) {
    case Collective::AllReduce:
    case Collective::ReduceScatter:
      start_reduction(input, output);
      break;
    case Collective::AllGather:
      for (size_t step = 1; step <= count; ++step) {
        const size_t peer = (place + step) % count;
        trade(peer, input, peer, part_of(output, peer, count, own().dtype));
      }
      break;
    case Collective::AllToAll:
      start_all_to_all(input, output);
      break;
    case Collective::Broadcast:
      if (place != static_cast<size_t>(exchange.from)) {
        receive(exchange.from, output, messages_);
        break;
      }
      for (size_t step = 1; step < count; ++step) send((place + step) % count, input);
      std::ranges::copy(input, output.begin());
      break;
    case Collective::Permute:
      trade(exchange.to, input, exchange.from, output);
      break;
    case Collective::Send:
      send(1, input);
      break;
    case Collective::Receive:
      receive(0, output, messages_);
      break;
    case Collective::Barrier:
      break;
  }
}

bool Payload::advance() {
  bool moved = forget_complete(segment_messages_);
  if (!unreduced_.empty() && segment_messages_.empty()) {
    reduce_segment();
    moved = true;
  }
  return forget_complete(messages_) || moved;
}

int Payload::awaited_rank() const {
  const std::deque<Message>& messages = segment_messages_.empty() ? messages_ : segment_messages_;
  return messages.empty() ? own().rank : messages.front().rank;
}

void Payload::send(size_t to, std::span<const std::byte> bytes, Stage stage) {
  for (size_t start = 0; start < bytes.size(); start += kSegment) {
    Message& message = messages_.emplace_back(Message{.rank = calls_[to].rank});
    mpi().isend(&bytes[start], segment_at(start, bytes.size()), mpi().byte, message.rank, own().tag + stage, mpi().world,
                &message.request);
  }
}

void Payload::receive(size_t from, std::span<std::byte> bytes, std::deque<Message>& messages, Stage stage) {
  for (size_t start = 0; start < bytes.size(); start += kSegment) {
    Message& message = messages.emplace_back(Message{.rank = calls_[from].rank});
    mpi().irecv(&bytes[start], segment_at(start, bytes.size()), mpi().byte, message.rank, calls_[from].tag + stage, mpi().world,
                &message.request);
  }
}

void Payload::trade(size_t to, std::span<const std::byte> sent, size_t from, std::span<std::byte> received) {
  if (to == place_) {
    std::ranges::copy(sent, received.begin());
    return;
  }
  send(to, sent);
  receive(from, received, messages_);
}

void Payload::start_all_to_all(std::span<const std::byte> input, std::span<std::byte> output) {
  const size_t count = calls_.size();
  const std::span rows(own().rows);
  for (size_t step = 1; step <= count; ++step) {
    const size_t peer = (place_ + step) % count;
    trade(peer, rows_of(input, peer, rows.first(count)), peer, rows_of(output, peer, rows.last(count)));
  }
}

// Each rank combines its own part of everyone's input. In an all_reduce it then sends the result to all.
void Payload::start_reduction(std::span<const std::byte> input, std::span<std::byte> output) {
  const size_t count = calls_.size();
  const bool scatters = own().exchange.collective == Collective::ReduceScatter;
  shares_results_ = !scatters && input.size() > kSmallReduction;
  const auto share_of = [&](size_t peer) {
    return scatters || shares_results_ ? part_of(input, peer, count, own().dtype) : input;
  };
  unreduced_ = share_of(place_);
  reduced_ = shares_results_ ? part_of(output, place_, count, own().dtype).data() : output.data();
  segments_ = Memory::allocate(std::min(kSegment, unreduced_.size()) * count);
  for (size_t step = 1; step < count; ++step) {
    const size_t peer = (place_ + step) % count;
    send(peer, share_of(peer));
    if (shares_results_) receive(peer, part_of(output, peer, count, own().dtype), messages_, kResults);
  }
  request_segment();
}

void Payload::request_segment() {
  const size_t bytes = std::min(kSegment, unreduced_.size());
  for (size_t peer = 0; peer < calls_.size(); ++peer) {
    if (peer != place_) receive(peer, {segments_.data() + (peer * bytes), bytes}, segment_messages_);
  }
}

void Payload::reduce_segment() {
  const size_t bytes = std::min(kSegment, unreduced_.size());
  std::vector<const std::byte*> runs(calls_.size());
  for (size_t peer = 0; peer < runs.size(); ++peer)
    runs[peer] = peer == place_ ? unreduced_.data() : segments_.data() + (peer * bytes);
  combine(own().exchange.combination, own().dtype, runs, bytes / size_of(own().dtype), reduced_);
  for (size_t peer = 0; shares_results_ && peer < runs.size(); ++peer) {
    if (peer != place_) send(peer, {reduced_, bytes}, kResults);
  }
  unreduced_ = unreduced_.subspan(bytes);
  reduced_ += bytes;
  request_segment();
}

bool Payload::forget_complete(std::deque<Message>& messages) {
  const size_t before = messages.size();
  while (!messages.empty() && mpi().is_complete(messages.front().request)) messages.pop_front();
  return messages.size() < before;
}

}  // namespace weft::runtime
