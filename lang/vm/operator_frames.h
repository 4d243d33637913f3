// Runs a script's operator methods as frames, so that a graph break can suspend them. See prelude.h.
#pragma once

#include "lang/vm/stack.h"

namespace weft::lang {

// Each returns the top of the operands of the frame that is then innermost, or null where no method of a script would run.
Value* start_unary_method(Value* top, const Instruction& instruction);
Value* start_binary_method(Value* top, const Instruction& instruction);

}  // namespace weft::lang
