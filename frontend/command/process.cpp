#include "frontend/command/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

#include "lang/builtins/files/overwriting.h"
#include "lang/vm/safe_points.h"
#include "runtime/core/interrupts.h"
#include "runtime/files/mappings.h"

namespace weft {
namespace {

// A thousand nested calls may each pass through native code. Linux leaves at least 128 MiB for the main stack to grow into.
void enlarge_stack() {
  constexpr rlim_t kWanted = rlim_t{96} << 20;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= kWanted) return;
  limit.rlim_cur = std::min(kWanted, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

// A closed one would be taken by the next file opened, and what is printed would land in that file.
void fill_standard_descriptors() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void explain_bus_errors() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* cause, void*) {
    constexpr std::string_view kText =
        "weft: a mapped file was cut short, or cannot be read. While the tensors of weft.load or weft.from_file are in use, "
        "replace their file by renaming, not by writing over it\n";
    // Several threads may fail at once. The others return and fail again, until the first has spoken and ends the process.
    static constinit std::atomic_flag is_taken;
    if (is_taken.test_and_set()) return;
    if (cause->si_code == BUS_ADRERR) std::ignore = write(STDERR_FILENO, kText.data(), kText.size());
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  sigaction(SIGBUS, &action, nullptr);
}

void handle_signals() {
  explain_bus_errors();
  // A write to a closed pipe then fails, and becomes BrokenPipeError.
  std::signal(SIGPIPE, SIG_IGN);
  // So does a write past the limit on file sizes, and a save can then clean up after itself.
  std::signal(SIGXFSZ, SIG_IGN);
  // Without SA_RESTART, so that Ctrl-C also ends a read or a sleep. A job started in the background goes on ignoring it.
  struct sigaction action{};
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  runtime::raise_pending_interrupt = lang::check_interrupt;
  action.sa_handler = [](int) {
    lang::request_interrupt();
    runtime::was_interrupted = true;
  };
  action.sa_flags = 0;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

void prepare_process() {
  fill_standard_descriptors();
  lang::before_overwriting = runtime::detach_mappings;
  enlarge_stack();
  handle_signals();
}

}  // namespace weft
