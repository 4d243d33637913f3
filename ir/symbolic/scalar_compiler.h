// Turns symbolic scalars into scalar code.
#pragma once

#include <map>
#include <unordered_map>

#include "ir/symbolic/scalar.h"

namespace weft::ir {

// Code from successive calls must run in that order, since each reuses what the earlier ones computed.
class ScalarCompiler {
 public:
  // The slot that the caller will fill with this symbol's value.
  uint32_t declare(const Expression* symbol);
  // Appends to `code` whatever is still needed to compute `scalar`, and returns its slot.
  uint32_t compile(const Scalar& scalar, runtime::ScalarCode& code);

  // What the slots hold before any code runs: the constants are in place.
  const std::vector<runtime::ScalarSlot>& initial_slots() const { return initial_slots_; }

 private:
  uint32_t new_slot(runtime::ScalarSlot initial = {});
  uint32_t emit(runtime::ScalarOp op, std::span<const uint32_t> operands, runtime::ScalarCode& code);
  uint32_t compile_polynomial(const Expression& polynomial, runtime::ScalarCode& code);

  std::vector<runtime::ScalarSlot> initial_slots_;
  std::unordered_map<const Expression*, uint32_t> slots_;
  std::map<int64_t, uint32_t> constants_;
};

}  // namespace weft::ir
