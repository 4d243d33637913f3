#include "frontend/tracing/pieces/piece.h"

namespace weft::frontend {
namespace {

[[noreturn]] void raise_difference(const jit::VerificationFailure& failure) {
  const lang::SourceLocation where = lang::locate(failure.source);
  lang::raise(lang::Error::RuntimeError, "--verify: a generated kernel differs from the eager ops at {}:{}:{}: {}", where.file,
              where.line, where.column, failure.message);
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
  }
  for (size_t i = 0; i < results.size(); ++i) gathered.scalars[scalar_outputs[i]] = results[i];
  return exit.take(gathered, outputs, owner);
}

}  // namespace weft::frontend
