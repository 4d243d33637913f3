// Python's arithmetic where an operand is known only when the graph runs.
#pragma once

#include <span>
#include <string_view>

#include "lang/values/operators.h"
#include "lang/values/value.h"

namespace weft::frontend {

// These have the meaning of the functions of lang::Recorder.
lang::Value symbolic_unary(lang::UnaryOperator op, const lang::Value& operand);
lang::Value symbolic_binary(lang::BinaryOperator op, const lang::Value& left, const lang::Value& right);
lang::Value symbolic_compare(lang::Comparison op, const lang::Value& left, const lang::Value& right);
lang::Value symbolic_apply(std::string_view function, std::span<const lang::Value> arguments);

}  // namespace weft::frontend
