// The parts of instructions that are too long or too rare to inline into the loop. Those that take the top of the operands
// return the new top.
#pragma once

#include "lang/values/sequences.h"
#include "lang/vm/stack.h"

namespace weft::lang {

[[noreturn]] void raise_unbound_variable(uint32_t slot);
[[noreturn]] void raise_undefined_name(Str* name);
void wrap_in_cell(Value& slot);

Value* apply_binary(Value* top, const Instruction& instruction);
Value* build_tuple(Value* top, size_t count);
Value* build_list(Value* top, size_t count);
Value* build_string(Value* top, size_t count);
Value* format_field(Value* top, const Instruction& instruction);
Value* build_function(Value* top, const Value& code);
Value* bind_context(Value* top);
Value* unpack(Value* top, size_t count);
Value* unpack_starred(Value* top, size_t count, size_t star);

void extend(const Value& list_or_set, const Value& iterable);
// Keywords may not repeat.
void merge(Dict& target, const Value& mapping, bool as_keywords);
// `mapping` itself, if it is a dict.
Ref<Dict> as_dict(const Value& mapping);

}  // namespace weft::lang
