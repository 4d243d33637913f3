#include "runtime/collectives/mpi_communicator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;

// A wait this long is announced, so that the ranks can find deadlocks and say who holds up whom.
constexpr std::chrono::duration<double> kLongWait = 1s;
// After a failure: how long its rank waits for the others' answers, and how long they outlive it where no launcher ends them.
constexpr auto kAnswerTime = 2s;
constexpr auto kLastMoments = 5s;

// The background thread's sleeps: while data moves, while calls are open or were a moment ago, and otherwise.
constexpr auto kDataNap = 50us;
constexpr auto kCallNap = 400us;
constexpr auto kDoze = 20ms;

std::span<std::byte> bytes_of(const View& view) {
  return {static_cast<std::byte*>(view.data), view.element_count() * size_of(view.dtype)};
}

class MpiTransfer final : public Transfer {
 public:
  MpiTransfer(MpiCommunicator& owner, std::shared_ptr<Ticket> ticket) : owner_(owner), ticket_(std::move(ticket)) {}
  MpiTransfer(const MpiTransfer&) = delete;
  MpiTransfer& operator=(const MpiTransfer&) = delete;
  ~MpiTransfer() override {
    if (!is_settled_) owner_.drop(*ticket_);
  }

  void wait() override {
    if (is_settled_ || ticket_->call.exchange.collective == Collective::Send) return;
    owner_.wait(*ticket_);
    is_settled_ = true;
  }

 private:
  MpiCommunicator& owner_;
  std::shared_ptr<Ticket> ticket_;
  bool is_settled_ = false;
};

}  // namespace

MpiCommunicator::MpiCommunicator(const Placement& placement, JobSettings settings)
    : settings_(std::move(settings)), board_(placement.rank, placement.size), background_([this] { drive_in_background(); }) {}

std::unique_ptr<Transfer> MpiCommunicator::start(const Exchange& exchange, std::span<const View> inputs, const View& output,
                                                 int64_t source) {
  Call call = describe_call(exchange, inputs, output);
  call.place = place_of(source);
  const auto lock = take_over();
  if (breakdown_) throw DistError(*breakdown_);
  std::shared_ptr<Ticket> ticket = board_.open(std::move(call), bytes_of(inputs[0]), bytes_of(output));
  last_event_ = Clock::now();
  // Ranks that are here already get this one's data at once. Earlier data is left to the background thread.
  if (!board_.is_moving_data()) advance();
  if (std::exchange(is_dozing_, false)) alarm_.notify_one();
  return std::make_unique<MpiTransfer>(*this, std::move(ticket));
}

void MpiCommunicator::wait(Ticket& ticket) {
  const auto lock = take_over();
  wait_until_over(ticket);
  if (ticket.error) raise(*ticket.error);
  if (const std::optional<std::string> error = board_.untold_error(true)) raise(*error);
}

void MpiCommunicator::drop(Ticket& ticket) {
  const auto lock = take_over();
  ticket.is_dropped = true;
  if (ticket.is_over || breakdown_ || ticket.own_input.data() != nullptr) return;
  if (!ticket.payload) return ticket.take_own_memory();
  // Every rank has made its call, so this waits for none of their scripts.
  while (!ticket.is_over && !breakdown_) {
    drive();
    check_data_moves(ticket);
  }
}

void MpiCommunicator::finish() {
  std::unique_lock lock = take_over();
  if (breakdown_) throw DistError(*breakdown_);
  board_.peers.announce({.kind = Notice::Kind::Finished});
  // No timeout: the others may have long work of their own left.
  while (true) {
    if (const std::optional<std::string> error = board_.untold_error(false)) raise(*error);
    if (board_.is_idle() && board_.peers.have_all_finished() && board_.mailbox.has_sent_all()) break;
    settings_.check_interrupt();
    drive();
  }
  // A rank may yet fail over a call that nobody joined, and needs this one's answer then.
  board_.peers.announce({.kind = Notice::Kind::Settled});
  while (!board_.peers.have_all_settled() || !board_.mailbox.has_sent_all()) drive();
  is_stopping_ = true;
  lock.unlock();
  alarm_.notify_one();
  background_.join();
  board_.mailbox.close();
  mpi().finalize();
}

