// Parses the command line. CLI11 is slow to compile, so no other file includes it.
#include "frontend/command/options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

namespace weft {
namespace {

using Command = CommandLine::Command;
using Words = std::vector<std::string>;

constexpr int kMostRanksOrThreads = 4096;

CommandLine wrong_call(const std::string& message, const std::string& command) {
  std::fprintf(stderr, "weft: %s\nRun `weft --help` for the commands, or `weft %s --help` for the options.\n", message.c_str(),
               command.c_str());
  return {.exit_status = kWrongCall};
}

class HelpFormatter final : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(24); }

  std::string make_usage(const CLI::App* command, std::string name) const override {
    const std::string& word = command->get_name();
    if (word == "weft") return "Usage: weft [COMMAND] [OPTIONS] [FILE [ARGS]]\n";
    if (word == "info") return "Usage: " + name + "\n";
    return "Usage: " + name + " [OPTIONS]" +
           (word == "repl"    ? ""
            : word == "build" ? " FILE -o libNAME.so [ARGS]"
                              : " FILE [ARGS]") +
           "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_option_text().empty() ? "" : " " + option->get_option_text();
  }
};

void add_path(CLI::App& command, const char* name, const char* placeholder, std::string& path, const char* description) {
  command.add_option(name, path, description)->option_text(placeholder)->check([](const std::string& given) {
    return given.empty() ? "the path is empty" : "";
  });
}

CLI::App& add_running_command(CLI::App& program, const char* name, const char* description, RunOptions& options) {
  CLI::App& command = *program.add_subcommand(name, description);
  command.add_option("-n", options.ranks, "Start N ranks on this machine")
      ->option_text("N")
      ->check(CLI::Range(1, kMostRanksOrThreads));
  command.add_option("--device", options.device, "The default device; each rank takes the GPU of its local rank")
      ->option_text("cpu|cuda")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command.add_option("--threads", options.threads, "Threads for tensor work; by default, the cores divided among local ranks")
      ->option_text("N")
      ->check(CLI::Range(1, kMostRanksOrThreads));
  command.add_flag("--eager", options.eager, "Make weft.compile compile nothing");
  command.add_flag("--verify", options.verify, "Check each generated kernel against the eager ops");
  command.add_option("--timeout", options.timeout_seconds, "The longest wait in a collective; by default 600")
      ->option_text("SECONDS")
      ->check(CLI::PositiveNumber);
  return command;
}

void describe_commands(CLI::App& program, CommandLine& result) {
  program.formatter(std::make_shared<HelpFormatter>());
  program.set_help_flag("-h,--help", "Show this help");
  program.set_version_flag("--version", "weft " WEFT_VERSION, "Show the version");
  CLI::App& run = add_running_command(program, "run", "Run a script", result.options);
  add_running_command(program, "repl", "Open the interactive prompt", result.options);
  CLI::App& explain = add_running_command(
      program, "explain", "Run a script, then report its graphs, breaks, kernels, collectives and time", result.options);
  CLI::App& build = add_running_command(program, "build", "Compile a script's exports into a shared library", result.options);
  program.add_subcommand("info", "Show the version and what Weft found on this machine");
  for (CLI::App* command : {&run, &explain, &build}) {
    add_path(*command, "--profile", "OUT.json", result.options.profile, "Write a Perfetto timeline of kernels and collectives");
  }
  add_path(explain, "--html", "OUT", result.html_path, "Write the report as a page");
  add_path(explain, "--emit", "DIR", result.emit_folder, "Write each graph, and each kernel as LLVM IR and as CUDA C++");
  add_path(build, "-o", "libNAME.so", result.library_path, "The library to write, with NAME.h beside it");
  build.footer("Options may also follow FILE. The script gets the other words, and all that follow a `--`.");
  program.footer(
      "`weft FILE [ARGS]` is short for `weft run FILE [ARGS]`, and `weft` alone for `weft repl`.\n"
      "`weft COMMAND --help` lists a command's options.");
}

