// The operators of the language, shared by the syntax tree, the bytecode and the recorder.
#pragma once

#include <cstdint>

namespace weft::lang {

enum class UnaryOperator : uint8_t { Negate, Plus, Invert, Absolute, Not };

enum class BinaryOperator : uint8_t {
  Add,
  Subtract,
  Multiply,
  MatrixMultiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
};

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

}  // namespace weft::lang
