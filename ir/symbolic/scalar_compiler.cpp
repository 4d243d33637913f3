#include "ir/symbolic/scalar_compiler.h"

#include <algorithm>
#include <stdexcept>

#include "ir/symbolic/expression.h"
#include "ir/symbolic/walk.h"

namespace weft::ir {

using runtime::ScalarCode;
using runtime::ScalarOp;

uint32_t ScalarCompiler::new_slot(runtime::ScalarSlot initial) {
  initial_slots_.push_back(initial);
  return static_cast<uint32_t>(initial_slots_.size() - 1);
}

uint32_t ScalarCompiler::declare(const Expression* symbol) {
  const auto found = slots_.find(symbol);
  return found != slots_.end() ? found->second : slots_[symbol] = new_slot();
}

uint32_t ScalarCompiler::emit(ScalarOp op, std::span<const uint32_t> operands, ScalarCode& code) {
  runtime::ScalarInstruction instruction{.op = op, .result = new_slot()};
  std::copy(operands.begin(), operands.end(), instruction.operands);
  code.push_back(instruction);
  return instruction.result;
}

uint32_t ScalarCompiler::compile_polynomial(const Expression& polynomial, ScalarCode& code) {
  std::optional<uint32_t> total;
  for (const Term& term : polynomial.terms) {
    std::optional<uint32_t> product;
    if (term.coefficient != 1 || term.factors.empty()) product = compile(term.coefficient, code);
    for (const Expression* factor : term.factors) {
      const uint32_t slot = compile(Scalar(factor), code);
      product = product ? emit(ScalarOp::Multiply, std::array{*product, slot}, code) : slot;
    }
    total = total ? emit(ScalarOp::Add, std::array{*total, product.value_or(0)}, code) : product;
  }
  return total.value_or(0);
}

uint32_t ScalarCompiler::compile(const Scalar& scalar, ScalarCode& code) {
  if (scalar.is_constant()) {
    const auto found = constants_.find(scalar.slot().integer);
    return found != constants_.end() ? found->second : constants_[scalar.slot().integer] = new_slot(scalar.slot());
  }
  if (const auto found = slots_.find(scalar.expression()); found != slots_.end()) return found->second;
  const auto has_slot = [&](const Expression* part) { return slots_.contains(part); };
  walk_upward(scalar.expression(), has_slot, [&](const Expression* part) {
    if (part->form == Expression::Form::Symbol) throw std::logic_error("the symbol " + part->name + " has no value yet");
    absl::InlinedVector<uint32_t, 3> operands;
    for (const Scalar& operand : part->operands) operands.push_back(compile(operand, code));
    const uint32_t slot = operands.empty() ? compile_polynomial(*part, code) : emit(part->op, operands, code);
    slots_[part] = slot;
  });
  return slots_.at(scalar.expression());
}

}  // namespace weft::ir