// Where the words that follow a command's options begin. They are taken as they were written, since CLI11 gives `--` and
// `[a,b]` meanings of its own.
size_t end_of_options(const CLI::App& command, const Words& words, size_t position) {
  while (position < words.size() && words[position].starts_with('-') && words[position] != "--") {
    const CLI::Option* option = command.get_option_no_throw(words[position++]);
    if (option != nullptr && option->get_items_expected_min() > 0 && position < words.size()) ++position;
  }
  return position;
}

// Null where there is none of this name.
CLI::App* find_command(CLI::App& program, const std::string& name) {
  const auto found = program.get_subcommands([&](CLI::App* command) { return command->get_name() == name; });
  return found.empty() ? nullptr : found[0];
}

// With no command, the options are those of `run` where a file follows them, and else those of the prompt.
void supply_command(CLI::App& program, Words& words) {
  const std::string first = words.empty() ? "" : words[0];
  if (first == "-h" || first == "--help" || first == "--version" || find_command(program, first) != nullptr) return;
  const bool has_file = end_of_options(*find_command(program, "run"), words, 0) < words.size();
  words.insert(words.begin(), has_file ? "run" : "repl");
}

// As a compiler's, the options of `build` may follow the file, up to a `--`. This moves them before it.
void gather_late_options(const CLI::App& build, Words& words) {
  size_t front = end_of_options(build, words, 1);
  size_t position = front + (front < words.size() && words[front] == "--" ? 2 : 1);
  const auto at = [&](size_t index) { return words.begin() + static_cast<ptrdiff_t>(index); };
  while (position < words.size() && words[position] != "--") {
    const std::string word = words[position];
    const std::string name = word.starts_with("--") ? word.substr(0, word.find('=')) : word;
    const CLI::Option* option = name.starts_with('-') ? build.get_option_no_throw(name) : nullptr;
    const size_t length = option != nullptr && option->get_items_expected_min() > 0 && name == word ? 2 : 1;
    if (position + length > words.size()) throw CLI::ArgumentMismatch(word + " needs a value");
    if (option != nullptr) {
      std::rotate(at(front), at(position), at(position + length));
      front += length;
    }
    position += length;
  }
  if (position < words.size()) words.erase(at(position));
}

CommandLine complete(CommandLine result, const std::string& name) {
  if (name == "repl" || name == "info") {
    if (!result.script.empty()) return wrong_call(name + " takes no file, but was given '" + result.script[0] + "'", name);
    result.command = name == "repl" ? Command::Repl : Command::Info;
    result.script = {""};
    return result;
  }
  if (result.script.empty()) return wrong_call(name + " needs the FILE to run", name);
  result.command = name == "run" ? Command::Run : name == "explain" ? Command::Explain : Command::Build;
  const bool lacks_output = result.command == Command::Build && result.library_path.empty();
  return lacks_output ? wrong_call("build needs -o libNAME.so, the library to write", name) : result;
}

}  // namespace

CommandLine parse_command_line(Words given) {
  CommandLine result;
  CLI::App program("Weft: a tensor language with Python's syntax and PyTorch's meaning.", "weft");
  describe_commands(program, result);
  supply_command(program, given);
  const CLI::App* command = find_command(program, given[0]);
  Words::iterator rest;
  try {
    if (given[0] == "build") gather_late_options(*command, given);
    rest = given.begin() + static_cast<ptrdiff_t>(command != nullptr ? end_of_options(*command, given, 1) : 1);
    program.parse(Words(std::make_reverse_iterator(rest), given.rend()));
  } catch (const CLI::Success& request) {
    return {.exit_status = program.exit(request)};
  } catch (const CLI::ParseError& error) {
    return wrong_call(error.what(), command != nullptr ? given[0] : "run");
  }
  if (rest != given.end() && *rest == "--") ++rest;
  result.script.assign(rest, given.end());
  return complete(std::move(result), given[0]);
}

}  // namespace weft
