// `weft repl`. Each of these returns the exit status.
#pragma once

#include "frontend/command/options.h"

namespace weft::prompt {

// The prompt of a lone process, or one rank's part in the prompt of `run_over_ranks`. After `become_rank`.
int run_here(const CommandLine& command_line, bool is_launched);

// Starts the ranks as `weft WORDS`. This process keeps the terminal, and is not one of them.
int run_over_ranks(int count, const std::vector<std::string>& words);

}  // namespace weft::prompt
