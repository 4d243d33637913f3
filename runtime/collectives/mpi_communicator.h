// The communicator for CPU tensors, which matches the calls on GPUs too.
// A thread that waits drives the transfers, and at other times a thread of its own does.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/collectives/communicator.h"
#include "runtime/collectives/job.h"
#include "runtime/collectives/reports.h"
#include "runtime/collectives/switchboard.h"

namespace weft::runtime {

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator(const Placement& placement, JobSettings settings);

  std::unique_ptr<Transfer> start(const Exchange& exchange, std::span<const View> inputs, const View& output,
                                  int64_t source) override;

  // The parts of `start`, and of a Transfer.
  Call describe(const Exchange& exchange, std::span<const View> inputs, const View& output, int64_t source);
  std::shared_ptr<Ticket> open(Call call, std::span<const std::byte> input, std::span<std::byte> output,
                               std::shared_ptr<Shipment> shipment = nullptr);
  // Runs `change`, with the other ranks shut out, unless they have all made their calls. Says whether it did.
  bool while_unmatched(const Ticket& ticket, absl::FunctionRef<void()> change);
  void wait(Ticket& ticket);
  void drop(Ticket& ticket);

  // While its own thread rests, only a thread that calls it drives MPI.
  void set_resting(bool is_resting);
  // Waits for every transfer that is open, sends included. Throws DistError.
  void drain();

  // See end_statement, finish_job and fail_job.
  std::optional<std::string> pause();
  void finish();
  Verdict fail(int status, bool is_orderly);

  // Only the script's thread uses it.
  Reports reports;

 private:
  using Clock = Peers::Clock;
  using Seconds = std::chrono::duration<double>;

  std::unique_lock<std::mutex> take_over();
  void wait_for_open_tickets();
  bool advance();
  void watch_courier();
  void drive();
  void drive_until(absl::FunctionRef<bool()> is_reached);
  void drive_in_background();
  void wait_until_over(Ticket& ticket);
  void announce_long_wait(const Ticket& ticket);
  void check_arrivals(const Ticket& ticket, Seconds waited);
  void check_data_moves(const Ticket& ticket);
  std::string describe_timeout() const;
  [[noreturn]] void raise(const std::string& message);
  const std::string& place_of(int64_t source);

  JobSettings settings_;
  std::map<int64_t, std::string> places_;

  // MPI and all that follows belong to the thread that holds this.
  std::mutex mutex_;
  std::atomic<bool> is_wanted_ = false;
  Switchboard board_;
  Clock::time_point last_event_ = Clock::now();
  // Set once data has stalled half-way, or NCCL is aborted. MPI cannot take a message back, so it is driven again only to end the
  // job.
  std::optional<std::string> breakdown_;
  Courier* courier_ = nullptr;  // from the first call on a GPU
  bool is_aborted_ = false;
  bool is_dozing_ = false;
  bool is_resting_ = false;
  bool is_stopping_ = false;
  std::condition_variable alarm_;
  std::thread background_;
};

}  // namespace weft::runtime
