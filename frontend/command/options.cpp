// Parses the command line. CLI11 is slow to compile, so no other file includes it.
#include "frontend/command/options.h"

#include <CLI/CLI.hpp>
#include <cstdio>

namespace weft {
namespace {

CommandLine wrong_call(const std::string& message) {
  std::fprintf(stderr, "weft: %s\nRun `weft --help` for the commands, or `weft run --help` for the options.\n", message.c_str());
  return {.exit_status = kWrongCall};
}

CommandLine not_built(const std::string& what) { return wrong_call(what + " is not available in this version"); }

}  // namespace

CommandLine parse_command_line(std::vector<std::string> given) {
  const std::string first = given.empty() ? "repl" : given[0];
  if (first == "repl" || first == "explain" || first == "build") return not_built("`weft " + first + "`");
  if (first != "run" && first != "info" && first != "-h" && first != "--help" && first != "--version")
    given.insert(given.begin(), "run");

  CommandLine result;
  std::string profile;
  CLI::App program("Weft: a tensor language with Python's syntax and PyTorch's meaning.", "weft");
  program.set_version_flag("--version", "weft " WEFT_VERSION);
  program.footer("`weft FILE [ARGS]` is short for `weft run FILE [ARGS]`.");
  CLI::App& run = *program.add_subcommand("run", "Run a script")->positionals_at_end();
  run.add_option("--device", result.options.device, "The default device")->check(CLI::IsMember({"cpu", "cuda"}));
  run.add_option("--threads", result.options.threads, "Threads for tensor work; by default, the cores divided among local ranks")
      ->check(CLI::Range(1, 4096));
  run.add_flag("--eager", result.options.eager, "Make weft.compile compile nothing");
  run.add_flag("--verify", result.options.verify, "Check each generated kernel against the eager ops");
  run.add_option("-n", result.options.ranks, "Start this many ranks on this machine")->check(CLI::Range(1, 4096));
  run.add_option("--timeout", result.options.timeout_seconds, "The longest wait in a collective, in seconds; by default 600")
      ->check(CLI::PositiveNumber);
  const CLI::Option* profile_option = run.add_option("--profile", profile)->group("");
  run.add_option("FILE", result.script, "The script, and then its arguments");
  const CLI::App& info = *program.add_subcommand("info", "Show the version and what Weft found on this machine");

  // The script's arguments are taken as they were written, since CLI11 gives `--` and `[a,b]` meanings of its own.
  size_t script = given[0] == "run" ? 1 : given.size();
  while (script < given.size() && given[script].starts_with('-')) {
    const CLI::Option* option = run.get_option_no_throw(given[script++]);
    if (option != nullptr && option->get_items_expected_min() > 0 && script < given.size()) ++script;
  }
  const auto script_start = given.begin() + static_cast<ptrdiff_t>(script);
  try {
    program.parse(std::vector<std::string>(std::make_reverse_iterator(script_start), given.rend()));
  } catch (const CLI::Success& request) {
    return {.exit_status = program.exit(request)};
  } catch (const CLI::ParseError& error) {
    return wrong_call(error.what());
  }
  result.script.assign(script_start, given.end());
  if (profile_option->count() > 0) return not_built("--profile");
  if (!info.parsed() && result.script.empty()) return wrong_call("run needs the FILE to run");
  result.command = info.parsed() ? CommandLine::Command::Info : CommandLine::Command::Run;
  return result;
}

}  // namespace weft
