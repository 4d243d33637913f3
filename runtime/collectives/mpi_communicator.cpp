#include "runtime/collectives/mpi_communicator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/collectives/groups.h"
#include "runtime/collectives/parts.h"

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;

// A wait this long is announced, so that the ranks can find deadlocks and say who holds up whom.
constexpr std::chrono::duration<double> kLongWait = 1s;
// After a failure: how long the other ranks get to print or to clean up, how long their answers may take, and how long they
// live on where no launcher ends them.
constexpr auto kGraceAfterError = 250ms;
constexpr auto kGraceAfterExit = 5s;
constexpr auto kAnswerTime = 2s;
constexpr auto kLastMoments = 7s;

// The background thread's sleeps: while data moves or a GPU's call is open, while other calls are open or were a moment ago, and
// otherwise.
constexpr auto kDataNap = 50us;
constexpr auto kCallNap = 400us;
constexpr auto kDoze = 20ms;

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
    : reports(placement.rank, placement.size),
      settings_(std::move(settings)),
      board_(placement.rank, placement.size),
      background_([this] { drive_in_background(); }) {}

std::unique_ptr<Transfer> MpiCommunicator::start(const Exchange& exchange, std::span<const View> inputs, const View& output,
                                                 int64_t source) {
  return std::make_unique<MpiTransfer>(*this,
                                       open(describe(exchange, inputs, output, source), bytes_of(inputs[0]), bytes_of(output)));
}

Call MpiCommunicator::describe(const Exchange& exchange, std::span<const View> inputs, const View& output, int64_t source) {
  Call call = describe_call(exchange, inputs, output);
  call.place = place_of(source);
  return call;
}

std::shared_ptr<Ticket> MpiCommunicator::open(Call call, std::span<const std::byte> input, std::span<std::byte> output,
                                              std::shared_ptr<Shipment> shipment) {
  const auto lock = take_over();
  if (breakdown_) throw DistError(*breakdown_);
  if (shipment != nullptr) courier_ = &courier();
  std::shared_ptr<Ticket> ticket = board_.open(std::move(call), input, output, std::move(shipment));
  last_event_ = Clock::now();
  // Ranks that are here already get this one's data at once. Earlier data is left to the background thread.
  if (!board_.is_moving_data()) advance();
  if (std::exchange(is_dozing_, false)) alarm_.notify_one();
  return ticket;
}

bool MpiCommunicator::while_unmatched(const Ticket& ticket, absl::FunctionRef<void()> change) {
  const auto lock = take_over();
  if (ticket.is_matched()) return false;
  change();
  return true;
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
  if (ticket.is_over || breakdown_ || ticket.has_own_memory) return;
  if (!ticket.is_matched() && ticket.shipment == nullptr) return ticket.take_own_memory();
  // Every rank has made its call, so this waits for none of their scripts, unless a GPU had no room for a copy.
  while (!ticket.is_over && !breakdown_) {
    drive();
    check_data_moves(ticket);
  }
}

// Notices keep their order, so once all ranks have paused, each has heard every call of the statement.
std::optional<std::string> MpiCommunicator::pause() {
  const auto lock = take_over();
  if (!breakdown_) board_.peers.announce({.kind = Notice::Kind::Paused});
  drive_until([&] { return board_.peers.have_all_paused() && !board_.is_moving_data(); });
  std::optional<std::string> error = board_.untold_error(false);
  board_.fall_into_step();
  return error;
}

void MpiCommunicator::set_resting(bool is_resting) {
  const auto lock = take_over();
  is_resting_ = is_resting;
  last_event_ = Clock::now();
  if (!is_resting) alarm_.notify_one();
}

void MpiCommunicator::drain() {
  const auto lock = take_over();
  wait_for_open_tickets();
  drive_until([&] { return board_.mailbox.has_sent_all(); });
}

void MpiCommunicator::wait_for_open_tickets() {
  while (const std::shared_ptr<Ticket> ticket = board_.untold_error(false) ? nullptr : board_.find_open_ticket()) {
    wait_until_over(*ticket);
  }
  if (const std::optional<std::string> error = board_.untold_error(false)) raise(*error);
}

void MpiCommunicator::finish() {
  std::unique_lock lock = take_over();
  if (breakdown_) throw DistError(*breakdown_);
  board_.peers.announce({.kind = Notice::Kind::Finished});
  wait_for_open_tickets();
  // No timeout: the others may have long work of their own left.
  drive_until([&] {
    settings_.check_interrupt();
    return board_.is_idle() && board_.peers.have_all_finished() && (courier_ == nullptr || courier_->is_idle());
  });
  if (find_group(0).place == 0) reports.gather([this] { drive(); }, Clock::time_point::max());
  // A rank may yet fail over a call that nobody joined, and needs this one's answer then.
  board_.peers.announce({.kind = Notice::Kind::Settled});
  drive_until([&] { return board_.peers.have_all_settled() && board_.mailbox.has_sent_all(); });
  if (courier_ != nullptr) courier_->close();
  is_stopping_ = true;
  lock.unlock();
  alarm_.notify_one();
  background_.join();
  board_.mailbox.close();
  reports.close();
}

