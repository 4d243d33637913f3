// Straight-line arithmetic on ints and floats: the sizes, learning rates and guards that change between calls.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace weft::runtime {

// A bool is the integer 0 or 1.
union ScalarSlot {
  int64_t integer;
  double real;
};

// Each has Python's meaning, and fails where Python would raise. For RealFunction, see real_functions.h.
// clang-format off
#define WEFT_SCALAR_OPS(X)                                                                                             \
  X(Constant) X(Add) X(Multiply) X(FloorDivide) X(Modulo) X(Power) X(Minimum) X(Maximum) X(And) X(Or) X(Xor)           \
  X(ShiftLeft) X(ShiftRight) X(Equal) X(Less) X(Not) X(Select) X(ToFloat) X(ToInt) X(FloatAdd) X(FloatSubtract)        \
  X(FloatMultiply) X(FloatDivide) X(FloatFloorDivide) X(FloatModulo) X(FloatPower) X(FloatNegate) X(FloatAbsolute)     \
  X(FloatEqual) X(FloatLess) X(FloatLessEqual) X(Floor) X(Ceil) X(Round) X(Sqrt) X(Exp) X(Log) X(Log2) X(Log10)        \
  X(Sin) X(Cos) X(Tanh) X(RealFunction)
// clang-format on

enum class ScalarOp : uint8_t {
#define WEFT_ENUMERATE(name) name,
  WEFT_SCALAR_OPS(WEFT_ENUMERATE)
#undef WEFT_ENUMERATE
};

const char* name_of(ScalarOp op);

struct ScalarInstruction {
  ScalarOp op = ScalarOp::Constant;
  uint32_t result = 0;
  uint32_t operands[3] = {};
};

using ScalarCode = std::vector<ScalarInstruction>;

// False where Python would raise: overflow, division by zero, or an argument outside the function's domain.
[[nodiscard]] bool evaluate(ScalarOp op, ScalarSlot a, ScalarSlot b, ScalarSlot c, ScalarSlot& result);
[[nodiscard]] bool run_scalar_code(std::span<const ScalarInstruction> code, ScalarSlot* slots);

}  // namespace weft::runtime
