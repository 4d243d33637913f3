// `weft explain` and `--profile`: measures the script, and then writes what was asked for.
#pragma once

#include "frontend/command/hooks.h"

namespace weft {

std::unique_ptr<ScriptHook> make_explain_hook(const CommandLine& command_line);

}  // namespace weft
