// The instruction set, by subject. To add an instruction, teach its family and list its name in families.cpp.
#pragma once

#include "tests/cuda/doubles/ptx/decoding/statement.h"

namespace weft::ptx {

void decode_instruction(Statement& statement);

void decode_integer_arithmetic(Statement& statement, Type type);
void decode_float_arithmetic(Statement& statement, Type type);
void decode_narrow_arithmetic(Statement& statement, Type type);
void decode_dot_product(Statement& statement);
void decode_move(Statement& statement);
void decode_logic(Statement& statement);
void decode_bit_field(Statement& statement);
void decode_comparison(Statement& statement);
void decode_conversion(Statement& statement);
void decode_load(Statement& statement);
void decode_store(Statement& statement);
void decode_address(Statement& statement);
void decode_atomic(Statement& statement);
void decode_async_copy(Statement& statement);
void decode_barrier(Statement& statement);
void decode_collective(Statement& statement);
void decode_matrix_product(Statement& statement);
void decode_matrix_move(Statement& statement);

// The modifiers of memory ordering and caching, which mean nothing where one warp runs at a time.
void ignore_memory_hints(Statement& statement);
// Emits an instruction that waits for the lanes in `mask`.
void emit_collective(Statement& statement, Handler run, const std::vector<Operand>& destinations, std::vector<Operand> sources,
                     const Term& mask);

}  // namespace weft::ptx
