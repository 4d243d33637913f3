#include "frontend/prompt/prompt.h"

#include <unistd.h>

#include "frontend/command/process.h"
#include "frontend/command/script.h"
#include "frontend/prompt/line_editor.h"
#include "frontend/prompt/ranks/rank_evaluator.h"
#include "frontend/prompt/ranks/serve.h"
#include "lang/vm/modules.h"
#include "stdlib/embedded.h"

namespace weft::prompt {
namespace {

std::unique_ptr<Input> open_input(Evaluator& evaluator, int ranks) {
  if (isatty(STDIN_FILENO) == 0) return std::make_unique<Input>();
  const std::string banner = fmt::format("Weft {}{}. Use help(x) for help, and exit() or Ctrl-D to leave.\n", WEFT_VERSION,
                                         ranks > 1 ? fmt::format(" on {} ranks", ranks) : "");
  return open_line_editor(banner, [&](const std::string& before_cursor) { return evaluator.complete(before_cursor); });
}

int converse(Evaluator& evaluator, int ranks) {
  const std::unique_ptr<Input> input = open_input(evaluator, ranks);
  StatementReader reader(*input);
  for (int number = 1;;) {
    std::optional<std::string> text;
    Outcome outcome;
    if (const auto error = attempt([&] { text = reader.read(); })) {
      outcome = show_error(error, takes_color(STDERR_FILENO));
      // The input itself cannot be read.
      if (outcome.kind != Outcome::Kind::Interrupted) return kUncaughtError;
    } else if (text) {
      outcome = evaluator.run({fmt::format("<input-{}>", number++), std::move(*text)});
    } else {
      return 0;
    }
    if (outcome.kind == Outcome::Kind::Exit) return outcome.exit_status;
    if (outcome.kind == Outcome::Kind::Interrupted) reader.forget_typed_ahead();
  }
}

}  // namespace

int run_here(const CommandLine& command_line, bool is_launched) {
  int status = 0;
  const int ending = run_program(command_line, {}, [&] {
    if (is_launched) return serve_prompt();
    LocalEvaluator evaluator(takes_color(STDERR_FILENO));
    status = converse(evaluator, 1);
  });
  return status != 0 ? status : ending;
}

int run_over_ranks(int count, const std::vector<std::string>& words) {
  try {
    RankEvaluator evaluator(count, words);
    prepare_process();
    // For reading lines and finding syntax errors. It runs no statement.
    lang::start_language(standard_library());
    const int status = evaluator.wait_until_ready() ? converse(evaluator, count) : 0;
    const int ending = evaluator.finish();
    return status != 0 ? status : ending;
  } catch (const std::system_error& error) {
    fmt::print(stderr, "weft: cannot run the ranks: {}\n", error.what());
    return kUncaughtError;
  }
}

}  // namespace weft::prompt
