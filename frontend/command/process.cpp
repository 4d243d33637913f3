#include "frontend/command/process.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "lang/vm/safe_points.h"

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

void handle_signals() {
  // A write to a closed pipe then fails, and becomes BrokenPipeError.
  std::signal(SIGPIPE, SIG_IGN);
  // So does a write past the limit on file sizes, and a save can then clean up after itself.
  std::signal(SIGXFSZ, SIG_IGN);
  // Without SA_RESTART, so that Ctrl-C also ends a read or a sleep. A job started in the background goes on ignoring it.
  struct sigaction action{};
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int) { lang::request_interrupt(); };
  action.sa_flags = 0;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

void prepare_process() {
  enlarge_stack();
  handle_signals();
}

}  // namespace weft
