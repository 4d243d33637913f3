#include "frontend/command/script.h"

#include <cstdio>

#include "frontend/binding/library.h"
#include "frontend/command/devices.h"
#include "frontend/command/ranks.h"
#include "frontend/ops/collectives/bindings.h"
#include "frontend/tracing/cache.h"
#include "lang/builtins/install.h"
#include "lang/values/protocols.h"
#include "lang/vm/traceback.h"
#include "runtime/collectives/job.h"
#include "stdlib/embedded.h"

namespace weft {
namespace {

// The first status that is not zero stands, and every error is told.
struct Ending {
  int status = 0;
  std::string text;

  void note(const lang::Ref<lang::Exception>& error) {
    const int next = error ? judge_error(error, text) : 0;
    if (status == 0) status = next;
  }
};

void start_interpreter(const CommandLine& command_line) {
  frontend::compile_settings = {.eager = command_line.options.eager, .options = {.verify = command_line.options.verify}};
  lang::start_language(standard_library());
  share_standard_output();
  frontend::register_tensor_library();
  frontend::register_collectives();
  prepare_devices(command_line.options);
  lang::set_program_arguments(command_line.script);
}

}  // namespace

lang::Ref<lang::Exception> attempt(const std::function<void()>& action) {
  try {
    action();
    return nullptr;
  } catch (const lang::Raised& raised) {
    return raised.exception;
  } catch (const std::exception& error) {
    return lang::translate_exception(error);
  }
}

int judge_error(const lang::Ref<lang::Exception>& error, std::string& text) {
  const lang::Raised raised{error};
  int status = raised.is(lang::Error::KeyboardInterrupt) ? kInterrupted : kUncaughtError;
  attempt([&] {
    if (raised.is(lang::Error::SystemExit)) {
      const lang::Value code = lang::get_attribute(error, "code");
      if (code.is_none() || code.is_int() || code.is_bool()) {
        status = static_cast<uint8_t>(code.as_int());
      } else {
        text += lang::str(code) + "\n";
      }
    } else if (!raised.is(lang::Error::BrokenPipeError)) {  // The reader has gone, as in `weft FILE | head`.
      text += lang::format_traceback(*error);
    }
  });
  return status;
}

int run_program(const CommandLine& command_line, const ScriptHooks& hooks, const std::function<void()>& program) {
  size_t hooks_begun = 0;
  const auto failure = attempt([&] {
    start_interpreter(command_line);
    for (; hooks_begun < hooks.size(); ++hooks_begun) hooks[hooks_begun]->before_script();
    program();
  });
  Ending ending;
  ending.note(failure);
  // What the script printed comes before its traceback.
  ending.note(attempt(lang::flush_open_files));
  const std::span begun(hooks.data(), hooks_begun);
  for (const auto& hook : begun) {
    ending.note(attempt([&] { hook->after_script(ending.status); }));
    ending.note(attempt(lang::flush_open_files));
  }
  if (ending.status == 0) ending.note(attempt(runtime::finish_job));
  if (ending.status != 0) report_failure(ending.status, std::exchange(ending.text, ""));
  for (const auto& hook : begun) ending.note(attempt([&] { ending.status = hook->after_job(ending.status); }));
  std::fwrite(ending.text.data(), 1, ending.text.size(), stderr);
  return ending.status;
}

}  // namespace weft
