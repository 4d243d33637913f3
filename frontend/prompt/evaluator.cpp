#include "frontend/prompt/evaluator.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>

#include "frontend/command/script.h"
#include "frontend/prompt/completion.h"
#include "frontend/tensors/modes.h"
#include "lang/builtins/install.h"
#include "lang/vm/interactive.h"
#include "lang/vm/safe_points.h"
#include "lang/vm/traceback.h"

namespace weft::prompt {
namespace {

using frontend::Modes;

// Ctrl-C may land inside the very code that enters or leaves a mode, and would leave it half done.
void restore_modes(std::span<const lang::Value> before) {
  Modes& modes = frontend::modes();
  if (!modes.get(Modes::kDeviceStack).same_bits(before[Modes::kDeviceStack])) {
    modes.set(Modes::kDefaultDevice, before[Modes::kDefaultDevice]);
  }
  for (const Modes::Field field :
       {Modes::kGradEnabled, Modes::kInference, Modes::kAutocastCpu, Modes::kAutocastCuda, Modes::kDeviceStack,
        Modes::kSavedHooks, Modes::kBackwardPass, Modes::kStrict, Modes::kBackwardStrict}) {
    modes.set(field, before[field]);
  }
}

// As in `weft < FILE | head`.
bool has_reader_left() {
  pollfd request{.fd = STDOUT_FILENO};
  return poll(&request, 1, 0) > 0 && (request.revents & POLLERR) != 0;
}

}  // namespace

Outcome show_error(const lang::Ref<lang::Exception>& error, bool is_colored) {
  const lang::Raised raised{error};
  Outcome outcome{raised.is(lang::Error::KeyboardInterrupt) ? Outcome::Kind::Interrupted : Outcome::Kind::Failed};
  std::string text;
  if (raised.is(lang::Error::SystemExit) || (raised.is(lang::Error::BrokenPipeError) && has_reader_left())) {
    outcome = {Outcome::Kind::Exit, judge_error(error, text)};
  } else {
    attempt([&] { text = lang::format_traceback(*error, is_colored); });
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
  return outcome;
}

LocalEvaluator::LocalEvaluator(bool is_colored) : main_(lang::open_main_module()), is_colored_(is_colored) {}

Outcome LocalEvaluator::run(const Statement& statement) {
  const std::span<const lang::Value> fields = frontend::modes().raw_fields();
  const std::vector<lang::Value> modes_before(fields.begin(), fields.end());
  const auto failure = attempt([&] {
    lang::run_typed(lang::SourceFile::add(statement.name, statement.text, false), main_);
    lang::safe_point();
  });
  // What the statement printed comes before its traceback.
  const auto lost_output = attempt(lang::flush_open_files);
  if (!failure && !lost_output) return {};
  const Outcome outcome = show_error(failure ? failure : lost_output, is_colored_);
  if (outcome.kind == Outcome::Kind::Interrupted) restore_modes(modes_before);
  return outcome;
}

std::vector<std::string> LocalEvaluator::complete(const std::string& before_cursor) {
  std::vector<std::string> names;
  attempt([&] { names = find_completions(before_cursor, main_); });
  return names;
}

}  // namespace weft::prompt