Verdict MpiCommunicator::fail(int status, bool is_orderly) {
  const auto lock = take_over();
  Peers& peers = board_.peers;
  breakdown_.reset();
  is_aborted_ = true;  // nothing more may stop MPI
  advance();
  peers.announce_failure(status);
  const Clock::time_point since = Clock::now();
  while (!peers.have_all_stopped() && Clock::now() < since + (is_orderly ? kGraceAfterExit : kGraceAfterError)) drive();
  while (!peers.have_all_answered() && Clock::now() < since + kAnswerTime) drive();
  if (courier_ != nullptr) courier_->abort("the job has failed");
  // Until the launcher or `advance` ends this process.
  while (!peers.is_spokesman()) drive();
  if (courier_ != nullptr) courier_->close();
  reports.gather([this] { drive(); }, std::min(Clock::now() + kAnswerTime, peers.first_failure()->heard_at + kLastMoments - 1s));
  is_stopping_ = true;
  if (background_.joinable()) background_.detach();
  return peers.have_all_failed_with(status) ? Verdict::Unanimous : Verdict::Speak;
}

std::unique_lock<std::mutex> MpiCommunicator::take_over() {
  is_wanted_ = true;
  std::unique_lock lock(mutex_);
  is_wanted_ = false;
  return lock;
}

bool MpiCommunicator::advance() {
  const bool has_heard = !breakdown_ && board_.read_notices();
  const bool happened = (!breakdown_ && board_.move_data()) || has_heard;
  if (!is_aborted_) watch_courier();
  const Clock::time_point now = Clock::now();
  if (happened) last_event_ = now;
  const std::optional<Peers::Failure>& failure = board_.peers.first_failure();
  if (failure && now > failure->heard_at + kLastMoments) std::_Exit(failure->status);
  return happened;
}

// The script's thread may be blocked in the driver, behind a kernel that never ends. NCCL wants all ranks to abort together.
void MpiCommunicator::watch_courier() {
  std::optional<std::string> reason = board_.peers.abort_reason();
  if (!reason && courier_ != nullptr) {
    if (const std::optional<Call> call = courier_->find_overdue(Seconds(settings_.timeout_seconds))) {
      courier_->abort(
          fmt::format("{}: the GPU of rank {} did not complete {}", describe_timeout(), call->rank, to_string(*call)));
    }
    reason = courier_->failure();
    if (reason && !breakdown_) board_.peers.announce({.kind = Notice::Kind::Aborted, .text = *reason});
  }
  if (!reason) return;
  is_aborted_ = true;
  // Also before its first call on a GPU, so that what a rank sees does not depend on timing.
  courier().abort(*reason);
  if (!breakdown_) breakdown_ = reason;
}

// One turn of a wait. The rank that is awaited may need this core, so a quiet wait sleeps, for a small share of its length.
void MpiCommunicator::drive() {
  reports.answer();
  if (advance()) return;
  const Clock::duration quiet = Clock::now() - last_event_;
  if (quiet < (board_.is_moving_data() ? 5ms : 200us)) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::min<Clock::duration>(quiet / 64, 1ms));
  }
}

void MpiCommunicator::drive_until(absl::FunctionRef<bool()> is_reached) {
  while (!breakdown_ && !is_reached()) drive();
  if (breakdown_) throw DistError(*breakdown_);
}

void MpiCommunicator::drive_in_background() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (is_resting_) {
      alarm_.wait(lock);
      continue;
    }
    if (advance() && !is_wanted_) continue;
    is_dozing_ = board_.is_idle() && Clock::now() > last_event_ + kDoze;
    alarm_.wait_for(lock, is_dozing_ ? kDoze : (board_.is_moving_data() || board_.awaits_calls_on_gpus() ? kDataNap : kCallNap));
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
      const Seconds waited = Clock::now() - since;
      if (ticket.is_over || waited < std::min(kLongWait, Seconds(settings_.timeout_seconds / 2))) continue;
      if (!std::exchange(is_announced, true)) announce_long_wait(ticket);
      check_arrivals(ticket, waited);
      if (ticket.is_matched()) check_data_moves(ticket);
    }
  } catch (...) {
    take_back();
    throw;
  }
  take_back();
}

void MpiCommunicator::announce_long_wait(const Ticket& ticket) {
  board_.peers.announce({.kind = Notice::Kind::Blocked, .call = ticket.call, .numbers = board_.awaited_ranks(ticket)});
}

void MpiCommunicator::check_arrivals(const Ticket& ticket, Seconds waited) {
  if (ticket.is_matched()) return;
  const int rank = ticket.call.rank;
  if (const std::optional<int> other = board_.find_deadlock(ticket)) {
    raise(fmt::format("rank {0} and rank {2} wait for each other in different calls\n  rank {0}: {1}\n  rank {2}: {3}", rank,
                      to_string(ticket.call), *other, to_string(*board_.peers.blocking_call(*other))));
  }
  if (waited.count() < settings_.timeout_seconds) return;
  const std::vector<int> absent = board_.absent_ranks(ticket);
  raise(fmt::format("{}: {} did not join rank {} in {}{}", describe_timeout(), name_ranks(absent), rank, to_string(ticket.call),
                    board_.peers.explain_absence(absent[0])));
}

void MpiCommunicator::check_data_moves(const Ticket& ticket) {
  if (ticket.is_over || breakdown_ || Clock::now() - last_event_ < Seconds(settings_.timeout_seconds)) return;
  const int awaited = board_.awaited_ranks(ticket)[0];
  breakdown_ = fmt::format("{}: rank {} stopped exchanging data with rank {} in {}{}", describe_timeout(), awaited,
                           ticket.call.rank, to_string(ticket.call), board_.peers.explain_absence(awaited));
}

std::string MpiCommunicator::describe_timeout() const {
  return fmt::format("timed out after {:g} s (see --timeout)", settings_.timeout_seconds);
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
