// What `weft explain`, `weft build` and `--profile` add to the run of a script.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/command/options.h"

namespace weft {

// Each rank has its own. What one throws is shown as the script's own error would be.
class ScriptHook {
 public:
  virtual ~ScriptHook() = default;

  // Why the command cannot be done as asked, or nothing. It is asked before anything starts, and makes a wrong call.
  virtual std::string find_obstacle() { return ""; }
  // The language, the tensor library and the job have started.
  virtual void before_script() {}
  // The script's output is flushed, and the job has not finished. `status` is what the program is about to exit with.
  // Where that is not zero, the other ranks may be anywhere, so this must not wait for them.
  virtual void after_script(int /*status*/) {}
  // The job is over, and any traceback has been shown. After a failure only one rank gets here. Returns the exit status.
  virtual int after_job(int status) { return status; }
};

using ScriptHooks = std::vector<std::unique_ptr<ScriptHook>>;
// Gives null where the command line does not ask for its hook. The command line outlives the hook.
using HookMaker = std::unique_ptr<ScriptHook> (*)(const CommandLine&);

ScriptHooks make_hooks(const CommandLine& command_line);

}  // namespace weft
