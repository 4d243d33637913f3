#include "frontend/command/hooks.h"

#include "frontend/explain/hook.h"
#include "frontend/export/build.h"

namespace weft {

ScriptHooks make_hooks(const CommandLine& command_line) {
  std::vector<HookMaker> makers;
  // `weft build`
  makers.push_back(frontend::make_build_hook);

  // `weft explain` and `--profile`
  makers.push_back(make_explain_hook);

  ScriptHooks hooks;
  for (const HookMaker make : makers) {
    if (std::unique_ptr<ScriptHook> hook = make(command_line)) hooks.push_back(std::move(hook));
  }
  return hooks;
}

}  // namespace weft
