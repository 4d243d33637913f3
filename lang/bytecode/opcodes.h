// The instruction set: one table from which the enumeration, stack depths, liveness and dispatch all come.
#pragma once

#include <cstdint>

namespace weft::lang {

// X(name, change in stack depth, role of `operand`, flow). `n` is the operand, and `m` the count.
// Comments show the top of the stack, before -> after. A name is an index into the constants.
// clang-format off
#define WEFT_OPCODES(X)                                                                                                      \
  X(Halt,              0,      Plain,  Stops)    /* leaves the loop; never compiled */                                       \
  X(Pop,               -1,     Plain,  Falls)                                                                                \
  X(Copy,              1,      Plain,  Falls)    /* pushes the n-th from the top, from 1 */                                  \
  X(Swap,              0,      Plain,  Falls)    /* swaps the top with the n-th */                                           \
  X(LoadConstant,      1,      Plain,  Falls)                                                                                \
  X(LoadLocal,         1,      Reads,  Falls)                                                                                \
  X(StoreLocal,        -1,     Writes, Falls)                                                                                \
  X(DeleteLocal,       0,      Reads,  Falls)                                                                                \
  X(ClearLocal,        0,      Writes, Falls)    /* bound or not */                                                          \
  X(MakeCell,          0,      Reads,  Falls)    /* moves the slot's value into a new cell, in the same slot */              \
  X(TakeFreeCell,      0,      Writes, Falls)    /* from place m of the function's closure */                                \
  X(LoadCell,          1,      Reads,  Falls)                                                                                \
  X(StoreCell,         -1,     Reads,  Falls)                                                                                \
  X(DeleteCell,        0,      Reads,  Falls)                                                                                \
  X(LoadGlobal,        1,      Plain,  Falls)                                                                                \
  X(StoreGlobal,       -1,     Plain,  Falls)                                                                                \
  X(DeleteGlobal,      0,      Plain,  Falls)                                                                                \
  X(LoadClassName,     0,      Plain,  Falls)    /* namespace -> its entry, or else the global */                            \
  X(LoadAttribute,     0,      Plain,  Falls)                                                                                \
  X(StoreAttribute,    -2,     Plain,  Falls)    /* value, object -> */                                                      \
  X(DeleteAttribute,   -1,     Plain,  Falls)                                                                                \
  X(LoadItem,          -1,     Plain,  Falls)                                                                                \
  X(StoreItem,         -3,     Plain,  Falls)    /* value, container, key -> */                                              \
  X(DeleteItem,        -2,     Plain,  Falls)                                                                                \
  X(Unary,             0,      Plain,  Falls)    /* variant: UnaryOperator */                                                \
  X(Binary,            -1,     Plain,  Falls)    /* variant: BinaryOperator; m: whether in place */                          \
  X(Add,               -1,     Plain,  Falls)    /* these six are Binary with a fast path */                                 \
  X(Subtract,          -1,     Plain,  Falls)                                                                                \
  X(Multiply,          -1,     Plain,  Falls)                                                                                \
  X(Divide,            -1,     Plain,  Falls)                                                                                \
  X(FloorDivide,       -1,     Plain,  Falls)                                                                                \
  X(Modulo,            -1,     Plain,  Falls)                                                                                \
  X(Compare,           -1,     Plain,  Falls)    /* variant: Comparison */                                                   \
  X(Is,                -1,     Plain,  Falls)    /* variant: whether negated */                                              \
  X(In,                -1,     Plain,  Falls)    /* variant: whether negated */                                              \
  X(BuildTuple,        1 - n,  Plain,  Falls)                                                                                \
  X(BuildList,         1 - n,  Plain,  Falls)                                                                                \
  X(BuildSet,          1,      Plain,  Falls)                                                                                \
  X(BuildDict,         1,      Plain,  Falls)                                                                                \
  X(BuildSlice,        -2,     Plain,  Falls)                                                                                \
  X(BuildString,       1 - n,  Plain,  Falls)                                                                                \
  X(FormatField,       -n,     Plain,  Falls)    /* value, n specifications -> part; variant: conversion */                  \
  X(AddToList,         -1,     Plain,  Falls)    /* these find their container n-th from the top, once they have popped */   \
  X(AddToSet,          -1,     Plain,  Falls)                                                                                \
  X(AddToDict,         -2,     Plain,  Falls)                                                                                \
  X(Extend,            -1,     Plain,  Falls)    /* list or set, iterable -> the first */                                    \
  X(Merge,             -1,     Plain,  Falls)    /* dict, mapping -> dict; variant: whether they are a call's keywords */    \
  X(ListToTuple,       0,      Plain,  Falls)                                                                                \
  X(Unpack,            n - 1,  Plain,  Falls)    /* iterable -> n items, the first on top */                                 \
  X(UnpackStarred,     n - 1,  Plain,  Falls)    /* the same, where item m is a list of the surplus */                       \
  X(Jump,              0,      Target, Stops)                                                                                \
  X(Loop,              0,      Target, Stops)    /* a jump backward, which is a safe point */                                \
  X(JumpIfTrue,        -1,     Target, Falls)                                                                                \
  X(JumpIfFalse,       -1,     Target, Falls)                                                                                \
  X(CompareAndJump,    -2,     Target, Falls)    /* variant: Comparison; m: the outcome on which to jump */                  \
  X(Iterate,           0,      Plain,  Falls)                                                                                \
  X(Advance,           1,      Target, Falls)    /* iterator -> iterator, item; or pops it and jumps */                      \
  X(Send,              0,      Target, Falls)    /* iterator, sent -> iterator, item; or -> its result, and jumps */         \
  X(Yield,             0,      Plain,  Falls)    /* n: the depth beneath the value; variant: whether it follows Send */      \
  X(LoadMethod,        1,      Plain,  Falls)    /* object -> function, object; or -> Unbound, attribute */                  \
  X(Call,              -m,     Plain,  Falls)    /* callee, m arguments -> result; n: the tuple of keywords, or 0 */         \
  X(CallMethod,        -m - 1, Plain,  Falls)    /* the same after LoadMethod */                                             \
  X(CallUnpacked,      -2,     Plain,  Falls)    /* callee, iterable, mapping -> result; variant: whether to use the last */ \
  X(Return,            -1,     Plain,  Stops)                                                                                \
  X(FinishGenerator,   -1,     Plain,  Stops)                                                                                \
  X(MakeFunction,      -2,     Plain,  Falls)    /* defaults, keyword defaults, closure -> function; n: the code */          \
  X(MakeClass,         -2,     Plain,  Falls)    /* bases, keywords or None, namespace -> class; n: its name */              \
  X(Raise,             -n,     Plain,  Stops)    /* nothing, or an exception, or that and its cause -> */                    \
  X(Reraise,           -1,     Plain,  Stops)    /* goes on unwinding */                                                     \
  X(RaiseOverflow,     1,      Plain,  Stops)    /* stands for a literal beyond 64 bits */                                   \
  X(MatchException,    -1,     Plain,  Falls)    /* exception, classes -> bool */                                            \
  X(BindContext,       1,      Plain,  Falls)    /* manager -> its __exit__, its __enter__ */                                \
  X(DescribeException, 3,      Reads,  Falls)    /* -> the arguments of __exit__ */                                          \
  X(Import,            1,      Plain,  Falls)    /* n: name; m: leading dots */                                              \
  X(ImportName,        1,      Plain,  Falls)    /* module -> module, value */                                               \
  X(ImportAll,         -1,     Plain,  Falls)
// clang-format on

enum class Opcode : uint8_t {
#define WEFT_ENUMERATE(name, effect, role, flow) name,
  WEFT_OPCODES(WEFT_ENUMERATE)
#undef WEFT_ENUMERATE
};

struct Instruction {
  Opcode opcode;
  uint8_t variant = 0;
  uint16_t count = 0;
  uint32_t operand = 0;
};

// Reads and Writes name a slot, and Target an instruction.
enum class OperandRole : uint8_t { Plain, Reads, Writes, Target };
// Whether the next instruction can follow.
enum class Flow : uint8_t { Falls, Stops };

struct OpcodeTraits {
  OperandRole role;
  Flow flow;
};

inline constexpr OpcodeTraits kOpcodeTraits[] = {
#define WEFT_DESCRIBE(name, effect, role, flow) {OperandRole::role, Flow::flow},
    WEFT_OPCODES(WEFT_DESCRIBE)
#undef WEFT_DESCRIBE
};

constexpr OpcodeTraits traits_of(Opcode opcode) { return kOpcodeTraits[static_cast<int>(opcode)]; }

// Where it does not jump.
constexpr int stack_effect(const Instruction& instruction) {
  const int n = static_cast<int>(instruction.operand);
  const int m = instruction.count;
  switch (instruction.opcode) {
#define WEFT_EFFECT(name, effect, role, flow) \
  case Opcode::name:                          \
    return effect;
    WEFT_OPCODES(WEFT_EFFECT)
#undef WEFT_EFFECT
  }
  return 0;
}

constexpr int stack_effect_of_jump(const Instruction& instruction) {
  return instruction.opcode == Opcode::Advance || instruction.opcode == Opcode::Send ? -1 : stack_effect(instruction);
}

}  // namespace weft::lang
