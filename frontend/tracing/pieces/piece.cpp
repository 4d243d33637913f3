#include "frontend/tracing/pieces/piece.h"

#include <algorithm>

namespace weft::frontend {
namespace {

[[noreturn]] void raise_difference(const jit::VerificationFailure& failure) {
  lang::raise(lang::Error::RuntimeError, "--verify: a generated kernel differs from the eager ops at {}: {}",
              lang::describe_place(failure.source), failure.message);
}

LateError explain(const jit::LateFailure& failure, std::span<const LateError> known) {
  if (failure.index) {
    return {failure.source, lang::error_class(lang::Error::IndexError), fmt::format("index {} is out of bounds", *failure.index)};
  }
  const auto found = std::ranges::find(known, failure.source, &LateError::place);
  if (found != known.end()) return *found;
  return {failure.source, lang::error_class(lang::Error::RuntimeError), "a check on a tensor's data failed"};
}

[[noreturn]] void raise_late(const LateError& error) {
  lang::raise_message(error.type.get(),
                      fmt::format("{} at {}. The compiled call had already communicated, so the tensors that it writes are "
                                  "unspecified",
                                  error.cause, lang::describe_place(error.place)));
}

}  // namespace

std::optional<lang::RunOutcome> Piece::run(const Value& owner) {
  if (!graph) return exit.take(gathered, {}, owner);
  absl::InlinedVector<runtime::ScalarSlot, 16> numbers;
  for (const uint32_t slot : scalar_inputs) numbers.push_back(gathered.scalars[slot]);
  absl::InlinedVector<runtime::ScalarSlot, 4> results(scalar_outputs.size());
  absl::InlinedVector<runtime::Memory, 4> outputs(output_count);
  try {
    if (!graph->run({gathered.inputs, numbers, outputs, results})) return std::nullopt;
  } catch (const jit::VerificationFailure& failure) {
    raise_difference(failure);
  } catch (const jit::LateFailure& failure) {
    raise_late(explain(failure, late_errors));
  }
  for (size_t i = 0; i < results.size(); ++i) gathered.scalars[scalar_outputs[i]] = results[i];
  return exit.take(gathered, outputs, owner);
}

}  // namespace weft::frontend
