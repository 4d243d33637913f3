// The life of this process as one rank of a job: joining, finishing and failing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace weft::runtime {

class MpiCommunicator;

struct JobSettings {
  double timeout_seconds = 600;  // the longest wait in a collective
  // "file:line:column" for a packed source.
  std::function<std::string(int64_t source)> describe_source;
  // Called again and again during a wait, which it may end by throwing.
  std::function<void()> check_interrupt;
};

struct Placement {
  int rank = 0;
  int size = 1;
  // Among the ranks on this machine.
  int local_rank = 0;
  int local_size = 1;
  bool has_own_cores = false;  // the launcher has bound this process to its share of them
};

// How many ranks `mpirun` or `srun` says that it started. Nothing for a lone process.
std::optional<int> launched_size();

// Starts MPI where there is more than one rank. Throws std::runtime_error.
Placement join_job(JobSettings settings);

// The two halves of that. `threading` is the level to ask MPI for.
void start_mpi(int threading);
Placement join_started_job(int expected_size, JobSettings settings);
// Null in a world of one.
MpiCommunicator* current_job();

// For the prompt. Returns once all ranks have called it, and leaves them in step: a call that only some of them have made fails.
// None may go on before all have returned. Gives an error that the statement has missed. Throws DistError where this rank can
// no longer communicate.
std::optional<std::string> end_statement();

// Completes what this rank has started, and returns once all ranks have finished. Throws a DistError that the script has missed.
void finish_job();

// What the rank that ends a job has to say.
enum class Verdict : uint8_t {
  Speak,
  Unanimous,  // it speaks for all: every rank gave this status
};

// Ends the job, and returns in only one of the ranks that call it, which shows its error and then exits with `status`.
// An orderly end, by Ctrl-C or `sys.exit`, most often comes to all ranks, so it gives them a few seconds to clean up.
// With one rank it just returns.
Verdict fail_job(int status, bool is_orderly);

// Has the end of the job gather one text from each rank. Either all ranks call this or none. After another rank's failure,
// `write` may be called in the middle of a wait.
void offer_report(std::function<std::string()> write);
// The texts, on rank 0 after `finish_job`, or after `fail_job`, where those of ranks that did not stop in time are missing.
// Empty on other ranks, and in a world of one.
std::vector<std::string> gathered_reports();

// "Open MPI v4.1.4", or why there is none.
std::string describe_mpi();

}  // namespace weft::runtime
