// The `weft` program: prepares the process, runs a script, and turns the way it ended into an exit status.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "frontend/binding/library.h"
#include "frontend/command/devices.h"
#include "frontend/command/info.h"
#include "frontend/command/launcher.h"
#include "frontend/command/options.h"
#include "frontend/command/ranks.h"
#include "frontend/ops/collectives/bindings.h"
#include "frontend/tracing/cache.h"
#include "lang/builtins/install.h"
#include "lang/values/protocols.h"
#include "lang/vm/safe_points.h"
#include "lang/vm/traceback.h"
#include "runtime/collectives/job.h"
#include "runtime/cuda/gpu.h"
#include "stdlib/embedded.h"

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

// Zero, or the `errno` that says why not.
int readability(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) return errno;
  return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

void print_error(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// Adds what there is to say to `text`, and returns the exit status.
int explain(const lang::Raised& raised, std::string& text) {
  if (raised.is(lang::Error::SystemExit)) {
    const lang::Value code = lang::get_attribute(raised.exception, "code");
    if (code.is_none() || code.is_int() || code.is_bool()) return static_cast<uint8_t>(code.as_int());
    text += lang::str(code) + "\n";
  } else if (!raised.is(lang::Error::BrokenPipeError)) {  // The reader has gone, as in `weft FILE | head`.
    text += lang::format_traceback(*raised.exception);
  }
  return raised.is(lang::Error::KeyboardInterrupt) ? kInterrupted : kUncaughtError;
}

// What `action` raised, or null.
template <class Action>
lang::Ref<lang::Exception> attempt(Action action) {
  try {
    action();
    return nullptr;
  } catch (const lang::Raised& raised) {
    return raised.exception;
  } catch (const std::exception& error) {
    return lang::translate_exception(error);
  }
}

// Why the script cannot be run as asked, or nothing.
std::string find_obstacle(const CommandLine& command_line, bool is_launched) {
  const std::string& path = command_line.script[0];
  if (const int error = readability(path); error != 0) return fmt::format("cannot open '{}': {}", path, std::strerror(error));
  if (command_line.options.device == "cuda" && runtime::cuda::gpu_count() == 0) {
    return "--device cuda is not available: " + runtime::cuda::describe_absence();
  }
  if (command_line.options.ranks > 0 && !is_launched && runtime::launched_size() > 1) {
    return "-n starts ranks by itself, so leave it out under mpirun or srun";
  }
  return "";
}

int run_script(const CommandLine& command_line) {
  frontend::compile_settings = {.eager = command_line.options.eager, .options = {.verify = command_line.options.verify}};
  const auto failure = attempt([&] {
    lang::start_language(standard_library());
    share_standard_output();
    frontend::register_tensor_library();
    frontend::register_collectives();
    prepare_devices(command_line.options);
    lang::set_program_arguments(command_line.script);
    lang::run_main_file(command_line.script[0]);
  });
  // What the script printed comes before its traceback.
  const auto lost_output = attempt(lang::flush_open_files);
  int status = 0;
  std::string text;
  const auto note = [&](const lang::Ref<lang::Exception>& error) {
    int next = kUncaughtError;
    if (error) attempt([&] { next = explain({error}, text); });
    if (error && status == 0) status = next;
  };
  note(failure);
  note(lost_output);
  if (status == 0) note(attempt(runtime::finish_job));
  if (status != 0) report_failure(status, text);
  return status;
}

int run(const CommandLine& command_line, const std::vector<std::string>& words, bool is_launched) {
  const std::string obstacle = find_obstacle(command_line, is_launched);
  if (obstacle.empty() && command_line.options.ranks > 1 && !is_launched) return launch_ranks(command_line.options.ranks, words);
  enlarge_stack();
  handle_signals();
  try {
    become_rank(command_line.options);
  } catch (const std::runtime_error& error) {
    print_error(fmt::format("weft: {}\n", error.what()));
    return kWrongCall;
  }
  if (obstacle.empty()) return run_script(command_line);
  report_failure(kWrongCall, "weft: " + obstacle + "\n");
  return kWrongCall;
}

}  // namespace
}  // namespace weft

int main(int count, char** given) {
  std::vector<std::string> words(given + 1, given + count);
  const bool is_launched = weft::receive_launch(words);
  const weft::CommandLine command_line = weft::parse_command_line(words);
  if (command_line.command == weft::CommandLine::Command::Run) return weft::run(command_line, words, is_launched);
  if (command_line.command == weft::CommandLine::Command::Info) weft::print_info();
  return command_line.exit_status;
}
