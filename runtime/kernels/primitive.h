// The few operations that every tensor op is made of. Eager ops run them one by one, and graphs are lists of them.
// Operands are strided views that the caller has already checked, broadcast and converted.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/collectives/exchange.h"
#include "runtime/core/view.h"

namespace weft::runtime {

enum class Primitive : uint8_t {
  // () -> out. Leaves it uninitialized.
  Empty,
  // () -> out[n], int64: 0 to n - 1.
  Iota,
  // (operands of `function`) -> out, all of one shape.
  Pointwise,
  // (x) -> out, of the same rank, with size 1 along each dimension in `dimensions`.
  Reduce,
  // (values) -> target, of the same shape and dtype. Stores into a view of existing memory.
  Write,
  // (source[n1..nk, shape], index1[shape] .. indexk[shape]) -> out[shape]: out[i] = source[index1[i], .., indexk[i], i].
  // Indices are int64, and in range.
  Gather,
  // (values[shape], index1[shape] .. indexk[shape]) -> target[n1..nk, shape]: target[index1[i], .., indexk[i], i] = values[i],
  // or += with `accumulate`. Stores into existing memory. Where positions collide, the result is that of row-major order.
  Scatter,
  // (index, size[]) -> out, int64, of index's shape: each index, plus `size` if it is negative and `wrap` is set.
  // `index` has any integer dtype. Throws CheckFailure where a result is not in [0, size).
  CheckIndex,
  // (condition) -> nothing. Throws CheckFailure unless every element is true.
  Check,
  // (mask[n]) -> out[count], int64: the positions of the true elements, in order. `count` is their number.
  Nonzero,
  // (x[..., n]) -> out[..., n]: the running `reduction` (Sum, Product, Max or Min) along the last dimension.
  Scan,
  // (x[..., n]) -> out[..., k], int64: the first k positions of a stable sort along the last dimension. NaN is largest.
  Sort,
  // (a[batch.., m, k], b[batch.., k, n], optional addend[batch.., m, n]) -> out[batch.., m, n], all of one dtype, not bool.
  Matmul,
  // (x[m, k], w[groups, k, n], ends[groups], int32) -> out[m, n]: rows from ends[g - 1] to ends[g] times w[g].
  // Rows past the last end are zero. `ends` never falls, and lies in [0, m].
  GroupedMatmul,
  // (x[m, k], y[m, n], ends[groups], int32) -> out[groups, k, n]: each group's rows of x, transposed, times its rows of y.
  GroupedOuter,
  // (q[b, h, l, d], k[b, g, s, d], v[b, g, s, e], scale[], optional bias[b, h, l, s]) -> (out[b, h, l, e], lse[b, h, l]).
  // g divides h, and head i reads key head i / (h / g). With `causal`, query i sees keys 0 to i. q, k, v, bias and out share
  // one dtype of at most 32 bits; scale and lse are float32. A row that sees nothing gives zeros.
  Attention,
  // (gradient of out, q, k, v, out, lse, scale[], optional bias) -> (gradients of q, k and v).
  AttentionBackward,
  // (x, numbers) -> out, as `exchange` says. Other ranks depend on it, so it is never dropped, merged, repeated or moved past
  // another. A Communicator runs it, not `run_primitive`.
  Collective,
  // (x) -> out, dense, of the same shape and dtype, on another device. Only here do tensors on different devices meet.
  Transfer,
};

// Which dtypes a pointwise function takes.
enum class Domain : uint8_t { Any, Number, Float, IntegerOrBool, Integer, Special };

// Operands and result share one dtype, except as noted. Arithmetic on 16-bit floats is done in float32 and rounded once, and
// there an operand may itself be float32. Integers wrap around. No input traps: an integer divided by zero gives zero.
//   Copy: converts between any two dtypes, uint16 included. Floats round to even, and go to integers through int64, truncated.
//   Add, Multiply: on bools, "or" and "and".  Not: on bools, logical.  Round: to even.  Sign: zero for NaN.
//   FloorDivide, Remainder: Python's.  TruncateDivide, Fmod: C's.  Power: an integer to a negative power is truncated.
//   Maximum, Minimum: NaN wins.  ShiftLeft, ShiftRight: a count outside the width shifts every bit out.
//   Equal, NotEqual, Less, LessEqual: the result is bool.  Where: the first operand is bool.
//   Random*: (index, seed, stream), all int64. They draw the Philox4x32-10 block w0..w3 whose counter is (index, stream) and
//   whose key is seed, low words first. RandomBits is the int64 w0 + w1 * 2^32. RandomUniform is (w0 >> 8) / 2^24 in float32, and
//   (bits >> 11) / 2^53 in float64. RandomNormal is sqrt(-2 log(1 - u)) * cos(2 pi v), with u made so from w0 and w1, and v from
//   w2 and w3.
// clang-format off
#define WEFT_POINTWISE_FUNCTIONS(X)                                                                                    \
  X(Copy, "copy", 1, Special) X(Negate, "neg", 1, Number) X(Absolute, "abs", 1, Number) X(Sign, "sign", 1, Number)     \
  X(Not, "bitwise_not", 1, IntegerOrBool) X(Sqrt, "sqrt", 1, Float) X(Rsqrt, "rsqrt", 1, Float)                        \
  X(Exp, "exp", 1, Float) X(Exp2, "exp2", 1, Float) X(Expm1, "expm1", 1, Float) X(Log, "log", 1, Float)                \
  X(Log2, "log2", 1, Float) X(Log1p, "log1p", 1, Float) X(Sin, "sin", 1, Float) X(Cos, "cos", 1, Float)                \
  X(Tanh, "tanh", 1, Float) X(Erf, "erf", 1, Float) X(Sigmoid, "sigmoid", 1, Float) X(Floor, "floor", 1, Float)        \
  X(Ceil, "ceil", 1, Float) X(Round, "round", 1, Float) X(Truncate, "trunc", 1, Float)                                 \
  X(Add, "add", 2, Any) X(Subtract, "sub", 2, Number) X(Multiply, "mul", 2, Any) X(Divide, "div", 2, Float)            \
  X(FloorDivide, "floor_divide", 2, Number) X(TruncateDivide, "trunc_divide", 2, Number)                               \
  X(Remainder, "remainder", 2, Number) X(Fmod, "fmod", 2, Number) X(Power, "pow", 2, Number)                           \
  X(Maximum, "maximum", 2, Any) X(Minimum, "minimum", 2, Any) X(And, "bitwise_and", 2, IntegerOrBool)                  \
  X(Or, "bitwise_or", 2, IntegerOrBool) X(Xor, "bitwise_xor", 2, IntegerOrBool)                                        \
  X(ShiftLeft, "bitwise_left_shift", 2, Integer) X(ShiftRight, "bitwise_right_shift", 2, Integer)                      \
  X(Equal, "eq", 2, Any) X(NotEqual, "ne", 2, Any) X(Less, "lt", 2, Any) X(LessEqual, "le", 2, Any)                    \
  X(Where, "where", 3, Special) X(RandomBits, "random_bits", 3, Special)                                               \
  X(RandomUniform, "random_uniform", 3, Special) X(RandomNormal, "random_normal", 3, Special)
// clang-format on

enum class Function : uint8_t {
#define WEFT_ENUMERATE(name, text, arity, domain) name,
  WEFT_POINTWISE_FUNCTIONS(WEFT_ENUMERATE)
#undef WEFT_ENUMERATE
};

struct FunctionTraits {
  std::string_view name;
  int arity;
  Domain domain;
};

inline constexpr std::array kFunctions{
#define WEFT_DESCRIBE(name, text, arity, domain) FunctionTraits{text, arity, Domain::domain},
    WEFT_POINTWISE_FUNCTIONS(WEFT_DESCRIBE)
#undef WEFT_DESCRIBE
};

constexpr const FunctionTraits& traits_of(Function function) { return kFunctions[static_cast<size_t>(function)]; }
constexpr bool is_comparison(Function function) { return function >= Function::Equal && function <= Function::LessEqual; }

// The result has the operand's dtype, and is the identity where there are no elements. A float sum is accumulated in at least
// float32 and in blocks, so that a long one does not stall, and in an order that does not depend on the thread count. NaN wins
// Max and Min. ArgMax and ArgMin give the first best position (NaN being best), as int64, row-major over the reduced dimensions.
enum class Reduction : uint8_t { Sum, Product, Max, Min, ArgMax, ArgMin };

// A primitive with its settings.
struct Operation {
  Primitive primitive = Primitive::Empty;
  Function function = Function::Copy;    // Pointwise
  Reduction reduction = Reduction::Sum;  // Reduce, Scan
  uint32_t dimensions = 0;               // Reduce: bit i stands for dimension i
  bool accumulate = false;               // Scatter
  bool wrap = false;                     // CheckIndex
  bool descending = false;               // Sort
  bool causal = false;                   // Attention, AttentionBackward
  bool allows_tf32 = false;              // Matmul, GroupedMatmul, GroupedOuter: a GPU may round float32 factors to TF32
  Exchange exchange = {};                // Collective

  bool operator==(const Operation&) const = default;
};

// As `weft.stats` lists it: "add", "sum", "matmul", "grouped_mm".
std::string_view name_of(const Operation& operation);

constexpr bool is_check(const Operation& operation) {
  return operation.primitive == Primitive::Check || operation.primitive == Primitive::CheckIndex;
}

// Data failed a check. The op that asked for the check words the error.
struct CheckFailure {
  int64_t index = 0;  // for CheckIndex, the first one that is out of range
};

// Runs a precompiled CPU kernel, or enqueues one on the views' GPU.
// Any size may be zero. An output has no two elements at one address (but for a Scatter's), and
// either overlaps no input or, for Pointwise, Write and a Matmul's addend, is exactly that input.
void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs);

}  // namespace weft::runtime
