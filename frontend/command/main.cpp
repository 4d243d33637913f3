// The `weft` program: reads the command line, prepares the process, and does the command.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "frontend/command/info.h"
#include "frontend/command/launcher.h"
#include "frontend/command/process.h"
#include "frontend/command/ranks.h"
#include "frontend/command/script.h"
#include "frontend/prompt/prompt.h"
#include "lang/vm/modules.h"
#include "runtime/collectives/job.h"
#include "runtime/cuda/gpu.h"

namespace weft {
namespace {

using Command = CommandLine::Command;

// Zero, or the `errno` that says why not.
int readability(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) return errno;
  return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

// Why the command cannot be done as asked, or nothing.
std::string find_obstacle(const CommandLine& command_line, const ScriptHooks& hooks, bool is_launched) {
  const std::string& path = command_line.script[0];
  if (command_line.command != Command::Repl) {
    if (const int error = readability(path); error != 0) return fmt::format("cannot open '{}': {}", path, std::strerror(error));
  } else if (!is_launched && runtime::launched_size() > 1) {
    return "the prompt cannot run under mpirun or srun: use `weft repl -n N`";
  }
  if (command_line.options.device == "cuda" && runtime::cuda::gpu_count() == 0) {
    return "--device cuda is not available: " + runtime::cuda::describe_absence();
  }
  if (command_line.options.ranks > 0 && !is_launched && runtime::launched_size() > 1) {
    return "-n starts ranks by itself, so leave it out under mpirun or srun";
  }
  for (const auto& hook : hooks) {
    if (std::string obstacle = hook->find_obstacle(); !obstacle.empty()) return obstacle;
  }
  return "";
}

int run(const CommandLine& command_line, const std::vector<std::string>& words, bool is_launched) {
  const ScriptHooks hooks = make_hooks(command_line);
  const std::string obstacle = find_obstacle(command_line, hooks, is_launched);
  const bool is_prompt = command_line.command == Command::Repl;
  if (const int count = command_line.options.ranks; obstacle.empty() && count > 1 && !is_launched) {
    return is_prompt ? prompt::run_over_ranks(count, words) : launch_ranks(count, words);
  }
  prepare_process();
  try {
    become_rank(command_line.options);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "weft: {}\n", error.what());
    return kWrongCall;
  }
  if (!obstacle.empty()) {
    report_failure(kWrongCall, "weft: " + obstacle + "\n");
    return kWrongCall;
  }
  if (is_prompt) return prompt::run_here(command_line, is_launched);
  return run_program(command_line, hooks, [&] { lang::run_main_file(command_line.script[0]); });
}

}  // namespace
}  // namespace weft

int main(int count, char** given) {
  std::vector<std::string> words(given + 1, given + count);
  const bool is_launched = weft::receive_launch(words);
  const weft::CommandLine command_line = weft::parse_command_line(words);
  if (command_line.command == weft::Command::Exit) return command_line.exit_status;
  if (command_line.command != weft::Command::Info) return weft::run(command_line, words, is_launched);
  weft::print_info();
  return 0;
}
