// `weft build`: collects the script's exports, and writes their library once it has ended.
#pragma once

#include "frontend/command/hooks.h"

namespace weft::frontend {

struct Library;

std::unique_ptr<ScriptHook> make_build_hook(const CommandLine& command_line);

// The native half of stdlib/weft/_libraries.dsl. The second is in loading.cpp.
void define_exporting(const Library& library);
void define_loading(const Library& library);

}  // namespace weft::frontend
