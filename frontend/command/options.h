// The command line, parsed.
#pragma once

#include <string>
#include <vector>

namespace weft {

// Exit statuses, besides those that a script gives to `sys.exit`.
inline constexpr int kUncaughtError = 1;
inline constexpr int kWrongCall = 2;
inline constexpr int kInterrupted = 130;

struct RunOptions {
  std::string device = "cpu";
  // Zero means as many as there are cores.
  int threads = 0;
  // What `-n` asks for, or zero.
  int ranks = 0;
  double timeout_seconds = 600;
  bool eager = false;
  bool verify = false;
  // Where the timeline goes, or empty.
  std::string profile;
};

struct CommandLine {
  enum class Command : uint8_t {
    Run,
    Repl,
    Explain,
    Build,
    Info,
    Exit,  // help, the version or an error has been printed
  };

  Command command = Command::Exit;
  int exit_status = 0;
  RunOptions options;
  // The script's path and then its arguments, as in `sys.argv`. At the prompt, one empty word.
  std::vector<std::string> script;
  // Of `weft explain`. Empty where they were not given.
  std::string html_path;
  std::string emit_folder;
  // Of `weft build`.
  std::string library_path;
};

// `given` leaves out the program's name.
CommandLine parse_command_line(std::vector<std::string> given);

}  // namespace weft
