// Work that must wait until the interpreter is between instructions.
#include "lang/vm/safe_points.h"

#include "lang/vm/generator.h"

namespace weft::lang {
namespace {

std::atomic<bool> is_interrupted = false;

[[noreturn]] void raise_interrupt() { throw Raised{make_exception(error_class(Error::KeyboardInterrupt), {})}; }

}  // namespace

void request_interrupt() {
  is_interrupted = true;
  request_attention();
}

void check_interrupt() {
  if (!is_interrupted || !is_interrupted.exchange(false)) return;
  // Raised inside a trace, it would become a part of the graph.
  if (active_recorder != nullptr) active_recorder->restart_after(raise_interrupt);
  raise_interrupt();
}

void attend_to_generators() {
  needs_attention = false;
  try {
    if (!close_abandoned_generators() || is_interrupted) request_attention();
  } catch (...) {
    request_attention();
    throw;
  }
}

void attend_to_everything() {
  check_interrupt();
  if (Collector::is_due()) Collector::collect();
  if (needs_attention) attend_to_generators();
}

}  // namespace weft::lang