Verdict MpiCommunicator::fail(int status, bool waits_for_all) {
  const auto lock = take_over();
  Peers& peers = board_.peers;
  if (!breakdown_) advance();
  peers.announce_failure(status);
  const Clock::time_point deadline = Clock::now() + kAnswerTime;
  const auto is_decided = [&] { return peers.have_all_answered() && (!waits_for_all || peers.have_all_failed_with(status)); };
  while (!is_decided() && Clock::now() < deadline) drive();
  // Until the launcher or `advance` ends this process.
  while (!peers.is_spokesman()) drive();
  is_stopping_ = true;
  return peers.have_all_failed_with(status) ? Verdict::Unanimous : Verdict::Speak;
}

std::unique_lock<std::mutex> MpiCommunicator::take_over() {
  is_wanted_ = true;
  std::unique_lock lock(mutex_);
  is_wanted_ = false;
  return lock;
}

bool MpiCommunicator::advance() {
  const bool happened = !breakdown_ && board_.advance();
  const Clock::time_point now = Clock::now();
  if (happened) last_event_ = now;
  const std::optional<Peers::Failure>& failure = board_.peers.first_failure();
  if (failure && now > failure->heard_at + kLastMoments) std::_Exit(failure->status);
  return happened;
}

// One turn of a wait. The rank that is awaited may need this core, so a quiet wait sleeps, for a small share of its length.
void MpiCommunicator::drive() {
  if (advance()) return;
  const Clock::duration quiet = Clock::now() - last_event_;
  if (quiet < (board_.is_moving_data() ? 5ms : 200us)) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::min<Clock::duration>(quiet / 64, 1ms));
  }
}

void MpiCommunicator::drive_in_background() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (advance() && !is_wanted_) continue;
    is_dozing_ = board_.is_idle() && Clock::now() > last_event_ + kDoze;
    alarm_.wait_for(lock, is_dozing_ ? kDoze : (board_.is_moving_data() ? kDataNap : kCallNap));
  }
}

void MpiCommunicator::wait_until_over(Ticket& ticket) {
  const Clock::time_point since = Clock::now();
  bool is_announced = false;
  const auto take_back = [&] {
    if (is_announced && !breakdown_) board_.peers.announce({.kind = Notice::Kind::Resumed});
  };
  try {
    while (!ticket.is_over) {
      if (breakdown_) raise(*breakdown_);
      drive();
      settings_.check_interrupt();
      check_data_moves(ticket);
      check_patience(ticket, since, is_announced);
    }
  } catch (...) {
    take_back();
    throw;
  }
  take_back();
}

void MpiCommunicator::check_patience(Ticket& ticket, Clock::time_point since, bool& is_announced) {
  const Seconds waited = Clock::now() - since;
  const Seconds timeout(settings_.timeout_seconds);
  if (ticket.is_over || ticket.payload || waited < std::min(kLongWait, timeout / 2)) return;
  const std::vector<int> absent = board_.absent_ranks(ticket);
  if (!std::exchange(is_announced, true)) {
    board_.peers.announce({.kind = Notice::Kind::Blocked, .call = ticket.call, .numbers = absent});
  }
  const int rank = ticket.call.rank;
  if (const std::optional<int> other = board_.find_deadlock(ticket)) {
    raise(fmt::format("rank {0} and rank {2} wait for each other in different calls\n  rank {0}: {1}\n  rank {2}: {3}", rank,
                      to_string(ticket.call), *other, to_string(*board_.peers.blocking_call(*other))));
  }
  if (waited < timeout) return;
  raise(fmt::format("timed out after {:g} s (see --timeout): {} did not join rank {} in {}{}", timeout.count(),
                    name_ranks(absent), rank, to_string(ticket.call), board_.peers.explain_absence(absent[0])));
}

void MpiCommunicator::check_data_moves(const Ticket& ticket) {
  if (!ticket.payload || Clock::now() - last_event_ < Seconds(settings_.timeout_seconds)) return;
  breakdown_ = fmt::format("timed out after {:g} s (see --timeout): rank {} stopped in the middle of rank {}'s {}",
                           settings_.timeout_seconds, ticket.payload->awaited_rank(), ticket.call.rank, to_string(ticket.call));
}

void MpiCommunicator::raise(const std::string& message) {
  board_.excuse_open_tickets();
  throw DistError(message);
}

const std::string& MpiCommunicator::place_of(int64_t source) {
  const auto [entry, is_new] = places_.try_emplace(source);
  if (is_new) entry->second = settings_.describe_source(source);
  return entry->second;
}

}  // namespace weft::runtime
